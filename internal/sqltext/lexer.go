// Package sqltext reads SQL as tokens, with each engine's rules for quoting and
// comments. It never rewrites SQL.
package sqltext

import (
	"iter"
	"strings"
)

// Dialect holds the lexical rules in which engines differ.
type Dialect struct {
	BackslashEscapes    bool        // \ escapes the next character of a string
	DoubleQuotedStrings bool        // "a" is a string, not a name
	EscapeStrings       bool        // E'a\'b'
	UnicodeNames        bool        // U&"d\0061t"
	DollarQuotes        bool        // $tag$a$tag$
	Backticks           bool        // `name`
	Brackets            bool        // [name]
	DoubledBrackets     bool        // ]] in such a name is one ]
	NestedComments      bool        // /* /* */ */
	HashComments        bool        // # to the end of the line; -- then needs white space after it
	ReturnEndsLine      bool        // \r ends a line comment, as \n does
	ExecutableComments  bool        // /*! code */ and /*M! code */
	InlineRoutines      bool        // WITH FUNCTION f() ... BEGIN ...; END SELECT ...
	SkipsByteOrderMarks bool        // U+FEFF is white space, unless it is inside a word
	NamedParameters     bool        // :a, @a, #a and $a, each of which may end in (any text without a space)
	Vocabulary          *Vocabulary // nil for only the words that engines share
	Bodies              Bodies
}

// Kind classifies a token.
type Kind uint8

// The kinds of token.
const (
	Word       Kind = iota + 1 // a keyword or a bare name
	Name                       // a quoted name; Text is without its quotes
	CodedName                  // a quoted name that may spell characters as escapes
	String                     // Text is as written, with its quotes
	Number                     // digits
	Symbol                     // one character of punctuation
	Executable                 // a comment that the server may run; Text is its body
	Parameter                  // a named parameter, with its first character
	Unclosed                   // a quote or comment that runs to the end
)

// Token is one lexical element, which stands at sql[Start:End].
type Token struct {
	Kind       Kind
	class      Class
	Text       string
	Start, End int
}

// IsName reports whether t is a bare word or a quoted name.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == Name }

// Is reports whether t is one of these keywords or symbols, in any letter case.
func (t Token) Is(texts ...string) bool {
	if t.Kind == Word || t.Kind == Symbol {
		for _, text := range texts {
			if len(text) == len(t.Text) && strings.EqualFold(text, t.Text) {
				return true
			}
		}
	}
	return false
}

// Tokens yields the tokens of sql, without white space and comments.
func (d Dialect) Tokens(sql string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for at := 0; at < len(sql); {
			kind, text, n := d.scan(sql[at:])
			if n < 0 {
				kind, text, n = Unclosed, sql[at:], len(sql)-at
			}
			if kind != 0 && !yield(Token{kind, d.Vocabulary.classOf(kind, text), text, at, at + n}) {
				return
			}
			at += n
		}
	}
}

// Verb returns the first token of sql that is not an opening parenthesis.
func (d Dialect) Verb(sql string) Token {
	for t := range d.Tokens(sql) {
		if !t.Is("(") {
			return t
		}
	}
	return Token{}
}

const byteOrderMark = "\uFEFF"

// scan reads the token that s begins with. Its kind is 0 for white space and
// comments, and its length is negative if it is never closed.
func (d Dialect) scan(s string) (kind Kind, text string, length int) {
	literal := func(n int) (Kind, string, int) { return String, s[:max(n, 0)], n }
	switch c := s[0]; {
	case isSpace(c):
		return 0, "", 1
	case d.SkipsByteOrderMarks && strings.HasPrefix(s, byteOrderMark):
		return 0, "", len(byteOrderMark)
	case d.NamedParameters && strings.IndexByte(":@#$", c) >= 0:
		n := parameterLength(s)
		return Parameter, s[:n], n
	case d.startsLineComment(s):
		return 0, "", d.lineLength(s)
	case strings.HasPrefix(s, "/*"):
		return d.blockComment(s)
	case c == '\'' || c == '"' && d.DoubleQuotedStrings:
		return literal(quotedEnd(s, 0, d.BackslashEscapes))
	case c == '"' || c == '`' && d.Backticks:
		return quotedName(s)
	case c == '[' && d.Brackets:
		return d.bracketedName(s)
	case d.EscapeStrings && (c == 'e' || c == 'E') && strings.HasPrefix(s[1:], "'"):
		return literal(d.escapeStringEnd(s))
	case d.UnicodeNames && (c == 'u' || c == 'U') && strings.HasPrefix(s[1:], `&"`):
		n := quotedEnd(s, 2, false)
		return CodedName, s[:max(n, 0)], n
	case c == '$' && d.DollarQuotes:
		if tag := dollarTag(s); tag != "" {
			body, _, closed := strings.Cut(s[len(tag):], tag)
			if !closed {
				return 0, "", -1
			}
			return literal(len(body) + 2*len(tag))
		}
	case isDigit(c):
		n := numberLength(s)
		return Number, s[:n], n
	case isLetter(c) || c == '$':
		n := span(s, isWordByte)
		return Word, s[:n], n
	}
	return Symbol, s[:1], 1
}

