package rows

import (
	"strings"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// NameOf returns the name that t stands for. Where SQLite expects a name, it takes a string too.
func NameOf(t sqltext.Token) (string, bool) {
	if t.Kind == sqltext.String && len(t.Text) >= 2 {
		return strings.ReplaceAll(t.Text[1:len(t.Text)-1], "''", "'"), true
	}
	return t.Text, t.IsName()
}

// tableName is a table as a statement names it. schema may be "".
type tableName struct{ schema, name string }

// tableAt reads the [schema.]table that begins at s[i].
func tableAt(s sqltext.Tokens, i int) (t tableName) {
	if s.At(i + 1).Is(".") {
		t.schema, _ = NameOf(s.At(i))
		i += 2
	}
	t.name, _ = NameOf(s.At(i))
	return t
}

func (t tableName) String() string {
	if t.schema == "" {
		return Syntax.QuoteName(t.name)
	}
	return Syntax.QuoteName(t.schema) + "." + Syntax.QuoteName(t.name)
}
