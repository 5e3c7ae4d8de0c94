package dbtest

import (
	"cmp"
	"database/sql"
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
//
// On PostgreSQL those endless rows have a second, wide column. A stop must read all that the
// sockets hold, and that many narrow rows take longer than it may wait under the race detector.
func (s *Server) Numbers(digits int) string {
	if s.Engine == "postgres" {
		// The subquery hides the count from the planner, which would otherwise JIT-compile the query.
		query := fmt.Sprintf("SELECT generate_series(0, (SELECT 1%s - 1)) AS n", strings.Repeat("0", digits))
		if digits >= 12 {
			query += ", repeat('x', 500) AS padding"
		}
		return query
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
	for start := time.Now(); !done(); {
		waited := time.Since(start)
		if waited > 30*time.Second {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(min(5*time.Millisecond+waited/4, 100*time.Millisecond)) // asking takes the server's time too
	}
}

// runningStatements list the ids of the statements whose text has a marker, by driver.
var runningStatements = map[string]struct{ list, kill string }{
	"pgx": {
		"SELECT pid::text FROM pg_stat_activity WHERE state = 'active' AND strpos(query, %s) > 0",
		"SELECT pg_terminate_backend(%s)",
	},
	"mysql": {
		"SELECT id FROM information_schema.processlist WHERE command IN ('Query', 'Execute', 'Killed') AND instr(info, %s) > 0",
		"KILL %s",
	},
	"trino": {
		"SELECT query_id FROM system.runtime.queries WHERE state NOT IN ('FINISHED', 'FAILED') AND strpos(query, %s) > 0",
		"CALL system.runtime.kill_query('%s')",
	},
}

// A Monitor asks a server which statements it is running.
type Monitor struct {
	db         *sql.DB
	list, kill string
}

// Monitor returns a Monitor of d's server, which must not be in process.
func (d *Database) Monitor(t testing.TB) *Monitor {
	t.Helper()
	statements := runningStatements[d.Driver]
	db := cmp.Or(d.direct, d).Open(t, d.Driver)
	db.SetMaxOpenConns(2)
	return &Monitor{db, statements.list, statements.kill}
}

// Running returns the ids of the running statements whose text contains marker,
// which is a plain word.
func (m *Monitor) Running(t testing.TB, marker string) (ids []string) {
	t.Helper()
	// The marker is sent in two parts, so that this query does not find itself.
	rows, err := m.db.Query(fmt.Sprintf(m.list, "concat('"+marker[:1]+"', '"+marker[1:]+"')"))
	check(t, err)
	defer rows.Close()
	for rows.Next() {
		var id string
		check(t, rows.Scan(&id))
		ids = append(ids, id)
	}
	check(t, rows.Err())
	return ids
}

// Kill ends the statements that Running finds.
func (m *Monitor) Kill(t testing.TB, marker string) {
	t.Helper()
	for _, id := range m.Running(t, marker) {
		_, _ = m.db.Exec(fmt.Sprintf(m.kill, id)) // it fails if the statement has ended meanwhile
	}
}
