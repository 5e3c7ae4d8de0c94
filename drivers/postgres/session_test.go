package postgres_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"runtime"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

func TestReadTakesOneRoundTripWithARoleToo(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		role := d.NewRole(t)
		d.Exec(t, "REVOKE EXECUTE ON FUNCTION set_config FROM PUBLIC", "CREATE SEQUENCE s", "GRANT ALL ON s TO PUBLIC",
			"CREATE FUNCTION writes() RETURNS bigint LANGUAGE sql AS $$ SELECT nextval('s') $$")
		proxied, proxy := d.ThroughProxy(t)
		a := newAgent(t, openWith(t, proxied, nil))
		must(t, a.db.Ping())
		takes := func(want int, call func()) {
			t.Helper()
			before := proxy.RoundTrips()
			if call(); proxy.RoundTrips()-before != want {
				t.Errorf("took %d round trips, want %d", proxy.RoundTrips()-before, want)
			}
		}
		caller := a.as(role, map[string]string{"app.tenant": "eu", "search_path": `"$user", Public`})
		takes(2, func() { a.wantRows("SELECT 1", "[[1]]") }) // a connection's first
		takes(1, func() { a.wantRows("SHOW transaction_read_only", `[["on"]]`) })
		takes(1, func() {
			caller.wantRows("SELECT current_user, current_setting('app.tenant'), current_setting('search_path')", `[["`+role+`","eu","\"$user\", public"]]`)
		})
		takes(2, func() { caller.call("run_query", "SELECT writes()", envelope.ReadOnlyViolation) })
		a.as("absent", nil).call("run_query", "SELECT 1", envelope.InternalError)
		a.call("run_query", "SELECT $1::int", envelope.InvalidArgument)
		takes(1, func() { a.wantRows("SELECT current_user = session_user", "[[true]]") })

		d.Exec(t, "CREATE TABLE one AS SELECT 1", "CREATE VIEW same AS TABLE one")
		takes(1, func() { a.wantRows("TABLE one", "[[1]]") })
		takes(4, func() { a.wantRows("TABLE same", "[[1]]") }) // a connection's first view
		takes(1, func() { a.wantRows("TABLE same", "[[1]]") })
	})
}

func TestRoleOrSettingThatWouldNotHoldIsRefused(t *testing.T) {
	t.Parallel()
	db, err := sql.Open("pgx", "")
	must(t, err)
	defer db.Close()
	all := newAgent(t, db).tools
	for want, c := range map[string]tools.Caller{
		"no role":        {Role: "none"},
		"at most 63":     {Role: strings.Repeat("a", 64)},
		"is not a name":  {Settings: map[string]string{"a = 1; RESET ROLE": ""}},
		"set themselves": {Settings: map[string]string{"Transaction_Read_Only": "off"}},
		"twice":          {Settings: map[string]string{"app.a": "1", "APP.A": "2"}},
		"no NUL":         {Settings: map[string]string{"app.a": "eu\x00us"}},
	} {
		c.Name = "ada"
		if _, err := tools.For(all, c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", c, err, want)
		}
	}
}

func TestStatementTimeoutIsOnlyEverLowered(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		a := newAgent(t, d.Open(t, "pgx+json"))
		const seconds = "SELECT ceil(setting::int / 10000.0)::int * 10 FROM pg_settings WHERE name = 'statement_timeout'"
		for _, c := range []struct{ own, inCall string }{{"0", "[[60]]"}, {"20s", "[[20]]"}, {"1h", "[[60]]"}, {"9500ms", "[[10]]"}, {"0", "[[60]]"}} {
			a.own("SET statement_timeout = '" + c.own + "'")
			a.wantRows(seconds, c.inCall)
			a.wantRows(seconds, c.inCall)
			if got := envelopetest.Rows(a.call("execute_sql", seconds, "").Data[0]); got != c.inCall {
				t.Errorf("a write under %s has %s, want %s", c.own, got, c.inCall)
			}
			a.own("SET statement_timeout = '" + c.own + "'") // the write may have cost the connection
			a.wantRows(seconds, c.inCall)
			if left := a.own("SHOW statement_timeout"); left != c.own {
				t.Errorf("%s is left as %s", c.own, left)
			}
		}
		a.as("", map[string]string{"statement_timeout": "30s"}).wantRows(seconds, "[[30]]")
		a.wantRows(seconds, "[[60]]")
	})
}

