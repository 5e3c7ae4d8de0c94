// Package guard judges a statement by its tokens, before it reaches a server.
// It is the first of the layers that keep a tool read-only, and not the last:
// it cannot see into views and stored functions.
package guard

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Policy is what one engine adds to the rules that all share.
type Policy struct {
	// Writing functions change data, so a read may not call them.
	Writing Functions
	// Unsafe functions reach past the transaction, to the session, the server or
	// its files, so no statement may call them.
	Unsafe []Unsafe
	// FieldCalls says that x.f can mean f(x).
	FieldCalls bool
	// LikelyColumns are the Writing functions that a read may name as table.f.
	// The server's read-only transaction must refuse each of them by itself.
	LikelyColumns Functions
	// Reads, if set, recognises statements beyond queries and EXPLAIN that only read.
	Reads func(Statement) bool
	// Refuse, if set, names what else in a statement may never run, or returns "".
	Refuse func(Statement) string
	// RefuseCaller names what else in a statement could change the role or the
	// settings that it runs with, or returns "". It is nil where a role is no boundary.
	RefuseCaller func(Statement) string
}

// Statement is the tokens of one statement.
type Statement []sqltext.Token

// At returns the i'th token, or beyond either end a token that matches nothing.
func (s Statement) At(i int) sqltext.Token {
	if i < 0 || i >= len(s) {
		return sqltext.Token{}
	}
	return s[i]
}

// Verb returns the keyword that says what s does.
func (s Statement) Verb() sqltext.Token { return sqltext.MainVerb(s) }

// Has reports whether s has one of these keywords.
func (s Statement) Has(keywords ...string) bool {
	return slices.ContainsFunc(s, func(t sqltext.Token) bool { return t.Is(keywords...) })
}

// Parse returns the one statement that sql must hold.
func Parse(d sqltext.Dialect, sql string) (Statement, error) {
	if strings.ContainsRune(sql, 0) || !utf8.ValidString(sql) {
		return nil, fail(envelope.InvalidArgument, `"sql" holds a NUL character, or is not UTF-8`)
	}
	var s Statement
	for tokens := range d.Statements(sql) {
		if s != nil {
			return nil, fail(envelope.InvalidArgument, `"sql" holds a second statement (position %d). Send one in each call.`, position(sql, tokens[0]))
		}
		s = tokens // which only a second statement would overwrite
	}
	if s == nil {
		return nil, fail(envelope.InvalidArgument, `"sql" holds no statement`)
	}
	if last := s[len(s)-1]; last.Kind == sqltext.Unclosed {
		return nil, fail(envelope.SyntaxError, "a quote or comment is never closed (position %d)", position(sql, last))
	}
	if verb := s.Verb(); verb.Kind != sqltext.Executable && !isVerb(verb) {
		return nil, fail(envelope.SyntaxError, "syntax error at or near %.40q (position %d): no statement begins so", verb.Text, position(sql, verb))
	}
	return s, nil
}

// CheckRead refuses s unless it only reads. advice ends the refusal of a statement
// that [Policy.CheckWrite] would allow.
func (p Policy) CheckRead(s Statement, advice string) error {
	if refusal := p.refusal(s); refusal != nil {
		refusal.Code = envelope.ReadOnlyViolation
		return refusal
	}
	if what := p.write(s); what != "" {
		return fail(envelope.ReadOnlyViolation, "%s is not allowed in a read-only query. %s", what, advice)
	}
	return nil
}

// CheckWrite refuses s if it would reach past the transaction that it is given.
func (p Policy) CheckWrite(s Statement) error {
	if refusal := p.refusal(s); refusal != nil {
		return refusal
	}
	return nil
}

// CheckCaller refuses what [Policy.CheckWrite] does, and whatever else could change
// the role or the settings of a call that runs as its caller's role. It allows
// writes, so a read needs [Policy.CheckRead] as well.
func (p Policy) CheckCaller(s Statement) error {
	if p.RefuseCaller == nil {
		return fail(envelope.PermissionDenied, "this database cannot hold a call to its caller's role. Give each caller a source with an account of its own.")
	}
	if err := p.CheckWrite(s); err != nil {
		return err
	}
	if what := p.RefuseCaller(s); what != "" {
		return fail(envelope.PermissionDenied,
			"%s is not allowed in a call that runs as its caller's role: it could change that role or its settings, or reach another caller's call.", what)
	}
	return nil
}

