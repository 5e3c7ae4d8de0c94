package sqltext

import "strings"

// Reference is a name that stands where a statement reads or writes a table. It
// may be that of a common table, or of nothing.
type Reference struct {
	Parts []string
	// First is the index of its first token.
	First int
	// Label is what qualifies its columns: its alias, or else its name's last part.
	Label Token
}

// These standard keywords end a list of tables, and may follow one table in it.
var (
	clauseWords = strings.Fields("SELECT WHERE GROUP HAVING WINDOW ORDER LIMIT OFFSET FETCH FOR UNION INTERSECT EXCEPT SET VALUES RETURNING WHEN WITH")
	joinWords   = strings.Fields("JOIN INNER LEFT RIGHT FULL CROSS NATURAL ON USING TABLESAMPLE DEFAULT")
)

// References returns the tables that s names, at every level. It is no parser: it
// is good enough for a hint, and takes linear time.
func (s Tokens) References() (found []Reference) {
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
		case wantTable && t.IsName():
			var r Reference
			r, i = s.referenceAt(i)
			found, wantTable = append(found, r), false
		default:
			wantTable = false
		}
	}
	return found
}

// referenceAt reads the name and alias that start at s[i], and returns the index of their end.
func (s Tokens) referenceAt(i int) (r Reference, last int) {
	r.Parts, r.First = []string{s[i].Text}, i
	for s.At(i+1).Is(".") && s.At(i+2).IsName() {
		i += 2
		r.Parts = append(r.Parts, s[i].Text)
	}
	switch next := s.At(i + 1); {
	case next.Is("AS") && s.At(i+2).IsName():
		i += 2
	case next.IsName() && !next.Is(clauseWords...) && !next.Is(joinWords...) && !next.Is("FROM"):
		i++
	}
	r.Label = s[i]
	return r, i
}