func TestLockThatTheApplicationTakesBetweenCallsIsKept(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		a := newAgent(t, d.Open(t, "pgx"))
		a.wantRows("SELECT 1", "[[1]]")
		a.own("SELECT pg_advisory_lock(5)")
		a.wantRows("SELECT 2", "[[2]]")
		a.call("run_query", "SELECT 1/0", envelope.DataError)
		if a.own("SELECT pg_advisory_unlock(5)") != "true" {
			t.Error("the lock was released")
		}
	})
}

func TestSummaryHasTheStatementsOwnNotices(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, `CREATE FUNCTION warn(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE WARNING 'odd %', n; RETURN 1/n; END $$`)
		a := newAgent(t, d.Open(t, "pgx+json", "client_min_messages=debug5"))
		for _, c := range []struct{ tool, statement, want string }{
			{"run_query", "SELECT warn(1)", "1 row. 1 warning: odd 1"},
			{"run_query", "SELECT 1", "1 row"},
			{"run_query", "SELECT warn(g) FROM generate_series(1, 9) g", "9 rows. 9 warnings, beginning with: odd 1. odd 2. odd 3"},
			{"execute_sql", "DROP TABLE IF EXISTS absent", `1 warning: table "absent" does not exist, skipping`},
		} {
			a.call("run_query", "SELECT warn(0)", envelope.DataError)
			a.own("SELECT warn(7)")
			if got := a.call(c.tool, c.statement, "").Summary; !strings.HasSuffix(got, c.want) {
				t.Errorf("%s:\n got %s\nwant %s", c.statement, got, c.want)
			}
		}
	})
}

// It is not parallel, since it measures the whole process.
func TestHugeRowIsRefusedBeforeItIsRead(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t (n int)")
		a := newAgent(t, d.Open(t, "pgx+json"))
		const huge = "repeat(repeat(chr(1), 1000), 11000)" // more than the call may allocate
		for statement, tool := range map[string]string{
			"SELECT 1 AS n, " + huge + " AS big":                                                "run_query",
			"SELECT CASE g WHEN 2 THEN " + huge + " END AS big FROM generate_series(1, 3) AS g": "run_query",
			"INSERT INTO t VALUES (1) RETURNING " + huge + " AS big":                            "execute_sql",
		} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			e := a.call(tool, statement, envelope.ResultTooLarge)
			runtime.ReadMemStats(&after)
			if spent := after.TotalAlloc - before.TotalAlloc; spent > 10<<20 || !strings.Contains(e.Summary, `"big"`) || strings.Contains(e.Summary, cursor.Unconfirmed) {
				t.Errorf("%s took %d bytes: %s", statement, spent, e.Summary)
			}
		}
		a.wantRows("SELECT count(*), right("+huge+", 1) FROM t", `[[0,"\u0001"]]`)
		if got := a.own("SELECT repeat('x', 5000000)"); len(got) != 5000000 {
			t.Errorf("the application then read %d bytes", len(got))
		}
	})
}

