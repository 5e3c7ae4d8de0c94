package agent

import (
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

// It is not parallel, so that few other statements change the server's counts meanwhile.
func TestEveryChangeOfTheCatalogIsCounted(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		user, account := d.NewAccount(t)
		d.Exec(t, "GRANT INSERT ON "+d.Database+".* TO "+user)
		db := account.Open(t, "mysql")
		changes := func() string {
			text, err := catalogReader{}.Version(t.Context(), db, nil)
			if err != nil || text == "" {
				t.Fatalf("the counts are not known: %v", err)
			}
			return text
		}
		for _, statement := range []string{
			"CREATE TABLE a (n int)", "ALTER TABLE a COMMENT 'x'", "RENAME TABLE a TO b", "CREATE VIEW v AS SELECT 1", "ALTER VIEW v AS SELECT 2",
			"GRANT SELECT (n) ON b TO " + user, "REVOKE SELECT (n) ON b FROM " + user, "DROP VIEW v", "DROP TABLE b",
		} {
			before := changes()
			if d.Exec(t, statement); changes() == before {
				t.Errorf("%s was not counted", statement)
			}
		}
	}, "mariadb", "mysql")
}
