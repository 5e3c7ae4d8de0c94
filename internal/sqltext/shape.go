package sqltext

import (
	"slices"
	"strings"
)

// ReturnsRows reports whether s may return rows, rather than a count of them.
func (s Tokens) ReturnsRows() bool {
	verb := s.Verb()
	if !IsRowVerb(verb) {
		return !isSchemaVerb(verb)
	}
	for _, t := range TopLevel(s) {
		if t.Is("RETURNING") {
			return true
		}
	}
	return false
}

// IsQuery reports whether s is a SELECT or the like.
func (s Tokens) IsQuery() bool { return IsQueryVerb(s.Verb()) }

// ChangesRows reports whether s is an INSERT, UPDATE, DELETE or the like.
func (s Tokens) ChangesRows() bool { return IsRowVerb(s.Verb()) }

// RunsCode reports whether s runs a procedure or a block, whose effects its text does not show.
func (s Tokens) RunsCode() bool { return isCodeVerb(s.Verb()) }

// MayLeaveState reports whether s, once committed, may have changed its session:
// it runs code that cannot be seen, or makes something temporary.
func (s Tokens) MayLeaveState() bool {
	return s.RunsCode() || slices.ContainsFunc(s, func(t Token) bool {
		return t.Is("TEMP", "TEMPORARY") || t.In(SessionObject)
	})
}

// builtIn are the commonest words before a parenthesis that are not stored functions.
var builtIn = strings.Fields("COUNT SUM MIN MAX AVG CAST COALESCE CONCAT ROUND IN AS FROM JOIN ON USING WHERE AND OR NOT EXISTS OVER VALUES SELECT")

// Calls returns the names in s that may be those of stored functions.
func (s Tokens) Calls() (names []string) {
	for i, t := range s {
		if t.IsName() && s.At(i+1).Is("(") && !t.Is(builtIn...) && !s.At(i-1).Is("INTO") {
			names = append(names, t.Text)
		}
	}
	return names
}

// ReturnsChanges reports whether s is, or holds, a write with RETURNING.
func (s Tokens) ReturnsChanges() bool {
	return s.Has("RETURNING") && slices.ContainsFunc(s, IsRowVerb)
}

// WritesBesideItsRows reports whether s writes more than the rows that it returns
// can show: in a WITH clause, through SELECT INTO, or under EXPLAIN ANALYZE.
func (s Tokens) WritesBesideItsRows() bool {
	if explained := s.Explained(); len(explained) < len(s) {
		runs := s[:len(s)-len(explained)].Has("ANALYZE", "ANALYSE")
		return runs && (explained.ChangesRows() || !explained.ReturnsRows() || explained.WritesBesideItsRows())
	}
	for table := range CommonTables(s) {
		if IsRowVerb(table.Verb) {
			return true
		}
	}
	return s.IsQuery() && s.Has("INTO")
}

// ActsOnSessionOrServer reports whether s is a COMMIT, an EXECUTE, a bulk load or the
// like, which can write although its text names no change.
func (s Tokens) ActsOnSessionOrServer() bool {
	return IsSessionVerb(s.Verb()) || s.Verb().In(ServerVerb)
}

// HasLimit reports whether the outermost level of s has a LIMIT or FETCH FIRST with a number.
func (s Tokens) HasLimit() bool {
	s = s.Outermost()
	for i, t := range TopLevel(s) {
		count := s.At(i + 1)
		if t.Is("LIMIT") && s.At(i+2).Is(",") { // LIMIT offset, count
			count = s.At(i + 3)
		}
		if t.Is("LIMIT") && count.Kind == Number || t.Is("FETCH") && count.Is("FIRST", "NEXT") {
			return true
		}
	}
	return false
}

// Explained returns the statement that s explains, or else s. What is explained
// must be a read too, since some forms of EXPLAIN run it.
func (s Tokens) Explained() Tokens {
	if !isExplainVerb(s.At(0)) {
		return s
	}
	i := 1
	if s.At(i).Is("(") && !IsQueryVerb(s[i:].Verb()) && !IsRowVerb(s[i:].Verb()) { // options
		i += slices.IndexFunc(s[i:], func(t Token) bool { return t.Is(")") }) + 1
	}
	for {
		switch {
		case s.At(i).Is("FORMAT") && s.At(i+1).Is("="):
			i += 3
		case (s.At(i).Is("ANALYZE") || s.At(i).In(ExplainOption)) && i+1 < len(s):
			i++
		default:
			return s[min(i, len(s)):]
		}
	}
}

// DescribesTable recognises DESCRIBE [catalog.][schema.]table [column]. A table may have
// the name of a verb, as in DESCRIBE comment, since no statement is one word long.
func (s Tokens) DescribesTable() bool {
	const longest = 6
	return isExplainVerb(s.At(0)) && len(s) <= longest && len(s.Explained()) == len(s)-1 &&
		(!IsVerb(s.At(1)) || len(s) == 2 || s.At(2).Is("."))
}
