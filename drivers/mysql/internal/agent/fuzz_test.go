package agent

import (
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/agent/guard"
	"github.com/rowjson/rowjson/internal/testkit/corpus"
)

// FuzzPolicy runs all that judges a tool's SQL, in each sql_mode that changes the lexer.
func FuzzPolicy(f *testing.F) {
	for _, sql := range []string{
		"SELECT rand(), row_number() OVER (ORDER BY id) FROM t", "SELECT /*!40001 SQL_NO_CACHE */ @a := 1 INTO OUTFILE 'f'", "ANALYZE FORMAT=JSON SELECT 1",
		"SHOW CREATE USER a@'b'", "SELECT @@session.identity FROM mysql . `user`", "CREATE DEFINER = a@b TRIGGER g BEGIN SET @a = last_insert_id(); END",
		"WITH c AS (SELECT 1) DELETE FROM [t]", "CALL p(@out)", "DESCRIBE .user",
	} {
		corpus.Add(f, sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		for _, mode := range []string{"", "NO_BACKSLASH_ESCAPES,ANSI_QUOTES,MSSQL"} {
			state := settings{current: variables{"sql_mode": mode}}
			s, err := guard.Parse(state.syntax(), sql)
			if err != nil {
				continue
			}
			if policy.CheckRead(s, "") == nil && (policy.CheckWrite(s) != nil || policy.Writes(s)) {
				t.Errorf("%q passes as a read, but is refused as a write or is one", sql)
			}
			if refuseSecrets(s, "shop", false) != nil && refuseSecrets(s, "mysql", true) == nil {
				t.Errorf("%q is refused, but not where more is secret", sql)
			}
			var n names
			n.add(s, "shop")
			if lookup := (&session{settings: &state}).lookupQuery(n); strings.ContainsAny(lookup, ";\\\"#") {
				t.Errorf("the text of %q has reached our own query: %s", sql, lookup)
			}
		}
	})
}
