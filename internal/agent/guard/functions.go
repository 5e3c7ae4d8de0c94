package guard

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// Functions lists functions by their names in lower case. A name that ends in *
// is a prefix.
type Functions []string

// Unsafe is a group of functions that no statement may call.
type Unsafe struct {
	// Because completes the sentence "It ...".
	Because   string
	Functions Functions
}

// The usual reasons for a function to be unsafe.
const (
	ChangesSession = "changes the settings or the locks of a connection that other calls share"
	UsesFiles      = "reaches the server's files or programs"
	RunsText       = "runs SQL that is given as text, which cannot be checked"
	Administers    = "administers the server"
)

func (f Functions) has(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(f, func(pattern string) bool { return matches(pattern, name) })
}

// matches reports whether name fits pattern. A server may look functions up by a collation that
// ignores accents and final spaces. So a Latin letter outside ASCII fits any letter, and
// spaces at the end are ignored.
func matches(pattern, name string) bool {
	for _, r := range strings.TrimRight(name, " ") {
		switch {
		case pattern == "*":
			return true
		case pattern == "":
			return false
		case rune(pattern[0]) != r && (r <= unicode.MaxASCII || !unicode.Is(unicode.Latin, r) || pattern[0] == '_'):
			return false
		}
		pattern = pattern[1:]
	}
	return pattern == "" || pattern == "*"
}

// call is a name that the server may take for a function's.
type call struct {
	sqltext.Token
	field bool // it is written x.f, so it may be a column instead
}

func (c call) String() string {
	text := "the function " + strings.ToLower(c.Text)
	if c.field {
		text += " (if it is a column, leave out what precedes its dot)"
	}
	return text
}

// calls yields the calls in s, with their indexes.
func calls(s sqltext.Tokens, fields bool) iter.Seq2[int, call] {
	return func(yield func(int, call) bool) {
		commonTables := map[int]bool{}
		for table := range sqltext.CommonTables(s) {
			commonTables[table.Name] = true
		}
		for i, t := range s {
			if t.Kind != sqltext.Word && t.Kind != sqltext.Name && t.Kind != sqltext.CodedName {
				continue
			}
			// A table's name may be followed by its columns in parentheses.
			table := commonTables[i] || s.At(i-1).Is("AS", "INTO", "TABLE", "VIEW", "REFERENCES")
			called := s.At(i+1).Is("(") && !table || t.Kind == sqltext.CodedName && s.At(i+1).Is("UESCAPE")
			field := fields && !called && s.At(i-1).Is(".")
			if (called || field) && !yield(i, call{t, field}) {
				return
			}
		}
	}
}

// isName reports whether the word at i is a name even if it is spelt like a
// keyword: it follows a dot, or an AS that is not itself a name.
func isName(s sqltext.Tokens, i int) bool {
	name := false
	for ; s.At(i - 1).Is("AS"); i-- {
		name = !name
	}
	return name != s.At(i-1).Is(".")
}
