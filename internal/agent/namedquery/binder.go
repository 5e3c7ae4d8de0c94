package namedquery

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// Binder gives a statement its values. No value ever becomes a part of the SQL.
type Binder struct {
	sql string
	// spans is set if each item of a list needs a placeholder of its own.
	spans []span
}

// A span is the placeholder at sql[start:end], which takes the value with this index.
type span struct{ start, end, value int }

// NewBinder checks that each list stands where the database reads it as one. s is the
// tokens of sql, found is its placeholders, and kinds has the type of each parameter.
func (style Style) NewBinder(sql string, s sqltext.Tokens, found []Placeholder, kinds []string) (*Binder, error) {
	b := &Binder{sql: sql}
	if !slices.ContainsFunc(kinds, isList) {
		return b, nil
	}
	for _, p := range found {
		takesList := isList(kinds[p.Position-1])
		switch {
		case style == Dollars:
			if takesList && !readsArray(s, p.first, p.last) {
				return nil, fmt.Errorf("parameter %d is a list, so write its placeholder as = ANY($%[1]d), or cast it to an array", p.Position)
			}
		case takesList && (!s.At(p.first-2).Is("IN") || !s.At(p.first-1).Is("(") || !s.At(p.last+1).Is(")")):
			return nil, fmt.Errorf("parameter %d is a list, so its placeholder must stand alone in IN (?)", p.Position)
		default:
			b.spans = append(b.spans, span{s[p.first].Start, s[p.last].End, p.Position - 1})
		}
	}
	return b, nil
}

func isList(kind string) bool { return strings.HasSuffix(kind, "[]") }

// readsArray reports whether the placeholder at s[first:last+1] is surely an array.
// Elsewhere, as in IN ($1), the server could compare the array's text and match nothing.
func readsArray(s sqltext.Tokens, first, last int) bool {
	if s.At(first-1).Is("(") && s.At(first-2).Is("ANY", "SOME", "ALL") {
		return true
	}
	if s.At(last+1).Is(":", "AS") { // a cast, whose type may take several words
		end := last + 2
		for s.At(end).Is(":", ".") || s.At(end).IsName() && end < last+6 {
			end++
		}
		return s.At(end).Is("[")
	}
	operator := s.At(first-2).Text + s.At(first-1).Text
	return operator == "&&" || operator == "@>" || operator == "<@" || s.At(last+1).Is("IS")
}

// noItems stands for an empty list, for which most engines have no syntax.
const noItems = "SELECT item FROM (SELECT NULL AS item) AS no_items WHERE 1 = 0"

// Bind returns the SQL and its arguments, given a value for each parameter.
func (b *Binder) Bind(values []driver.Value) (sql string, args []driver.NamedValue) {
	add := func(v driver.Value) { args = append(args, driver.NamedValue{Ordinal: len(args) + 1, Value: v}) }
	if b.spans == nil {
		for _, v := range values {
			if items, ok := v.(List); ok {
				v = items.arrayText()
			}
			add(v)
		}
		return b.sql, args
	}
	var text strings.Builder
	copied := 0
	for _, p := range b.spans {
		items, ok := values[p.value].(List)
		if !ok {
			items = List{values[p.value]}
		}
		marks := noItems
		if len(items) > 0 {
			marks = "?" + strings.Repeat(", ?", len(items)-1)
		}
		text.WriteString(b.sql[copied:p.start] + marks)
		copied = p.end
		for _, item := range items {
			add(item)
		}
	}
	return text.String() + b.sql[copied:], args
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// arrayText returns l in PostgreSQL's form for an array, which each of its drivers can bind.
func (l List) arrayText() string {
	items := make([]string, len(l))
	for i, item := range l {
		switch item := item.(type) {
		case string:
			items[i] = `"` + arrayEscapes.Replace(item) + `"`
		case int64:
			items[i] = strconv.FormatInt(item, 10)
		case float64:
			items[i] = strconv.FormatFloat(item, 'f', -1, 64)
		}
	}
	return "{" + strings.Join(items, ",") + "}"
}
