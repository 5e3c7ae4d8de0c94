package tools_test

import (
	"context"
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/tools"
)

// Package enginetest has the other ways for a call to be stopped.
func TestTimeLimitStopsAQueryBetweenItsRows(t *testing.T) {
	t.Parallel()
	eachDB(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		oneRowAndNeverAnother := "SELECT n FROM (" + d.Numbers(12) + ") AS endless WHERE n % 1000000000000 = 0"
		newAgent(t, tools.Options{Timeout: 100 * time.Millisecond}, writer(db)).want("execute_sql", oneRowAndNeverAnother, envelope.Timeout, "100ms")
		d.AwaitIdle(t)
		newAgent(t, tools.Options{}, reader(db)).wantUntouched()
		mustExec(t, db, "DELETE FROM t")
	})
}

func TestCallersEarlierDeadlineIsNotCalledTheTimeLimit(t *testing.T) {
	t.Parallel()
	a := newAgent(t, tools.Options{}, reader(memory(t)))
	var cancel context.CancelFunc
	a.ctx, cancel = context.WithTimeout(t.Context(), 0)
	defer cancel()
	if e := a.want("run_query", "SELECT 1", envelope.Timeout); strings.Contains(e.Summary, "time limit") {
		t.Errorf("the summary is: %s", e.Summary)
	}
}

func TestInMemoryDatabaseSurvivesATimeout(t *testing.T) {
	t.Parallel()
	db := memory(t)
	newAgent(t, tools.Options{Timeout: 100 * time.Millisecond}, reader(db)).want("run_query",
		"WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c WHERE n = 0", envelope.Timeout)
	newAgent(t, tools.Options{}, reader(db)).wantUntouched()
}

func TestTimeoutOnABusyPoolDoesNotBlameTheQuery(t *testing.T) {
	t.Parallel()
	db := memory(t)
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	newAgent(t, tools.Options{Timeout: time.Millisecond}, reader(db)).want("run_query", "SELECT 1", envelope.Timeout, "waiting for a connection")
}

func TestLimitsBlockAndNeverTruncate(t *testing.T) {
	t.Parallel()
	eachDB(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		byBytes := newAgent(t, tools.Options{}, reader(db))
		wide := "SELECT n, '" + strings.Repeat("x", 100) + "' FROM (" + d.Numbers(12) + ") s"
		byBytes.want("run_query", wide, envelope.ResultTooLarge, "32768 bytes", "LIMIT")
		d.AwaitIdle(t)

		if d.Driver == "mysql" {
			endless := d.Numbers(12)
			if d.Engine == "mariadb" { // which would go on through a join's buffer for seconds after a KILL
				endless = "SELECT seq AS n FROM seq_1_to_1000000000000"
			}
			byBytes.want("run_query", "SELECT repeat('x', 500000), n FROM ("+endless+") s", envelope.ResultTooLarge)
			d.AwaitIdle(t)
		}

		byRows := newAgent(t, tools.Options{MaxRows: 3}, reader(db))
		byRows.want("run_query", d.Numbers(1), envelope.ResultTooLarge, "3 rows", "LIMIT")
		byRows.wantUntouched()

		two := newAgent(t, tools.Options{MaxRows: 2}, reader(db))
		two.want("preview_table", `{"table":"t"}`, "", "2 rows")
		two.want("preview_table", `{"table":"t","limit":3}`, envelope.ResultTooLarge, "Lower limit")

		size := len(byBytes.call("run_query", "SELECT * FROM t"))
		newAgent(t, tools.Options{MaxBytes: size}, reader(db)).want("run_query", "SELECT * FROM t", "")
		newAgent(t, tools.Options{MaxBytes: size - 1}, reader(db)).want("run_query", "SELECT * FROM t", envelope.ResultTooLarge)

		strict := newAgent(t, tools.Options{RequireLimit: true}, writer(db))
		strict.want("run_query", "SELECT * FROM t", envelope.LimitRequired, "LIMIT 100")
		strict.want("execute_sql", "SELECT * FROM (SELECT * FROM t LIMIT 1) s", envelope.LimitRequired)
		strict.want("execute_sql", "UPDATE t SET id = id", "")
		strict.want("preview_table", `{"table":"t"}`, "")
		strict.wantUntouched()
	})
}

func TestLongSQLIsRefusedWithoutAConnection(t *testing.T) {
	t.Parallel()
	db := memory(t)
	a := newAgent(t, tools.Options{}, reader(db))
	fits := "SELECT 1" + strings.Repeat(" ", 1<<20-8)
	a.want("run_query", object("sql", fits), "")
	db.Close()
	for _, input := range []string{object("sql", fits+" "), fits + "x", strings.Repeat(fits, 8)} {
		a.want("run_query", input, envelope.InvalidArgument, `"sql"`, "1 MiB")
	}
	a.want("run_query", "SELECT 1", envelope.ConnectionFailed)
}

func TestErrorThatQuotesAHugeValueIsAbridged(t *testing.T) {
	t.Parallel()
	eachDB(t, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		e := newAgent(t, tools.Options{}, reader(db)).want("run_query", "SELECT repeat('雪', 10000)::int", envelope.DataError, "invalid input syntax", "bytes left out")
		if len(e.Summary) > 4096 {
			t.Errorf("the summary has %d bytes", len(e.Summary))
		}
	}, "postgres")
}

func TestSourceRecoversFromARestart(t *testing.T) {
	t.Parallel()
	dbtest.Private(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, cases.Table...)
		busy := newAgent(t, tools.Options{}, reader(d.Open(t, s.Driver+"+json")))
		idle := newAgent(t, tools.Options{}, reader(d.Open(t, s.Driver+"+json")))
		busy.wantUntouched()
		idle.wantUntouched()
		s.Stop(t)
		busy.want("run_query", "SELECT 1", envelope.ConnectionFailed)
		s.Start(t)
		busy.wantUntouched()
		idle.wantUntouched() // its pool still holds the connection that has died
	}, "postgres", "mariadb")
}
