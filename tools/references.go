package tools

import (
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// reference is a name that stands where a statement reads or writes a table. It
// may be that of a common table, or of nothing.
type reference struct {
	parts []string
	// label is what qualifies its columns: its alias, or else its name's last part.
	label sqltext.Token
}

// name returns the reference as a tool's argument would have it.
func (r reference) name() string { return strings.Join(quotedAll(r.parts), ".") }

// These standard keywords end a list of tables, and may follow one table in it.
var (
	clauseWords = strings.Fields("SELECT WHERE GROUP HAVING WINDOW ORDER LIMIT OFFSET FETCH FOR UNION INTERSECT EXCEPT SET VALUES RETURNING WHEN WITH")
	joinWords   = strings.Fields("JOIN INNER LEFT RIGHT FULL CROSS NATURAL ON USING TABLESAMPLE DEFAULT")
)

// references returns the tables that s names, at every level. It is no parser: it
// is good enough for a hint, and takes linear time.
func references(s guard.Statement) (found []reference) {
	inList := []bool{false} // for each open parenthesis: a comma there comes before a table
	wantTable := false
	for i := 0; i < len(s); i++ {
		t, level := s[i], len(inList)-1
		switch {
		case t.Is("("):
			wantTable = wantTable && !s.At(i-1).Is("USING")
			inList = append(inList, wantTable)
		case t.Is(")"):
			inList, wantTable = inList[:max(1, level)], false
		case s.At(i - 1).Is("."): // a column, whatever it is called
		case t.Is("FROM", "JOIN", "UPDATE", "INTO", "USING"):
			inList[level], wantTable = true, true
		case t.Is(clauseWords...):
			inList[level], wantTable = false, false
		case t.Is(","):
			wantTable = inList[level]
		case wantTable && t.Is("ONLY", "LATERAL"):
		case wantTable && isName(t):
			var r reference
			r, i = referenceAt(s, i)
			found, wantTable = append(found, r), false
		default:
			wantTable = false
		}
	}
	return found
}

// referenceAt reads the name and alias that start at s[i], and returns the index of their end.
func referenceAt(s guard.Statement, i int) (r reference, last int) {
	r.parts = []string{s[i].Text}
	for s.At(i+1).Is(".") && isName(s.At(i+2)) {
		i += 2
		r.parts = append(r.parts, s[i].Text)
	}
	switch next := s.At(i + 1); {
	case next.Is("AS") && isName(s.At(i+2)):
		i += 2
	case isName(next) && !next.Is(clauseWords...) && !next.Is(joinWords...) && !next.Is("FROM"):
		i++
	}
	r.label = s[i]
	return r, i
}

func isName(t sqltext.Token) bool { return t.Kind == sqltext.Word || t.Kind == sqltext.Name }

// columnQualifiedBy returns the first column that s writes after qualifier and a dot,
// with both. It returns "" if s also reads a table of that name, or from such a schema.
func columnQualifiedBy(s guard.Statement, qualifier string) string {
	same := func(name string) bool { return strings.EqualFold(name, qualifier) }
	if slices.ContainsFunc(references(s), func(r reference) bool { return slices.ContainsFunc(r.parts, same) }) {
		return ""
	}
	for i, t := range s {
		if isName(t) && same(t.Text) && s.At(i+1).Is(".") && isName(s.At(i+2)) && len(s[i+2].Text) <= maxName {
			return qualifier + "." + s[i+2].Text
		}
	}
	return ""
}

func commonTableNames(s guard.Statement) (names []string) {
	for table := range sqltext.CommonTables(s) {
		names = append(names, s[table.Name].Text)
	}
	return firstDistinct(names)
}

// aliases returns the names that s gives with AS to anything but a table of its FROM clauses.
func aliases(s guard.Statement) (names []string) {
	labels := map[int]bool{}
	for _, r := range references(s) {
		labels[r.label.Start] = true
	}
	for i, t := range s {
		// What a closing or an opening parenthesis follows is more likely the type of a CAST.
		if isName(t) && s.At(i-1).Is("AS") && !labels[t.Start] && !s.At(i+1).Is("(", ")") {
			names = append(names, t.Text)
		}
	}
	return firstDistinct(names)
}

// firstDistinct bounds the work of comparing a statement's own names with a missing one.
func firstDistinct(names []string) (distinct []string) {
	const most = 100
	for _, name := range names {
		if len(distinct) < most {
			distinct = appendNew(distinct, name)
		}
	}
	return distinct
}
