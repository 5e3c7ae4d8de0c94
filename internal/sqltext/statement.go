package sqltext

import (
	"iter"
	"slices"
	"strings"
)

// Bodies says where the body of a routine or trigger ends, given that its
// statements end in semicolons too.
type Bodies uint8

const (
	// OpenBodies run to the end of the text. That suits a server with a whole
	// language for them, which itself refuses any statement after one.
	OpenBodies Bodies = iota
	// AtomicBodies run from BEGIN ATOMIC to an END that begins a statement, or
	// stand in parentheses.
	AtomicBodies
	// TriggerBodies run from CREATE TRIGGER to an END that begins a statement.
	TriggerBodies
)

// Statements yields the tokens of each statement in sql that is not empty. The
// slice is valid until the next is yielded.
func (d Dialect) Statements(sql string) iter.Seq[Tokens] {
	return func(yield func(Tokens) bool) {
		var tokens Tokens
		var b body
		for t := range d.Tokens(sql) {
			if !t.Is(";") || b.open || b.routine && b.parens > 0 {
				if len(tokens) == cap(tokens) { // append's own small steps would leave five times as much garbage
					tokens = slices.Grow(tokens, min(max(len(tokens), 8), len(sql)-t.Start))
				}
				tokens = append(tokens, t)
				b.see(d, tokens)
				continue
			}
			if len(tokens) > 0 && !yield(tokens) {
				return
			}
			tokens, b = tokens[:0], body{}
		}
		if len(tokens) > 0 {
			yield(tokens)
		}
	}
}

// MayBeScript reports whether sql has a semicolon before its end. Most SQL has none, and
// is then known to be one statement without the lexer.
func MayBeScript(sql string) bool { return strings.Contains(strings.TrimRight(sql, "; \t\r\n"), ";") }

// CountStatements returns the number of statements in a script, and 1 for any other SQL.
func (d Dialect) CountStatements(sql string) (n int) {
	if MayBeScript(sql) {
		for range d.Statements(sql) {
			n++
		}
	}
	return max(n, 1)
}

// body tracks whether the tokens read so far end inside a routine's body, where a semicolon
// does not end the statement.
type body struct {
	settled bool // it is known whether this is a routine
	routine bool
	rule    bool // it is a CREATE RULE, whose statements stand only in parentheses
	open    bool
	parens  int
}

// see updates b with the last of tokens.
func (b *body) see(d Dialect, tokens Tokens) {
	t, previous := tokens[len(tokens)-1], tokens.At(len(tokens)-2)
	switch {
	case d.InlineRoutines && previous.Is("WITH") && t.Is("FUNCTION"):
		b.open, b.settled = true, true
	case d.InlineRoutines && b.open && !b.routine: // a body holds no query, so the first is the statement's own
		b.open = !t.Is("SELECT", "VALUES", "TABLE")
	case !b.settled:
		b.settle(d, tokens)
	case !b.routine || d.Bodies == OpenBodies:
	case t.Is("("):
		b.parens++
	case t.Is(")"):
		b.parens--
	case d.Bodies == AtomicBodies && !b.rule && b.parens == 0 && previous.Is("BEGIN") && t.Is("ATOMIC"):
		b.open = true
	case t.Is("END") && (previous.Is(";") || d.Bodies == AtomicBodies && previous.Is("ATOMIC") && tokens.At(len(tokens)-3).Is("BEGIN")):
		b.open = false
	}
}

// settle decides whether the statement defines a routine, once the last of tokens
// is the word after CREATE that says what is defined.
func (b *body) settle(d Dialect, tokens Tokens) {
	t, previous := tokens[len(tokens)-1], tokens.At(len(tokens)-2)
	account := t.Kind != Word || previous.Is("=", "@", ".") // as in DEFINER = user@host
	switch {
	case !tokens[0].Is("CREATE"):
		b.settled = true
	case len(tokens) == 1, account, t.Is("OR", "REPLACE", "TEMP", "TEMPORARY", "DEFINER"):
	case t.Is("AGGREGATE") && d.Bodies == OpenBodies:
	case d.Bodies == AtomicBodies:
		b.settled, b.routine, b.rule = true, t.Is("FUNCTION", "PROCEDURE", "RULE"), t.Is("RULE")
	default:
		b.settled, b.routine = true, t.Is("TRIGGER", "FUNCTION", "PROCEDURE", "EVENT")
		b.open = b.routine
	}
}
