package trino

import (
	"database/sql"
	"database/sql/driver"
	"slices"
	"strings"
	"testing"

	trinoagent "github.com/rowjson/rowjson/drivers/trino/internal/agent"
	"github.com/rowjson/rowjson/drivers/trino/internal/rows"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/guard"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/internal/testkit/guardtest"
	"github.com/rowjson/rowjson/internal/wrap"
)

func parse(t *testing.T, query string) sqltext.Tokens {
	t.Helper()
	s, err := guard.Parse(rows.Syntax, query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return s
}

// execInSession runs query in a session of its own, with no guard before it, and ends that.
func execInSession(t *testing.T, db *sql.DB, write bool, query string) (agent.SessionEnd, error) {
	t.Helper()
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	s, err := trinoagent.Engine.Begin(t.Context(), agent.SessionOptions{SQLConn: conn, Write: write})
	if err != nil {
		t.Fatal(err)
	}
	err = conn.Raw(func(top any) error {
		_, err := s.Exec(t.Context(), cursor.Statement{Conn: wrap.Link(top.(driver.Conn), db), SQL: query})
		return err
	})
	return s.End(t.Context(), parse(t, query)), err
}

func TestEngineHoldsWithoutTheGuard(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t AS SELECT 1 AS id")
		db := d.Open(t, "trino+json")
		db.SetMaxOpenConns(1)
		for _, c := range []struct {
			sql  string
			code envelope.Code
		}{
			{"INSERT INTO t VALUES 2", envelope.ReadOnlyViolation},
			{"EXPLAIN ANALYZE INSERT INTO t VALUES 2", envelope.ReadOnlyViolation},
			{"DROP TABLE t", envelope.ReadOnlyViolation},
			{"CALL system.runtime.kill_query('20200101_000000_00000_aaaaa', 'x')", envelope.SQLError},
			{"USE tpch.tiny", ""},
			{"SET TIME ZONE '+09:00'", ""},
			{"PREPARE p FROM SELECT 1", ""},
		} {
			var got envelope.Code
			if _, err := execInSession(t, db, false, c.sql); err != nil {
				got = dberror.Failure(t.Context(), err).Code
			}
			if got != c.code {
				t.Errorf("%s: %q, want %q", c.sql, got, c.code)
			}
		}
		if open := db.Stats().OpenConnections; open != 1 {
			t.Errorf("%d connections are open, want the one", open)
		}
		wantRows(t, envelopetest.Query(t, db, "SELECT id, current_catalog, current_timezone() FROM t"), `[[1,"memory","America/Sao_Paulo"]]`)
		wantFailure(t, envelopetest.Query(t, db, "EXECUTE p"), envelope.SQLError, "Prepared statement not found: p")
		wantRows(t, envelopetest.Query(t, db, "INSERT INTO t VALUES 2"), `[[1]]`)
	})
}

// The policy refuses no scalar function, since none of Trino's own does more than compute.
func TestEveryVolatileFunctionIsHarmless(t *testing.T) {
	t.Parallel()
	// Trino calls some functions nondeterministic only because they take a lambda.
	harmless := strings.Fields("rand random shuffle uuid map_filter map_zip_with reduce transform transform_keys transform_values zip_with")
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		var name, other string
		var deterministic bool
		volatile := 0
		err := catalog.Scan(t.Context(), d.Open(t, "trino"), "SHOW FUNCTIONS", nil, func() {
			if deterministic {
				return
			}
			volatile++
			if !slices.Contains(harmless, name) {
				t.Errorf("add %s to the policy, or to the test's harmless functions", name)
			}
		}, &name, &other, &other, &other, &deterministic, &other)
		if err != nil || volatile == 0 {
			t.Errorf("the server listed %d volatile functions: %v", volatile, err)
		}
	})
}

// Trino takes one statement at a time, so whatever it accepts must be read as one.
func TestLexerEndsStatementsWhereTheServerDoes(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		db := d.Open(t, "trino")
		guardtest.Scripts{
			Dialect: rows.Syntax, Counted: "SELECT", Count: 20, Length: 1,
			Forms: []string{"~SELECT~'%'~", `SELECT 1~"a%"~`, "SELECT U&'%'"},
			Run: func(script string) (int, error) {
				_, err := db.Exec(script)
				return 1, err
			},
		}.Compare(t)
	})
}
