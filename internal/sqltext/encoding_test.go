package sqltext

import (
	"strings"
	"testing"
)

func TestTextThatAServerWouldMisreadIsRefusedWithItsLine(t *testing.T) {
	for _, c := range []struct {
		dialect   Dialect
		sql, want string
	}{
		{Dialect{}, "SELECT 'é\uFFFD' -- note\r\nFROM t", ""},
		{Dialect{}, "SELECT 1\rFROM t /* a\rb */ WHERE a = '-- \r' -- last\r", ""},
		{Dialect{ReturnEndsLine: true}, "DELETE FROM t -- note\rWHERE a = 1", ""},
		{Dialect{}, "DELETE\rFROM t -- note\rWHERE a = 1", "line 2 of the SQL has a comment that ends in a lone CR"},
		{Dialect{HashComments: true}, "DELETE\r\nFROM t # note\rWHERE a = 1\nLIMIT 5", "line 2 of the SQL has a comment that ends in a lone CR"},
		{Dialect{}, "SELECT\n\n'caf\xe9'", "line 3 of the SQL: the byte 0xE9 is not UTF-8"},
		{Dialect{}, "DELETE FROM t\r\n\x00 WHERE a = 1", "line 2 of the SQL: the control character U+0000"},
	} {
		err := c.dialect.CheckText(c.sql)
		if (err == nil) != (c.want == "") || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.sql, err, c.want)
		}
	}
}
