// Package guard judges a statement by its tokens, before it reaches a server.
// It is the first of the layers that keep a tool read-only, and not the last:
// it cannot see into views and stored functions.
package guard

import (
	"fmt"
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
	Reads func(sqltext.Tokens) bool
	// Refuse, if set, names what else in a statement may never run, or returns "".
	Refuse func(sqltext.Tokens) string
	// RefuseCaller names what else in a statement could change the role or the
	// settings that it runs with, or returns "". It is nil where a role is no boundary.
	RefuseCaller func(sqltext.Tokens) string
}

// Parse returns the one statement that sql must hold.
func Parse(d sqltext.Dialect, sql string) (sqltext.Tokens, error) {
	if err := d.CheckText(sql); err != nil {
		return nil, fail(envelope.InvalidArgument, "%v", err)
	}
	if err := checkSize(d, sql); err != nil {
		return nil, err
	}
	var s sqltext.Tokens
	for tokens := range d.Statements(sql) {
		if s != nil {
			return nil, fail(envelope.InvalidArgument, `"sql" holds a second statement (position %d). Send one in each call.`, position(sql, tokens[0]))
		}
		s = tokens // Statements reuses this memory only for a second statement
	}
	if s == nil {
		return nil, fail(envelope.InvalidArgument, `"sql" holds no statement`)
	}
	if last := s[len(s)-1]; last.Kind == sqltext.Unclosed {
		return nil, fail(envelope.SyntaxError, "a quote or comment is never closed (position %d)", position(sql, last))
	}
	if verb := s.Verb(); verb.Kind != sqltext.Executable && !sqltext.IsVerb(verb) {
		return nil, fail(envelope.SyntaxError, "syntax error at or near %.40q (position %d): no statement begins so", verb.Text, position(sql, verb))
	}
	return s, nil
}

// These are far more than any real statement has. Parsers, ours too, take memory for each
// level and each token.
const (
	maxNesting = 1000
	maxTokens  = 300_000
)

func checkSize(d sqltext.Dialect, sql string) error {
	if len(sql) <= maxTokens && strings.Count(sql, "(") <= maxNesting {
		return nil
	}
	depth, tokens := 0, 0
	for t := range d.Tokens(sql) {
		depth = max(0, depth+t.DepthChange())
		switch tokens++; {
		case depth > maxNesting:
			return fail(envelope.InvalidArgument, "parentheses are nested over the limit of %d levels (position %d)", maxNesting, position(sql, t))
		case tokens > maxTokens:
			return fail(envelope.InvalidArgument, `"sql" is over the limit of %d words, values and symbols. Split the work over several calls.`, maxTokens)
		}
	}
	return nil
}

// CheckRead refuses s unless it only reads. advice ends the refusal of a statement
// that [Policy.CheckWrite] would allow.
func (p Policy) CheckRead(s sqltext.Tokens, advice string) error {
	if refusal := p.refusal(s); refusal != nil {
		refusal.Code = envelope.ReadOnlyViolation
		return refusal
	}
	if what := p.write(s); what != "" {
		return fail(envelope.ReadOnlyViolation, "%s is not allowed in a read-only query. %s", what, advice)
	}
	return nil
}

// AllowingCalls returns a policy for the operator's own statements, in which a read may
// CALL a procedure. Only the read-only transaction then keeps that from writing.
func (p Policy) AllowingCalls() Policy {
	reads := p.Reads
	p.Reads = func(s sqltext.Tokens) bool { return s.At(0).Is("CALL") || reads != nil && reads(s) }
	return p
}

// CheckWrite refuses s if it would reach past the transaction that it is given.
func (p Policy) CheckWrite(s sqltext.Tokens) error {
	if refusal := p.refusal(s); refusal != nil {
		return refusal
	}
	return nil
}

// CheckCaller refuses what [Policy.CheckWrite] does, and whatever else could change
// the role or the settings of a call that runs as its caller's role. It allows
// writes, so a read needs [Policy.CheckRead] as well.
func (p Policy) CheckCaller(s sqltext.Tokens) error {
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
func (p Policy) Writes(s sqltext.Tokens) bool { return p.write(s) != "" }

// refusal says why s may never run, or returns nil.
func (p Policy) refusal(s sqltext.Tokens) *envelope.Error {
	denied := func(what, because string) *envelope.Error {
		return fail(envelope.PermissionDenied, "%s is not allowed, even where writes are. It %s.", what, because)
	}
	verb := s.Verb()
	if !s.DescribesTable() {
		verb = s.Explained().Verb()
	}
	if verb.In(sqltext.ServerVerb) {
		return denied(upper(verb), "acts on the server or its files")
	}
	for _, c := range calls(s, p.FieldCalls) {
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
	if sqltext.IsSessionVerb(verb) {
		return fail(envelope.InvalidArgument, "%s is not allowed: each call is a transaction of its own, on a shared connection.", upper(verb))
	}
	return nil
}

// write names the first thing in s that does more than read, or returns "".
func (p Policy) write(s sqltext.Tokens) string {
	inner := s.Explained()
	if verb := inner.Verb(); !sqltext.IsQueryVerb(verb) && !verb.Is("SHOW") && (p.Reads == nil || !p.Reads(inner)) && !s.DescribesTable() {
		return upper(verb)
	}
	for table := range sqltext.CommonTables(s) {
		if sqltext.IsRowVerb(table.Verb) {
			return upper(table.Verb)
		}
	}
	for i, t := range s {
		switch {
		case t.Is("INTO") && !isName(s, i):
			return "INTO"
		case sqltext.IsRowVerb(t) && s.At(i-1).Is("(") && s.At(i-2).Is("AS", "MATERIALIZED"): // in a clause that could not be read
			return upper(t)
		}
	}
	for i, c := range calls(s, p.FieldCalls) {
		column := c.field && s.At(i-2).Kind != sqltext.Symbol && p.LikelyColumns.has(c.Text)
		if !column && p.Writing.has(c.Text) {
			return c.String()
		}
	}
	return ""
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

// CheckLimit refuses a query whose outermost level has no LIMIT or FETCH FIRST
// with a number.
func CheckLimit(s sqltext.Tokens) error {
	if !s.IsQuery() || s.HasLimit() {
		return nil
	}
	return fail(envelope.LimitRequired, "a query must have a LIMIT with a number at its outermost level. Add one, such as LIMIT 100.")
}
