package sqltext

import (
	"iter"
	"slices"
)

// Tokens are those of one statement.
type Tokens []Token

// Lex returns all the tokens of sql.
func (d Dialect) Lex(sql string) Tokens { return slices.Collect(d.Tokens(sql)) }

// At returns the i'th token, or beyond either end a token that matches nothing.
func (s Tokens) At(i int) Token {
	if i < 0 || i >= len(s) {
		return Token{}
	}
	return s[i]
}

// Has reports whether s has one of these keywords.
func (s Tokens) Has(keywords ...string) bool {
	return slices.ContainsFunc(s, func(t Token) bool { return t.Is(keywords...) })
}

// DepthChange is 1 for an opening parenthesis, -1 for a closing one, and otherwise 0.
func (t Token) DepthChange() int {
	switch {
	case t.Kind == Symbol && t.Text == "(":
		return 1
	case t.Kind == Symbol && t.Text == ")":
		return -1
	}
	return 0
}

// TopLevel yields the tokens that are outside all parentheses, with their indexes.
func TopLevel(s Tokens) iter.Seq2[int, Token] {
	return func(yield func(int, Token) bool) {
		depth := 0
		for i, t := range s {
			depth += t.DepthChange()
			if depth == 0 && t.DepthChange() == 0 && !yield(i, t) {
				return
			}
		}
	}
}

// Outermost returns s without the opening parentheses that enclose the whole of it, so
// that the top level of ((SELECT 1 LIMIT 1)) is the query's own.
func (s Tokens) Outermost() Tokens {
	enclosing, depth := len(s), 0
	for _, t := range s {
		depth += t.DepthChange()
		if t.DepthChange() == 0 {
			enclosing = min(enclosing, depth)
		}
	}
	return s[max(enclosing, 0):]
}
