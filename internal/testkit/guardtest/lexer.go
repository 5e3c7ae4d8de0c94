package guardtest

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/sqltext"
)

var scale = flag.Int("guardtest.scale", 1, "how many times the usual number of scripts to compare with each server")

// Scripts describes the SQL on which a lexer is compared with its server.
type Scripts struct {
	Dialect sqltext.Dialect
	// Forms are statements, in which each ~ becomes white space and comments, and
	// each % becomes noise: quotes, escapes, comment marks and further statements.
	Forms []string
	// Counted begins the statements that Run counts, up to a place for a string.
	Counted string
	// Run has the server run a script, and returns how many of its statements began so.
	Run func(script string) (int, error)
	// Count is the number of scripts, and Length the most forms in one.
	Count, Length int
}

var (
	spaces = []string{"\t", "\n", "\r", "\r\n", "\f", "\v", "\x01", "\x1c", "\x7f", "\u0085", "\u00a0", "\u2028", "\u3000", "\uFEFF", " \uFEFF"}
	gaps   = []string{"/*%*/", "/*%/*%*/%*/", "/*+%*/", "--%\n", "-- %\n", "--%\r", "#%\n", "/**/"}
	marks  = []string{`'`, `''`, `"`, `""`, "`", "``", `\`, `\\`, `\'`, `\"`, "[", "]", "]]", "$$", "$a$", "$a(", "(", ")", "/*", "*/", "/", "*", "--", "-- ", "#", ";", "END", "E'", "a", "雪"}
)

// Compare fails the test for each script that the server accepts, and in which the
// lexer finds another number of statements. The scripts are the same in every run.
func (s Scripts) Compare(t *testing.T) {
	t.Helper()
	g := generator{rand.New(rand.NewPCG(1, 2)), s.Counted}
	verb, accepted, total := s.Dialect.Verb(s.Counted).Text, 0, s.Count**scale
	for range total {
		forms := make([]string, 1+g.IntN(s.Length))
		for i := range forms {
			forms[i] = g.pick(s.Forms)
		}
		script := g.expand(strings.Join(forms, ";"))
		want, err := s.Run(script)
		if err != nil {
			continue
		}
		if got, judged := s.count(script, verb); judged {
			accepted++
			if got != want {
				t.Errorf("%+q: the lexer finds %d statements, and the server ran %d", script, got, want)
			}
		}
	}
	if t.Logf("compared %d of %d scripts", accepted, total); accepted < total/10 {
		t.Error("the server accepted too few scripts for the comparison to mean anything")
	}
}

// count leaves unjudged a script that ends in an open comment. The guard refuses
// it, though a server may take the end of the text for the end of the comment.
func (s Scripts) count(script, verb string) (n int, judged bool) {
	for tokens := range s.Dialect.Statements(script) {
		if slices.ContainsFunc(tokens, func(t sqltext.Token) bool { return t.Kind == sqltext.Unclosed && strings.HasPrefix(t.Text, "/*") }) {
			return 0, false
		}
		if tokens[0].Is(verb) {
			n++
		}
	}
	return n, true
}

type generator struct {
	*rand.Rand
	counted string
}

func (g generator) pick(from []string) string { return from[g.IntN(len(from))] }

func (g generator) expand(form string) string {
	var b strings.Builder
	for _, r := range form {
		switch r {
		case '~':
			b.WriteString(g.gap())
		case '%':
			for range g.IntN(4) {
				b.WriteString(g.noise())
			}
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

func (g generator) gap() string {
	switch g.IntN(8) {
	case 0:
		return g.pick(spaces)
	case 1:
		return g.expand(g.pick(gaps))
	}
	return " "
}

func (g generator) noise() string {
	switch g.IntN(6) {
	case 0:
		return g.pick(spaces)
	case 1:
		return ";" + g.counted + " '"
	case 2:
		return ";" + g.counted + " 'a' "
	}
	return g.pick(marks)
}
