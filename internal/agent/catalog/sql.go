package catalog

import (
	"strings"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// OneLine returns sql with one space in place of each run of white space and
// comments, and without a final semicolon. Strings and quoted names are unchanged.
func OneLine(d sqltext.Dialect, sql string) string {
	var line strings.Builder
	end := 0
	for t := range d.Tokens(sql) {
		if t.Start > end && end > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(sql[t.Start:t.End])
		end = t.End
	}
	return strings.TrimSuffix(line.String(), ";")
}

// ListItems returns the items of the first parenthesised list in sql, such as
// the columns and constraints of a CREATE TABLE.
func ListItems(d sqltext.Dialect, sql string) (items []string) {
	depth, start, end := 0, 0, 0 // start is 0 between items
	for t := range d.Tokens(sql) {
		if depth == 1 && t.Is(",", ")") {
			if start > 0 {
				items = append(items, sql[start:end])
			}
			if t.Is(")") {
				break
			}
			start = 0
			continue
		}
		if depth > 0 && start == 0 {
			start = t.Start
		}
		end = t.End
		depth += t.DepthChange()
	}
	return items
}

// After returns the rest of sql after each use of keyword outside parentheses.
func After(d sqltext.Dialect, sql, keyword string) (rests []string) {
	depth := 0
	for t := range d.Tokens(sql) {
		if depth += t.DepthChange(); depth == 0 && t.Is(keyword) {
			rests = append(rests, sql[t.End:])
		}
	}
	return rests
}
