package dbtest

import (
	"cmp"
	"net/url"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/servers"
)

// ThroughPgBouncer returns the same PostgreSQL database and account, behind a
// PgBouncer of the test's own in transaction mode. The clients of each account
// share poolSize server connections: with 1, each gets the one that the last used.
//
// The URL and the DSN are plain. pgx names its prepared statements by default,
// so give Open "default_query_exec_mode=cache_describe" to avoid that.
func (d *Database) ThroughPgBouncer(t testing.TB, poolSize int) *Database {
	t.Helper()
	if d.Engine != "postgres" {
		t.Fatalf("dbtest: PgBouncer cannot serve %s", d.Name)
	}
	pooler, err := servers.StartPgBouncer(t.Context(), &d.url, poolSize)
	check(t, err)
	t.Cleanup(func() { check(t, pooler.Close()) })
	address, err := url.Parse(pooler.URL)
	check(t, err)
	account, err := url.Parse(d.URL)
	check(t, err)
	front := &Server{Name: d.Name, Engine: d.Engine, Driver: d.Driver, url: *address}
	pooled := front.database(d.Database, account.User)
	pooled.direct = cmp.Or(d.direct, d)
	return pooled
}
