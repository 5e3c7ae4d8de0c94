package tools_test

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/tools"
)

func TestWriteGivesItsCountOrItsRows(t *testing.T) {
	t.Parallel()
	eachDB(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		a := newAgent(t, tools.Options{}, writer(db))
		const want = `{"success":true,"tool":"execute_sql","summary":"2 rows affected","data":[{"columns":[],"rows":[],"rowsAffected":2}],"errorCode":null}`
		if got := a.call("execute_sql", "UPDATE t SET name = 'z' WHERE id > 1;"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		a.wantRows("preview_table", `{"table":"t","limit":1}`, `[[1,"a"]]`)
		a.want("execute_sql", "ALTER TABLE t ADD n int", "", "0 rows affected")
		a.want("execute_sql", "DELETE FROM t WHERE id > 1", "", "2 rows affected")
		a.wantRows("preview_table", `{"table":"t","limit":1}`, `[[1,"a",null]]`)
		if d.Engine != "mysql" {
			a.wantRows("execute_sql", "INSERT INTO t (id) VALUES (4) RETURNING id", "[[4]]")
			a.wantRows("run_query", "SELECT count(*) FROM t", "[[2]]")
		}
	})
}

func TestRoutineWithSemicolonsIsOneStatement(t *testing.T) {
	t.Parallel()
	mysql := []string{
		"CREATE PROCEDURE p() BEGIN IF 1 THEN SELECT CASE 1 WHEN 1 THEN 2 END; END IF; SET @a := 1; END",
		"CREATE TRIGGER g BEFORE UPDATE ON span FOR EACH ROW IF NEW.begin THEN SET NEW.begin = 1; END IF",
	}
	routines := map[string][]string{"mariadb": mysql, "mysql": mysql, "postgres": {
		"CREATE FUNCTION f() RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT 1; SELECT CASE 1 WHEN 1 THEN 2 END; END",
		"CREATE TRIGGER g AFTER UPDATE OF begin ON span FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()",
		"CREATE RULE r AS ON DELETE TO span DO ALSO (SELECT 1; SELECT 2)",
	}, "sqlite": {
		"CREATE TRIGGER g AFTER UPDATE OF begin ON span BEGIN SELECT 1 AS end; SELECT CASE 1 WHEN 1 THEN 2 END; END",
	}}
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, append([]string{"CREATE TABLE span (begin int)"}, cases.Table...)...)
		a := newAgent(t, tools.Options{}, writer(d.Open(t, s.Driver, permissive[s.Driver]...)))
		refusal := envelope.InvalidArgument
		if s.Driver == "mysql" {
			refusal = envelope.SyntaxError // there only the server knows where a routine ends
		}
		for _, routine := range routines[d.Engine] {
			a.want("execute_sql", routine+"; COMMIT; DELETE FROM t", refusal)
			a.want("execute_sql", routine+";", "")
		}
		a.wantUntouched()
	})
}

func TestFailedWriteIsRolledBack(t *testing.T) {
	t.Parallel()
	eachDB(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		a := newAgent(t, tools.Options{MaxRows: 3}, writer(db))
		a.want("execute_sql", "INSERT INTO t VALUES (4, 'd'), (1, 'z')", envelope.ConstraintViolation, "It was rolled back.")
		a.want("execute_sql", "DELETE FROM t; DELETE FROM t", envelope.InvalidArgument)
		a.want("execute_sql", "COMMIT", envelope.InvalidArgument, "COMMIT is not allowed")
		a.want("execute_sql", "SET autocommit = 0", envelope.InvalidArgument, "SET is not allowed")
		newAgent(t, tools.Options{MaxBytes: 100}, writer(db)).want("execute_sql", "DELETE FROM t", envelope.ResultTooLarge, "It was rolled back.")
		if d.Engine != "mysql" {
			a.want("execute_sql", "INSERT INTO t (id) VALUES (4), (5), (6), (7) RETURNING id", envelope.ResultTooLarge, "3 rows", "It was rolled back.")
		}
		a.wantUntouched()
	})
}

func TestWritableSourceStillKeepsToItsDatabase(t *testing.T) {
	t.Parallel()
	mysql := []string{"SELECT 1 INTO OUTFILE 'absent/f'", "LOAD DATA INFILE 'absent' INTO TABLE t", "SELECT get_lock('l', 0)", "SELECT 1 INTO @n"}
	refused := map[string][]string{"mariadb": mysql, "mysql": mysql,
		"postgres": {"COPY t TO 'absent/f'", "SELECT set_config('work_mem', '77kB', false)", "ALTER SYSTEM RESET work_mem"},
		"sqlite":   {"ATTACH ':memory:' AS o", "PRAGMA foreign_keys = OFF", "VACUUM INTO 'absent/f'"},
	}
	eachDB(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		for _, statement := range refused[d.Engine] {
			newAgent(t, tools.Options{}, writer(db)).want("execute_sql", statement, envelope.PermissionDenied, "even where writes are")
		}
	})
}

func TestCommitThatFailsIsTheVerdict(t *testing.T) {
	t.Parallel()
	eachDB(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		if d.Engine == "sqlite" {
			mustExec(t, db, "PRAGMA foreign_keys = ON")
		}
		mustExec(t, db, "CREATE TABLE child (id int REFERENCES t DEFERRABLE INITIALLY DEFERRED)")
		a := newAgent(t, tools.Options{}, writer(db))
		a.want("execute_sql", "INSERT INTO child VALUES (9) RETURNING id", envelope.ConstraintViolation, "It was rolled back.")
		a.wantRows("run_query", "SELECT * FROM child", "[]")
	}, "postgres", "sqlite")
}

func TestConnectionLostInCommitIsUnknownAndNotRetried(t *testing.T) {
	t.Parallel()
	eachDB(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		mustExec(t, db, "CREATE SEQUENCE attempts")
		front, proxy := d.ThroughProxy(t)
		held, _ := proxy.Hold("COMMIT")
		go func() {
			<-held
			proxy.Close()
		}()
		cutOff := newAgent(t, tools.Options{}, writer(front.Open(t, d.Driver)))
		cutOff.want("execute_sql", "INSERT INTO t VALUES (10 + nextval('attempts'))", envelope.ConnectionFailed, "unknown whether the write took effect")
		a := newAgent(t, tools.Options{}, reader(db))
		a.wantRows("run_query", "SELECT last_value FROM attempts", "[[1]]")
	}, "postgres")
}

func TestSummarySaysWhatMySQLCannotRollBack(t *testing.T) {
	t.Parallel()
	eachDB(t, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		mustExec(t, db, "CREATE TABLE m (id int PRIMARY KEY) ENGINE MyISAM")
		a := newAgent(t, tools.Options{}, writer(db))
		for statement, caveat := range map[string]string{"INSERT INTO m VALUES (1), (1)": "could not be rolled back", "DROP TABLE t, absent": "cannot roll back DDL"} {
			if text := a.call("execute_sql", statement); !strings.Contains(text, caveat) || strings.Contains(text, "was rolled back") {
				t.Errorf("%s: %s", statement, text)
			}
		}
	}, "mariadb", "mysql")
}
