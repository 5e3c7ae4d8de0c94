package config

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// decode returns the text of a file in UTF-8, or in UTF-16 with a byte order mark.
func (d decoder) decode(file []byte) (string, error) {
	text, _, err := transform.String(utf.BOMOverride(transform.Nop), string(file))
	if err != nil {
		return "", fmt.Errorf("%s: %w", d.path, err)
	}
	if line, err := sqltext.CheckUTF8(text, isRefusedByYAML); err != nil {
		return "", d.atLine(line, "%w", err)
	}
	return text, nil
}

func isRefusedByYAML(r rune) bool {
	return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r\u0085", r)
}

func (d decoder) atLine(line int, format string, args ...any) error {
	return d.at(&yaml.Node{Line: line}, fmt.Errorf(format, args...))
}

// document returns the root of the file's one document.
func (d decoder) document(text string) (*yaml.Node, error) {
	var root *yaml.Node
	for dec := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fmt.Errorf("%s: the file is empty", d.path)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, d.syntaxError(text, err)
		case doc.Content[0].ShortTag() == "!!null":
		case root != nil:
			return nil, d.at(&doc, errors.New("a second document begins here, and only one is allowed"))
		default:
			root = doc.Content[0]
		}
	}
}

// syntaxError adds advice on the usual ways to write a good setting that are not YAML.
func (d decoder) syntaxError(text string, err error) error {
	mistake, ok := errors.AsType[*yaml.LoadError](err)
	lines := strings.Split(text, "\n")
	if !ok || mistake.Mark.Line < 1 {
		return fmt.Errorf("%s: %w", d.path, err)
	}
	const quoteStar = `a value that begins with * needs quotes, as "*.password"`
	n := min(mistake.Mark.Line, len(lines))
	line := []rune(lines[n-1])
	column := min(max(mistake.Mark.Column-1, 0), len(line))
	before, after := string(line[:column]), string(line[column:])
	advice := ""
	switch {
	case strings.HasPrefix(after, "*"): // the parser's message would quote what may be a token
		return d.atLine(n, "unknown anchor (%s)", quoteStar)
	case strings.HasSuffix(before, "*"):
		advice = quoteStar
	case strings.HasPrefix(strings.TrimSpace(before+after), "```"):
		advice = "``` belongs to Markdown: remove that line"
	case strings.HasSuffix(before, "$"):
		advice = `within [ ] or { } a variable needs quotes, as "${NAME}"`
	case strings.HasPrefix(strings.TrimLeft(before+after, " "), "\t"):
		advice = "indent with spaces, not tabs"
	default:
		return d.atLine(n, "%s", strings.TrimSpace(mistake.Message+" "+beginning(mistake)))
	}
	return d.atLine(n, "%s (%s)", mistake.Message, advice)
}

// beginning points to the start of what the parser was reading, if that is on another line.
func beginning(e *yaml.LoadError) string {
	if e.ContextMsg == "" || e.ContextMark.Line == e.Mark.Line {
		return ""
	}
	return fmt.Sprintf("(%s, from line %d)", e.ContextMsg, e.ContextMark.Line)
}

// findFalseSpace explains a failure by a character that looks like a space, or like
// nothing, and stands before a line's value. Text that is copied from a web page has them.
func (d decoder) findFalseSpace(text string) error {
	for n, line := range strings.Split(text, "\n") {
		key, value, _ := strings.Cut(line, ":")
		key, _, commented := strings.Cut(key, "#")
		if first, _ := utf8.DecodeRuneInString(strings.TrimLeft(value, " ")); !commented {
			key += string(first)
		}
		for _, r := range key {
			switch {
			case r == '\u00A0':
				return d.atLine(n+1, "it has a no-break space (%U): write a plain space", r)
			case r > unicode.MaxASCII && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)):
				return d.atLine(n+1, "it has the invisible character %U: remove it, or write a plain space", r)
			}
		}
	}
	return nil
}