func TestMessageThatQuotesAHugeValueIsRefusedAndItsWriteRolledBack(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		const huge = "repeat(repeat('x', 1000), 5000)"
		d.Exec(t, "CREATE TABLE t (n int)",
			"CREATE FUNCTION warn(s text) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', s; RETURN 1; END $$",
			"CREATE FUNCTION late() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM warn("+huge+"); RETURN NULL; END $$",
			"CREATE CONSTRAINT TRIGGER late AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.n = 7) EXECUTE FUNCTION late()")
		for _, driver := range []string{"pgx+json", "middleware+json"} {
			a := newAgent(t, d.Open(t, driver, "log_min_messages=fatal")) // the server is slow to log such errors
			for _, value := range []string{"warn(" + huge + ")", huge + "::int", "7"} {
				e := a.call("execute_sql", "INSERT INTO t VALUES ("+value+")", envelope.ResultTooLarge)
				if !strings.HasSuffix(e.Summary, "quotes a long value. It was rolled back.") {
					t.Errorf("%s: %s: %s", driver, value, e.Summary)
				}
			}
			if e := a.call("run_query", "SELECT "+huge+"::int", envelope.ResultTooLarge); !strings.HasSuffix(e.Summary, "quotes a long value.") {
				t.Errorf("%s: %s", driver, e.Summary)
			}
			a.call("execute_sql", "DELETE FROM t WHERE n = 2", "")
			if got := a.own("SELECT " + huge + " WHERE NOT EXISTS (TABLE t)"); len(got) != 5000000 {
				t.Errorf("%s: the application then read %d bytes", driver, len(got))
			}
		}
	})
}

func TestHugeCommentIsRefusedBeforeItIsRead(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t (n int)", "DO $$ BEGIN EXECUTE format('COMMENT ON TABLE t IS %L', repeat(repeat('x', 1000), 11000)); END $$")
		a := newAgent(t, d.Open(t, "pgx+json"))
		if e := a.callWith("list_all_tables", "{}", envelope.ResultTooLarge); !strings.HasPrefix(e.Summary, "a comment or a definition") {
			t.Error(e.Summary)
		}
	})
}

func TestDeferredTriggerCanWarnAndFail(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t (n int)",
			"CREATE FUNCTION late() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE WARNING 'late %', 1/NEW.n; RETURN NULL; END $$",
			"CREATE CONSTRAINT TRIGGER late AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION late()")
		for _, driver := range []string{"pgx+json", "middleware+json"} {
			a := newAgent(t, d.Open(t, driver))
			for _, returning := range []string{"", " RETURNING n"} {
				if got := a.call("execute_sql", "INSERT INTO t VALUES (1)"+returning, "").Summary; !strings.HasSuffix(got, "1 warning: late 1") {
					t.Errorf("%s: %s", driver, got)
				}
				a.call("execute_sql", "INSERT INTO t VALUES (0)"+returning, envelope.DataError)
			}
			a.wantRows("SELECT min(n) FROM t", "[[1]]")
		}
	})
}

func TestConstraintsSummaryLeavesOutTheFailingRow(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE people (age int NOT NULL CHECK (age > 0), hash text)", "INSERT INTO people VALUES (30, 'hunter2')",
			"CREATE VIEW adults AS SELECT * FROM people WHERE age >= 18 WITH CHECK OPTION")
		a := newAgent(t, d.Open(t, "pgx+json"))
		for _, statement := range []string{"UPDATE people SET age = NULL", "UPDATE people SET age = -1", "UPDATE adults SET age = 9"} {
			if e := a.call("execute_sql", statement, envelope.ConstraintViolation); strings.Contains(e.Summary, "hunter2") {
				t.Errorf("%s: %s", statement, e.Summary)
			}
		}
	})
}

