package dbtest

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"
)

// Placeholder returns the marker for a statement's n'th argument, from 1.
func (s *Server) Placeholder(n int) string {
	if s.Engine == "postgres" {
		return fmt.Sprintf("$%d", n)
	}
	return "?"
}

// Numbers returns a query that streams 10^digits rows of one integer column n,
// from 0, in no set order. With 12 digits it never ends unless it is stopped.
func (s *Server) Numbers(digits int) string {
	if s.Engine == "postgres" {
		return fmt.Sprintf("SELECT generate_series(0, 1%s - 1) AS n", strings.Repeat("0", digits))
	}
	var tables []string
	sum := "0"
	for i := range digits {
		tables = append(tables, fmt.Sprintf("digit d%d", i))
		sum = fmt.Sprintf("(%s) * 10 + d%d.n", sum, i)
	}
	// The hint keeps MySQL from building a hash table of it all before the first row.
	return "WITH digit(n) AS (SELECT 0 UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4" +
		" UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9)" +
		" SELECT /*+ NO_BNL() */ " + sum + " AS n FROM " + strings.Join(tables, " CROSS JOIN ")
}

// AwaitIdle fails the test unless the server stops running statements in d.
// SQLite has no server, so there is nothing to wait for.
func (d *Database) AwaitIdle(t testing.TB) {
	t.Helper()
	d.awaitRunning(t, "the server stops working", func(n int) bool { return n == 0 })
}

// AwaitBusy waits until the server runs a statement in d.
func (d *Database) AwaitBusy(t testing.TB) {
	t.Helper()
	d.awaitRunning(t, "the server starts working", func(n int) bool { return n > 0 })
}

func (d *Database) awaitRunning(t testing.TB, what string, want func(int) bool) {
	t.Helper()
	var query string
	switch d.Driver {
	case "pgx":
		query = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state = 'active' AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
	case "mysql":
		query = "SELECT count(*) FROM information_schema.processlist WHERE db = database() AND command IN ('Query', 'Execute', 'Killed') AND id <> connection_id()"
	default:
		return
	}
	db := cmp.Or(d.direct, d).Open(t, d.Driver) // A pooler may have no connection to spare.
	defer db.Close()
	Eventually(t, what, func() bool {
		var n int
		return db.QueryRow(query).Scan(&n) == nil && want(n)
	})
}

// Eventually fails the test unless what, which done reports, comes true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
