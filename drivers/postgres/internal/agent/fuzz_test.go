package agent

import (
	"slices"
	"testing"

	"github.com/rowjson/rowjson/drivers/postgres/internal/rows"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
	"github.com/rowjson/rowjson/internal/testkit/corpus"
)

// FuzzPolicy runs all that judges a statement. The checks that go to the server quote
// the statement's names, and no name may break out of its quotes.
func FuzzPolicy(f *testing.F) {
	for _, seed := range []string{
		"SELECT random(), row_number() OVER () FROM User u JOIN t USING (id) WHERE user = current_setting('a.b')",
		`WITH "User" AS (DELETE FROM "it's\" RETURNING *) SELECT a AS user FROM U&"d\0061t'" UESCAPE '!' ORDER BY user`,
		"EXPLAIN (ANALYZE) INSERT INTO t VALUES ($1, lastval())", "DO $$ BEGIN PERFORM FROM pg_authid; END $$", "SHOW ALL", "CREATE OR REPLACE TEMP", "(TABLE ())",
	} {
		corpus.Add(f, seed)
	}
	hidden := catalog.NewHidden([]string{"pay*"}, []string{"it's.*"})
	f.Fuzz(func(t *testing.T, query string) {
		s, err := guard.Parse(rows.Syntax, query)
		if err != nil {
			return
		}
		read, write, caller := policy.CheckRead(s, ""), policy.CheckWrite(s), policy.CheckCaller(s)
		if write != nil && (read == nil || caller == nil) || read == nil && policy.Writes(s) {
			t.Fatalf("the verdicts disagree: as a read %v, as a write %v, for a caller %v", read, write, caller)
		}
		_, _ = Engine().Placeholders.Find(s) // these may refuse, but not panic
		_, _ = refuseSecretFunction(s), refuseAliasAsKeyword(s)

		for _, name := range s {
			for _, literal := range nameLiterals(name) {
				for token := range rows.Syntax.Tokens(literal) {
					if token.Kind != sqltext.String && !token.Is("U", "&") {
						t.Fatalf("%q is outside the quotes in %s", token.Text, literal)
					}
				}
			}
		}
		named := namedTables(s)
		call := &session{statement: s, state: new(connState)}
		for _, check := range slices.Concat(call.checkCredentials(named, true), call.checkCredentials(named, false), checkHiddenIn(hidden, named), checkKeywords(s, named)) {
			if _, err := guard.Parse(rows.Syntax, check.sql); err != nil {
				t.Fatalf("%s: %v", check.sql, err)
			}
		}
	})
}