func TestPoolersNextClientFindsNothingOfACall(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		role := d.NewRole(t)
		d.Exec(t, `CREATE FUNCTION litter(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN
			PERFORM pg_advisory_lock(1), set_config('work_mem', '77kB', false); RETURN 1/n; END $$`)
		pooled := d.ThroughPgBouncer(t, 1)
		a := newAgent(t, pooled.Open(t, "pgx+json"))
		other := newAgent(t, pooled.Open(t, "pgx", "default_query_exec_mode=exec"))
		caller := a.as(role, map[string]string{"app.tenant": "eu"})
		for i, call := range []func(){
			func() { a.call("execute_sql", "CREATE TEMP TABLE t (x int)", "") },
			func() { a.call("execute_sql", "DO $$ BEGIN CREATE TEMP TABLE t (); SET ROLE "+role+"; END $$", "") },
			func() { a.call("execute_sql", "SELECT litter(1)", "") },
			func() { a.call("execute_sql", "SELECT litter(0)", envelope.DataError) },
			func() { caller.wantRows("SELECT litter(1), current_setting('app.tenant')", `[[1,"eu"]]`) },
			func() { caller.call("run_query", "SELECT litter(0)", envelope.DataError) },
		} {
			call()
			left := other.own(`SELECT concat(to_regclass('t'), nullif(current_user, session_user), current_setting('app.tenant', true),
				nullif(current_setting('statement_timeout'), '0'), substring(current_setting('work_mem'), '77kB'),
				(SELECT 'a lock' FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()))`)
			if left != "" {
				t.Errorf("call %d has left %s", i, left)
			}
		}
	})
}

func TestBytesThatAreNotUTF8AreHexInADatabaseWithNoEncoding(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		name := "raw_" + strings.ToLower(rand.Text())
		d.Exec(t, "CREATE DATABASE "+name+" ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
		t.Cleanup(func() { d.Exec(t, "DROP DATABASE "+name+" (FORCE)") })
		a := newAgent(t, d.Open(t, "pgx+json", "dbname="+name, "client_encoding=UTF8"))
		for range 2 {
			a.wantRows(`SELECT 'caf' || chr(233), 'é'`, `[[{"hex":"636166e9"},"é"]]`)
		}
		if left := a.own("SHOW client_encoding"); left != "UTF8" {
			t.Errorf("the encoding is left as %s", left)
		}
	})
}

func TestToolsValuesDoNotDependOnTheSessionsSettings(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		a := newAgent(t, d.Open(t, "pgx", "extra_float_digits=-3", "timezone=Asia/Kolkata"))
		const query, want = "SELECT date '2024-03-05', timestamptz '2024-03-05 01:02:03Z', 0.1::float8 + 0.2", `[["2024-03-05","2024-03-05T06:32:03+05:30",0.30000000000000004]]`
		a.wantRows(query, want)
		a.as("", map[string]string{"datestyle": "German"}).wantRows(query, want)
		a.own("SET DateStyle = 'SQL, DMY'")
		a.wantRows(query, want)
	})
}

type traced struct{ log []string }

func (r *traced) TraceQueryStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	r.log = append(r.log, data.SQL)
	return ctx
}

func (r *traced) TraceQueryEnd(_ context.Context, _ *pgx.Conn, data pgx.TraceQueryEndData) {
	r.log = append(r.log, data.CommandTag.String())
}

func TestPgxTracerSeesTheCallersStatement(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		var tracer traced
		newAgent(t, openWith(t, d, &tracer)).wantRows("VALUES (7), (8)", "[[7],[8]]")
		if got := strings.Join(tracer.log, "; "); got != "VALUES (7), (8); SELECT 2" {
			t.Errorf("the tracer saw %s", got)
		}
	})
}

func TestReadPassesOverADeadConnectionButIsNeverRunTwice(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE FUNCTION die() RETURNS void LANGUAGE sql AS 'SELECT pg_terminate_backend(pg_backend_pid()); SELECT pg_sleep(60)'")
		var tracer traced
		a := newAgent(t, openWith(t, d, &tracer))
		a.wantRows("SELECT 1", "[[1]]")
		d.Exec(t, "SELECT pg_terminate_backend("+a.own("SELECT pg_backend_pid()")+", 60000)")
		a.wantRows("SELECT 2", "[[2]]")
		a.call("run_query", "SELECT die()", envelope.ConnectionFailed)
		if runs := strings.Count(strings.Join(tracer.log, ""), "die"); runs != 1 {
			t.Errorf("it ran %d times", runs)
		}
	})
}