func (d Dialect) startsLineComment(s string) bool {
	if strings.HasPrefix(s, "--") {
		return !d.HashComments || len(s) == 2 || s[2] <= ' ' || s[2] == 0x7f
	}
	return d.HashComments && s[0] == '#'
}

func (d Dialect) lineLength(s string) int {
	return span(s, func(c byte) bool { return c != '\n' && (c != '\r' || !d.ReturnEndsLine) })
}

func (d Dialect) blockComment(s string) (Kind, string, int) {
	for i, depth := 2, 1; i+1 < len(s); i++ {
		switch {
		case s[i] == '/' && s[i+1] == '*' && d.NestedComments:
			i, depth = i+1, depth+1
		case s[i] == '*' && s[i+1] == '/' && depth > 1:
			i, depth = i+1, depth-1
		case s[i] == '*' && s[i+1] == '/':
			if body, ok := strings.CutPrefix(strings.TrimPrefix(s[2:i], "M"), "!"); ok && d.ExecutableComments {
				return Executable, body, i + 2
			}
			return 0, "", i + 2
		}
	}
	return 0, "", -1
}

// escapeStringEnd follows an E'...' string through its continuations: a quote
// after a line break goes on with the same string, and so with its escapes.
func (d Dialect) escapeStringEnd(s string) int {
	end := quotedEnd(s, 1, true)
	for next := end; end >= 0 && next < len(s); {
		switch {
		case isSpace(s[next]):
			next++
		case d.startsLineComment(s[next:]):
			next += d.lineLength(s[next:])
		case s[next] == '\'' && strings.ContainsAny(s[end:next], "\r\n"):
			end = quotedEnd(s, next, true)
			next = end
		default:
			return end
		}
	}
	return end
}

// quotedEnd returns the index after the quote that closes s[open], or -1.
func quotedEnd(s string, open int, backslashes bool) int {
	quote := s[open]
	for i := open + 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && backslashes, s[i] == quote && i+1 < len(s) && s[i+1] == quote:
			i++
		case s[i] == quote:
			return i + 1
		}
	}
	return -1
}

func quotedName(s string) (Kind, string, int) {
	n := quotedEnd(s, 0, false)
	if n < 0 {
		return 0, "", -1
	}
	return Name, strings.ReplaceAll(s[1:n-1], s[:1]+s[:1], s[:1]), n
}

func (d Dialect) bracketedName(s string) (Kind, string, int) {
	for i := 1; i < len(s); i++ {
		switch {
		case d.DoubledBrackets && strings.HasPrefix(s[i:], "]]"):
			i++
		case s[i] == ']':
			return Name, strings.ReplaceAll(s[1:i], "]]", "]"), i + 1
		}
	}
	return 0, "", -1
}

// dollarTag returns the $tag$ that s begins with, if it does.
func dollarTag(s string) string {
	n := 1 + span(s[1:], func(c byte) bool { return isLetter(c) || isDigit(c) })
	if n == len(s) || s[n] != '$' || isDigit(s[1]) {
		return ""
	}
	return s[:n+1]
}

// parameterLength follows SQLite, for which quotes and semicolons in the
// parentheses of $a(b) are part of the name.
func parameterLength(s string) int {
	n, named := 1, false
	for n < len(s) {
		switch {
		case isWordByte(s[n]):
			n, named = n+1, true
		case strings.HasPrefix(s[n:], "::"):
			n += 2
		case s[n] == '(' && named:
			n += span(s[n:], func(c byte) bool { return c != ')' && !isSpace(c) })
			if strings.HasPrefix(s[n:], ")") {
				n++
			}
			return n
		default:
			return n
		}
	}
	return n
}

// numberLength stops where servers stop, so that 1e0INTO is a number and a word.
func numberLength(s string) int {
	n := digitsLength(s)
	if strings.HasPrefix(s[n:], ".") {
		n += 1 + digitsLength(s[n+1:])
	}
	if n+1 < len(s) && s[n]|0x20 == 'e' && isDigit(s[n+1]) {
		n += 1 + digitsLength(s[n+1:])
	}
	return n
}

// digitsLength takes in underscores between digits, as in 1_000.
func digitsLength(s string) int {
	n := span(s, isDigit)
	for n > 0 && n+1 < len(s) && s[n] == '_' && isDigit(s[n+1]) {
		n += 1 + span(s[n+1:], isDigit)
	}
	return n
}

func span(s string, in func(byte) bool) int {
	n := 0
	for n < len(s) && in(s[n]) {
		n++
	}
	return n
}

func isSpace(c byte) bool  { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }

func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' }

// QuoteName returns name in the quotes that always mean a name in d.
func (d Dialect) QuoteName(name string) string {
	if d.Backticks {
		return Quote(name, "`")
	}
	return Quote(name, `"`)
}

// Quote returns name between quotes, with any quote inside it doubled.
func Quote(name, quote string) string {
	return quote + strings.ReplaceAll(name, quote, quote+quote) + quote
}