// Writes reports whether s may change anything.
func (p Policy) Writes(s Statement) bool { return p.write(s) != "" }

// refusal says why s may never run, or returns nil.
func (p Policy) refusal(s Statement) *envelope.Error {
	denied := func(what, because string) *envelope.Error {
		return fail(envelope.PermissionDenied, "%s is not allowed, even where writes are. It %s.", what, because)
	}
	verb := s.Verb()
	if !s.describesTable() {
		verb = s.Explained().Verb()
	}
	if verb.In(sqltext.ServerVerb) {
		return denied(upper(verb), "acts on the server or its files")
	}
	for _, c := range s.calls(p.FieldCalls) {
		if c.Kind == sqltext.CodedName {
			return denied("a function name with Unicode escapes", "cannot be checked: write the name plainly")
		}
		for _, group := range p.Unsafe {
			if group.Functions.has(c.Text) {
				return denied(c.String(), group.Because)
			}
		}
	}
	if p.Refuse != nil {
		if what := p.Refuse(s); what != "" {
			return fail(envelope.PermissionDenied, "%s is not allowed, even where writes are.", what)
		}
	}
	if isSessionVerb(verb) {
		return fail(envelope.InvalidArgument, "%s is not allowed: each call is a transaction of its own, on a shared connection.", upper(verb))
	}
	return nil
}

// write names the first thing in s that does more than read, or returns "".
func (p Policy) write(s Statement) string {
	inner := s.Explained()
	if verb := inner.Verb(); !isQueryVerb(verb) && !verb.Is("SHOW") && (p.Reads == nil || !p.Reads(inner)) && !s.describesTable() {
		return upper(verb)
	}
	for table := range sqltext.CommonTables(s) {
		if isRowVerb(table.Verb) {
			return upper(table.Verb)
		}
	}
	for i, t := range s {
		switch {
		case t.Is("INTO") && !s.isName(i):
			return "INTO"
		case isRowVerb(t) && s.At(i-1).Is("(") && s.At(i-2).Is("AS", "MATERIALIZED"): // in a clause that could not be read
			return upper(t)
		}
	}
	for i, c := range s.calls(p.FieldCalls) {
		column := c.field && s.At(i-2).Kind != sqltext.Symbol && p.LikelyColumns.has(c.Text)
		if !column && p.Writing.has(c.Text) {
			return c.String()
		}
	}
	return ""
}

// Explained returns the statement that s explains, or else s. What is explained
// must be a read too, since some forms of EXPLAIN run it.
func (s Statement) Explained() Statement {
	if !isExplainVerb(s.At(0)) {
		return s
	}
	i := 1
	if s.At(i).Is("(") && !isQueryVerb(s[i:].Verb()) && !isRowVerb(s[i:].Verb()) { // options
		i += slices.IndexFunc(s[i:], func(t sqltext.Token) bool { return t.Is(")") }) + 1
	}
	for {
		switch {
		case s.At(i).Is("FORMAT") && s.At(i+1).Is("="):
			i += 3
		case (s.At(i).Is("ANALYZE") || s.At(i).In(sqltext.ExplainOption)) && i+1 < len(s):
			i++
		default:
			return s[min(i, len(s)):]
		}
	}
}

// describesTable recognises DESCRIBE [catalog.][schema.]table [column]. A bare
// name may be a verb, as comment is: no statement is that short.
func (s Statement) describesTable() bool {
	const longest = 6
	return isExplainVerb(s.At(0)) && len(s) <= longest && len(s.Explained()) == len(s)-1 &&
		(!isVerb(s.At(1)) || len(s) == 2 || s.At(2).Is("."))
}

func upper(t sqltext.Token) string {
	if t.Kind != sqltext.Word {
		return "this statement"
	}
	return strings.ToUpper(t.Text)
}

// position counts characters from 1, as PostgreSQL does.
func position(sql string, t sqltext.Token) int { return utf8.RuneCountInString(sql[:t.Start]) + 1 }

func fail(code envelope.Code, format string, args ...any) *envelope.Error {
	return &envelope.Error{Code: code, Summary: fmt.Sprintf(format, args...)}
}
