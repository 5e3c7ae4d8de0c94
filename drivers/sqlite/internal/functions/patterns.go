package functions

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"

	lru "github.com/hashicorp/golang-lru/v2"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
)

// isQuick reports whether a match takes a fraction of a second at worst, and so need not
// look out for an interrupt.
func isQuick(pattern, text []byte) bool { return int64(len(pattern))*int64(len(text)) <= 1<<24 }

// patternAndText returns the arguments of like or glob, for which a blob matches nothing.
func patternAndText(c capi.Call) (pattern, text []byte, ok bool) {
	if c.IsBlob(0) || c.IsBlob(1) {
		c.ReturnBool(false)
		return nil, nil, false
	}
	pattern, text, ok = twoTexts(c)
	if len(pattern) > c.Limit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH) {
		c.Fail("LIKE or GLOB pattern too complex")
		return nil, nil, false
	}
	return pattern, text, ok
}

func like(c capi.Call) {
	var escape rune
	if c.Arity() == 3 && !c.IsBlob(0) && !c.IsBlob(1) {
		character, ok := c.Text(2)
		if !ok {
			return
		}
		if character = untilNUL(character); len(character) == 0 || characterLength(character) < len(character) {
			c.Fail("ESCAPE expression must be a single character")
			return
		}
		escape, _ = utf8.DecodeRune(character)
	}
	switch pattern, text, ok := patternAndText(c); {
	case !ok:
	case isQuick(pattern, text) && escape != '%' && escape != '_': // c.Like would take those for wildcards
		c.ReturnBool(c.Like(escape))
	default:
		returnMatch(c, parseLike(bytes.Runes(untilNUL(pattern)), escape), text)
	}
}

func glob(c capi.Call) {
	switch pattern, text, ok := patternAndText(c); {
	case !ok:
	case isQuick(pattern, text):
		c.ReturnBool(c.Glob())
	default:
		returnMatch(c, parseGlob(bytes.Runes(untilNUL(pattern))), text)
	}
}

func returnMatch(c capi.Call, pattern wildcards, text []byte) {
	if matched := pattern.match(untilNUL(text), c.Interrupted); !c.Interrupted() {
		c.ReturnBool(matched)
	}
}

// wildcards is a parsed pattern. Each element accepts one character, or is nil for any run.
type wildcards []func(rune) bool

func anyCharacter(rune) bool { return true }
func noCharacter(rune) bool  { return false }

// match needs to backtrack only to the latest run. Each time it does, it asks whether to stop.
func (w wildcards) match(text []byte, stop func() bool) bool {
	next, afterRun := 0, -1
	var runEnd []byte // the text from where the latest run ends so far
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case next < len(w) && w[next] == nil:
			next, afterRun, runEnd = next+1, next+1, text
		case next < len(w) && w[next](r):
			next, text = next+1, text[size:]
		case afterRun < 0 || stop():
			return false
		default:
			_, size = utf8.DecodeRune(runEnd)
			runEnd = runEnd[size:]
			next, text = afterRun, runEnd
		}
	}
	return !slices.ContainsFunc(w[next:], func(accepts func(rune) bool) bool { return accepts != nil })
}

func parseLike(pattern []rune, escape rune) (w wildcards) {
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == escape && i+1 == len(pattern):
			w = append(w, noCharacter)
		case c == escape:
			i++
			w = append(w, inAnyCase(pattern[i]))
		case c == '%':
			w = append(w, nil)
		case c == '_':
			w = append(w, anyCharacter)
		default:
			w = append(w, inAnyCase(c))
		}
	}
	return w
}

// inAnyCase knows only the cases of ASCII, as LIKE does.
func inAnyCase(c rune) func(rune) bool {
	const lower = 'a' - 'A'
	if 'a' <= c|lower && c|lower <= 'z' {
		return func(r rune) bool { return r|lower == c|lower }
	}
	return func(r rune) bool { return r == c }
}

func parseGlob(pattern []rune) (w wildcards) {
	for len(pattern) > 0 {
		c := pattern[0]
		accepts := func(r rune) bool { return r == c }
		switch pattern = pattern[1:]; c {
		case '*':
			accepts = nil
		case '?':
			accepts = anyCharacter
		case '[':
			accepts, pattern = parseSet(pattern)
		}
		w = append(w, accepts)
	}
	return w
}

// parseSet reads what follows a [. A ] that comes first is a member, and so is a - that
// does not stand between a lone member and another character.
func parseSet(pattern []rune) (accepts func(rune) bool, rest []rune) {
	inverted := len(pattern) > 0 && pattern[0] == '^'
	if inverted {
		pattern = pattern[1:]
	}
	var ranges [][2]rune
	var from rune // the member before, if a range may start at it
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == ']' && i == 0:
			ranges = append(ranges, [2]rune{c, c})
		case c == ']':
			return func(r rune) bool {
				return inverted != slices.ContainsFunc(ranges, func(span [2]rune) bool { return span[0] <= r && r <= span[1] })
			}, pattern[i+1:]
		case c == '-' && from != 0 && i+1 < len(pattern) && pattern[i+1] != ']':
			i++
			ranges, from = append(ranges, [2]rune{from, pattern[i]}), 0
		default:
			ranges, from = append(ranges, [2]rune{c, c}), c
		}
	}
	return noCharacter, nil
}

var compiledRegexps, _ = lru.New[string, *regexp.Regexp](16) // it fails only for a size below 1

// matchRegexp is "text REGEXP pattern", in the syntax of Go's package regexp.
func matchRegexp(c capi.Call) {
	pattern, text, ok := twoTexts(c)
	if !ok {
		return
	}
	if len(pattern) > c.Limit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH) {
		c.Fail("REGEXP pattern too complex")
		return
	}
	re, ok := compiledRegexps.Get(string(pattern))
	if !ok {
		var err error
		if re, err = regexp.Compile(string(pattern)); err != nil {
			c.Fail("invalid REGEXP pattern: " + err.Error())
			return
		}
		compiledRegexps.Add(string(pattern), re)
	}
	// A short pattern can stand for a thousand times as much, by a count such as {1000}.
	if int64(len(pattern))*int64(len(text)) <= 1<<15 {
		c.ReturnBool(re.Match(text))
	} else if matched := re.MatchReader(&interruptibleText{text, c}); !c.Interrupted() {
		c.ReturnBool(matched)
	}
}

// interruptibleText ends early if its call is interrupted.
type interruptibleText struct {
	rest []byte
	call capi.Call
}

func (t *interruptibleText) ReadRune() (r rune, size int, _ error) {
	if len(t.rest) == 0 || t.call.Interrupted() {
		return 0, 0, io.EOF
	}
	r, size = utf8.DecodeRune(t.rest)
	t.rest = t.rest[size:]
	return r, size, nil
}
