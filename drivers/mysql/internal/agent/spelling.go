package agent

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// printedSyntax reads the SQL that the server prints. Its strings always have
// single quotes and backslash escapes, whatever the session's mode.
var printedSyntax = sqltext.Dialect{BackslashEscapes: true, Backticks: true}

// spelling turns the SQL in information_schema into SQL that the session can run.
type spelling struct{ mariaDB, noBackslashEscapes bool }

var (
	unescape  = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\0`, "\x00", `\n`, "\n", `\r`, "\r", `\Z`, "\x1a").Replace
	latin1Run = regexp.MustCompile(`[\x{80}-\x{ff}]+`)
)

// expression returns a default, a check or an indexed expression as SQL. MySQL
// escapes these a second time, and reads their UTF-8 as if it were Latin-1.
func (s spelling) expression(listed string) string {
	if !s.mariaDB {
		listed = latin1Run.ReplaceAllStringFunc(unescape(listed), restoreUTF8)
	}
	return s.forSession(listed)
}

// restoreUTF8 undoes the reading of UTF-8 as Latin-1.
func restoreUTF8(misread string) string {
	var original []byte
	for _, r := range misread {
		original = append(original, byte(r))
	}
	if !utf8.Valid(original) { // it really is Latin-1, as in _latin1'é'
		return misread
	}
	return string(original)
}

// forSession rewrites the strings in printed SQL for a session in which a
// backslash is an ordinary character.
func (s spelling) forSession(printed string) string {
	if !s.noBackslashEscapes {
		return printed
	}
	var sql strings.Builder
	copied := 0
	for t := range printedSyntax.Tokens(printed) {
		if t.Kind == sqltext.String {
			sql.WriteString(printed[copied:t.Start])
			sql.WriteString(withoutBackslashes(t.Text))
			copied = t.End
		}
	}
	return sql.String() + printed[copied:]
}

var withoutBackslashes = strings.NewReplacer(`\\`, `\`, `\'`, `''`, `\0`, "\x00", `\n`, "\n", `\r`, "\r", `\Z`, "\x1a").Replace

// literal returns text as a string literal.
func (s spelling) literal(text string) string {
	if !s.noBackslashEscapes {
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	return sqltext.Quote(text, "'")
}
