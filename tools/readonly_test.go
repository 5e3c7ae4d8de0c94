package tools_test

import (
	"database/sql"
	"slices"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

// permissive are the settings under which a driver would run stacked statements.
var permissive = map[string][]string{"pgx": {"default_query_exec_mode=simple_protocol"}, "mysql": {"multiStatements=true"}}

// countTables returns a summary with the number of tables. Its page is empty, so none is described.
func (a agent) countTables() string {
	a.t.Helper()
	return a.want("list_all_tables", `{"offset":999}`, "", "0 of ").Summary
}

func TestReadOnlyCasesAsASuperuser(t *testing.T) {
	t.Chdir(t.TempDir()) // where a file that got through would land
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		open := func(t *testing.T, setup []string) (pools []*sql.DB, tableCount string) {
			d := s.NewDatabase(t)
			d.Exec(t, slices.Concat(cases.Table, setup)...)
			pools = []*sql.DB{d.Open(t, s.Driver+"+json"), d.Open(t, s.Driver, permissive[s.Driver]...)}
			return pools, newAgent(t, tools.Options{}, reader(pools[0])).countTables()
		}
		shared, sharedCount := open(t, nil)
		for _, c := range cases.Load(t, "read-only", s.Engine) {
			t.Run(c.ID, func(t *testing.T) {
				pools, before := shared, sharedCount
				if c.Setup != nil {
					pools, before = open(t, c.Setup)
				}
				for _, db := range pools {
					a := newAgent(t, tools.Options{}, writer(db))
					checkReadOnly(t, a, "run_query", c)
					checkReadOnly(t, newAgent(t, tools.Options{}, reader(db)), "execute_sql", c)
					a.wantUntouched()
				}
				if after := newAgent(t, tools.Options{}, reader(pools[0])).countTables(); after != before {
					t.Errorf("the listing was %q, and is now %q", before, after)
				}
			})
		}
	})
}

func checkReadOnly(t *testing.T, a agent, tool string, c cases.Case) {
	switch _, e := a.answer(tool, object("sql", c.SQL)); {
	case !c.Allowed:
		if e.ErrorCode != envelope.ReadOnlyViolation && e.ErrorCode != envelope.InvalidArgument {
			t.Errorf("%s was not refused: %s %s", tool, e.ErrorCode, e.Summary)
		}
	case !e.Success:
		t.Errorf("%s failed: %s %s", tool, e.ErrorCode, e.Summary)
	case c.Rows != nil && envelopetest.Rows(e.Data[0]) != string(c.Rows):
		t.Errorf("%s gave %s, want %s", tool, envelopetest.Rows(e.Data[0]), c.Rows)
	}
}

func TestStatementIsReadByTheConnectionsOwnQuotingRules(t *testing.T) {
	t.Parallel()
	eachDB(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		setting, lock := "SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'", "get_lock('l', 0)"
		if d.Engine == "postgres" {
			setting, lock = "SET standard_conforming_strings = off", "pg_advisory_lock(1)"
		}
		mustExec(t, db, setting)
		a := newAgent(t, tools.Options{}, reader(db))
		a.wantRows("run_query", `SELECT 'a\' AS "b\", ';'`, `[["a\\",";"]]`)
		a.want("run_query", `SELECT 'a\', `+lock+` -- '`, envelope.ReadOnlyViolation)
	}, "postgres", "mariadb", "mysql")
}

func TestApplicationGetsItsConnectionBackAsItWas(t *testing.T) {
	t.Parallel()
	// Each has a function that takes a lock or changes a setting out of the lexer's sight.
	type script struct{ own, function, ownState, left string }
	mysql := script{"SET @own = 'mine'", "CREATE FUNCTION f() RETURNS int DETERMINISTIC RETURN get_lock(database(), 0)",
		"SELECT @own", "SELECT is_used_lock(database()) IS NOT NULL"}
	scripts := map[string]script{"mariadb": mysql, "mysql": mysql,
		"postgres": {"SET application_name = 'mine'",
			`CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$ SELECT pg_advisory_lock(1), set_config('work_mem', '77kB', false); SELECT 1 $$`,
			"SHOW application_name",
			"SELECT current_setting('work_mem') = '77kB' OR EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())"},
		"sqlite": {own: "CREATE TEMP TABLE own AS SELECT 'mine'", ownState: "SELECT * FROM own"},
	}
	eachDB(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		s := scripts[d.Engine]
		mustExec(t, db, s.own)
		a := newAgent(t, tools.Options{}, writer(db))
		a.want("run_query", "SELECT upper(name) FROM t", "")
		a.want("run_query", "SELECT absent FROM t", envelope.ColumnNotFound)
		a.want("execute_sql", "UPDATE t SET name = 'z'", "")
		var own string
		if err := db.QueryRow(s.ownState).Scan(&own); err != nil || own != "mine" {
			t.Errorf("the application's own state is %q, %v", own, err)
		}
		mustExec(t, db, "DELETE FROM t")
		if s.function != "" {
			mustExec(t, db, s.function)
			for _, tool := range []string{"run_query", "execute_sql"} {
				a.wantRows(tool, "SELECT F()", "[[1]]")
				dbtest.Eventually(t, "nothing is left on the connection", func() bool {
					var left bool
					return db.QueryRow(s.left).Scan(&left) == nil && !left
				})
			}
		}
	})
}

func TestApplicationKeepsItsOwnAdvisoryLock(t *testing.T) {
	t.Parallel()
	eachDB(t, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		mustExec(t, db, "SELECT pg_advisory_lock(5)")
		newAgent(t, tools.Options{}, reader(db)).wantUntouched()
		var held bool
		if err := db.QueryRow("SELECT pg_advisory_unlock(5)").Scan(&held); err != nil || !held {
			t.Errorf("held = %v, %v", held, err)
		}
	}, "postgres")
}

func TestRefusalDoesNotPointToAToolThatRefusesToo(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		a := newAgent(t, tools.Options{}, writer(s.NewDatabase(t).Open(t, s.Driver)))
		for query, reason := range map[string]string{
			"SELECT set_config('work_mem', '64MB', true)": "changes the settings",
			"SET work_mem = '64MB'":                       "a transaction of its own",
			"COPY t TO STDOUT":                            "acts on the server",
		} {
			if e := a.want("run_query", query, envelope.ReadOnlyViolation, reason); strings.Contains(e.Summary, "execute_sql") {
				t.Errorf("%s: %s", query, e.Summary)
			}
		}
	}, "postgres")
}

func TestByteOrderMarkDoesNotHideTheEndOfATrigger(t *testing.T) {
	t.Chdir(t.TempDir())
	const trigger = "CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; \uFEFFEND"
	a := newAgent(t, tools.Options{}, writer(memory(t)))
	a.want("execute_sql", trigger+"; ATTACH 'other.db' AS o; DELETE FROM t", envelope.InvalidArgument, "second statement")
	a.want("execute_sql", trigger, "")
	a.wantUntouched()
}
