package guard

import (
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// ReturnsRows reports whether s may return rows, rather than a count of them.
func (s Statement) ReturnsRows() bool {
	verb := s.Verb()
	if !isRowVerb(verb) {
		return !isSchemaVerb(verb)
	}
	for _, t := range sqltext.TopLevel(s) {
		if t.Is("RETURNING") {
			return true
		}
	}
	return false
}

// IsQuery reports whether s is a SELECT or the like.
func (s Statement) IsQuery() bool { return isQueryVerb(s.Verb()) }

// ChangesRows reports whether s is an INSERT, UPDATE, DELETE or the like.
func (s Statement) ChangesRows() bool { return isRowVerb(s.Verb()) }

// RunsCode reports whether s runs a procedure or a block, whose effects its text does not show.
func (s Statement) RunsCode() bool { return isCodeVerb(s.Verb()) }

// MayLeaveState reports whether s, once committed, may have changed its session:
// it runs code that cannot be seen, or makes something temporary.
func (s Statement) MayLeaveState() bool {
	return s.RunsCode() || slices.ContainsFunc(s, func(t sqltext.Token) bool {
		return t.Is("TEMP", "TEMPORARY") || t.In(sqltext.SessionObject)
	})
}

// builtIn are the commonest words before a parenthesis.
var builtIn = strings.Fields("COUNT SUM MIN MAX AVG CAST COALESCE CONCAT ROUND IN AS FROM JOIN ON USING WHERE AND OR NOT EXISTS OVER VALUES SELECT")

// Calls returns the names in s that may be those of stored functions.
func (s Statement) Calls() (names []string) {
	for i, t := range s {
		named := t.Kind == sqltext.Word || t.Kind == sqltext.Name
		if named && s.At(i+1).Is("(") && !t.Is(builtIn...) && !s.At(i-1).Is("INTO") {
			names = append(names, t.Text)
		}
	}
	return names
}

// ReturnsChanges reports whether s is, or holds, a write with RETURNING.
func (s Statement) ReturnsChanges() bool {
	return s.Has("RETURNING") && slices.ContainsFunc(s, isRowVerb)
}

// WritesBesideItsRows reports whether s writes more than the rows that it returns
// can show: in a WITH clause, through SELECT INTO, or under EXPLAIN ANALYZE.
func (s Statement) WritesBesideItsRows() bool {
	if explained := s.Explained(); len(explained) < len(s) {
		runs := s[:len(s)-len(explained)].Has("ANALYZE", "ANALYSE")
		return runs && (explained.ChangesRows() || !explained.ReturnsRows() || explained.WritesBesideItsRows())
	}
	for table := range sqltext.CommonTables(s) {
		if isRowVerb(table.Verb) {
			return true
		}
	}
	return s.IsQuery() && s.Has("INTO")
}

// ActsOnSessionOrServer reports whether s is a COMMIT, an EXECUTE, a bulk load or the
// like, which can write although its text names no change.
func (s Statement) ActsOnSessionOrServer() bool {
	return isSessionVerb(s.Verb()) || s.Verb().In(sqltext.ServerVerb)
}

// CheckLimit refuses a query whose outermost level has no LIMIT or FETCH FIRST
// with a number.
func (s Statement) CheckLimit() error {
	if !s.IsQuery() || s.limited() {
		return nil
	}
	return fail(envelope.LimitRequired, "a query must have a LIMIT with a number at its outermost level. Add one, such as LIMIT 100.")
}

func (s Statement) limited() bool {
	// The outermost level is the shallowest that has more than parentheses.
	depth, outermost, limited := 0, len(s), false
	for i, t := range s {
		switch {
		case t.Is("("):
			depth++
			continue
		case t.Is(")"):
			depth--
			continue
		case depth < outermost:
			outermost, limited = depth, false
		case depth > outermost:
			continue
		}
		count := s.At(i + 1)
		if t.Is("LIMIT") && s.At(i+2).Is(",") { // LIMIT offset, count
			count = s.At(i + 3)
		}
		limited = limited || t.Is("LIMIT") && count.Kind == sqltext.Number || t.Is("FETCH") && count.Is("FIRST", "NEXT")
	}
	return limited
}
