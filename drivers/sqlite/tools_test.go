package sqlite_test

import (
	"database/sql"
	"database/sql/driver"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ngrok/sqlmw"
	"modernc.org/libc"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

func TestToolsGiveStoredDates(t *testing.T) {
	t.Parallel()
	const table = "CREATE TABLE t (a DATETIME, b DATE, c TIMESTAMP); INSERT INTO t VALUES ('2024-01-31 00:00:00.000', '2024-03-05T00:00:00Z', 1700000000)"
	const want = `[["2024-01-31 00:00:00.000","2024-03-05T00:00:00Z",1700000000]]`
	behindMiddleware := sql.OpenDB(connector{sqlmw.Driver(new(sqlite.Driver), new(observer))})
	defer behindMiddleware.Close()
	_, err := behindMiddleware.Exec(table)
	must(t, err)
	for name, db := range map[string]*sql.DB{
		"bare":              open(t, "sqlite", ":memory:", table),
		"with settings":     open(t, "sqlite+envelope", ":memory:?_timezone=Asia/Tokyo&_inttotime=1&_texttotime=1", table),
		"behind middleware": behindMiddleware,
	} {
		for _, query := range []string{"SELECT * FROM t", "SELECT max(a), b, c FROM t", "UPDATE t SET c = c RETURNING *"} {
			if e := execute(t, db, query); e.Summary != "1 row" || envelopetest.Rows(e.Data[0]) != want {
				t.Errorf("%s: %s: %+v", name, query, e)
			}
		}
	}
}

func TestToolsSayWhenADateIsNotAsStored(t *testing.T) {
	t.Parallel()
	db := sql.OpenDB(opaque{func() (driver.Conn, error) { return new(sqlite.Driver).Open(":memory:") }})
	defer db.Close()
	_, err := db.Exec("CREATE TABLE t (n, at DATETIME); INSERT INTO t VALUES (1, '2024-01-31 00:00:00.000')")
	must(t, err)
	for query, want := range map[string]string{"SELECT n, +at FROM t": "1 row", "SELECT at FROM t": "1 row. 1 warning: the driver has rewritten dates or booleans, which may be stored in another form. Select +column for the form that a WHERE needs."} {
		if e := execute(t, db, query); e.Summary != want {
			t.Errorf("%s: %s", query, e.Summary)
		}
	}
}

func TestMaxBytesRaisesTheLimitOnAValue(t *testing.T) {
	t.Parallel()
	db := open(t, "sqlite", ":memory:")
	const long = "SELECT length(zeroblob(90000000))"
	if e := callSQL(t, tools.Source{DB: db}, tools.Options{MaxBytes: 90000000}, "run_query", long); !e.Success {
		t.Errorf("MaxBytes did not raise the limit: %s", e.Summary)
	}
	tls := libc.NewTLS()
	defer tls.Close()
	if limit := sqlite3.Xsqlite3_hard_heap_limit64(tls, -1); limit != 0 {
		t.Errorf("the library has limited its host's heap to %d", limit)
	}
}

func TestApplicationsOwnLimitIsNotBlamedOnMaxBytes(t *testing.T) {
	t.Parallel()
	db := open(t, "sqlite", ":memory:")
	conn, err := db.Conn(t.Context())
	must(t, err)
	_, err = sqlite.Limit(conn, sqlite3.SQLITE_LIMIT_LENGTH, 5000)
	must(t, err)
	must(t, conn.Close())
	if e := execute(t, db, "SELECT zeroblob(6000)"); !strings.Contains(e.Summary, "limit of 5000 bytes") || strings.Contains(e.Summary, "MaxBytes") {
		t.Errorf("got %s", e.Summary)
	}
}

func TestErrorThatQuotesAHugeValueIsAbridgedAtOnce(t *testing.T) {
	t.Parallel()
	_, err := open(t, "sqlite", ":memory:").Exec("SELECT json_extract('{}', printf('%.*c', 100000, 'a'))")
	if d, _ := dberror.Diagnose(err); d.Code != envelope.DataError || len(d.Message) > 4096 || !strings.HasSuffix(d.Message, "aaa'") {
		t.Errorf("got %s with %d bytes", d.Code, len(d.Message))
	}
}

// It is not parallel, since it measures the whole process.
func TestToolsDoNotCopyAMessageThatQuotesAHugeValue(t *testing.T) {
	db := open(t, "sqlite", ":memory:")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	e := execute(t, db, "SELECT json_extract('{}', printf('%.*c', 8000000, 'a'))")
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; e.ErrorCode != envelope.DataError || spent > 4<<20 {
		t.Errorf("%s took %d bytes: %s", e.ErrorCode, spent, e.Summary)
	}
}

func TestModuleCannotBeGivenTheRawPages(t *testing.T) {
	t.Parallel()
	e := execute(t, open(t, "sqlite", ":memory:"), "CREATE VIRTUAL TABLE v USING fts5(data, content = 'sqlite_dbpage')")
	if e.Success || !strings.Contains(e.Summary, "raw pages") {
		t.Error(e.Summary)
	}
}

func TestCallLeavesNothingTemporary(t *testing.T) {
	t.Parallel()
	db := open(t, "sqlite", ":memory:", "CREATE TABLE t (n); CREATE TEMP TABLE own (n)")
	for _, statement := range []string{
		"CREATE TEMP TABLE t (n UNIQUE)", `CREATE TABLE 'TEMP'."a""b" AS SELECT 1`, "CREATE TEMPORARY VIEW t AS SELECT 1",
		"CREATE TEMP TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; END", "CREATE TRIGGER g AFTER INSERT ON own BEGIN SELECT 1; END",
		"; CREATE INDEX i ON own (n)", "CREATE VIRTUAL TABLE temp.f USING fts5(n)",
	} {
		if e := execute(t, db, statement); !e.Success || !strings.Contains(e.Summary, "1 warning: the temporary") {
			t.Errorf("%s: %s", statement, e.Summary)
		}
		var left string
		if err := db.QueryRow("SELECT group_concat(name) FROM temp.sqlite_master").Scan(&left); left != "own" {
			t.Errorf("%s has left %s, %v", statement, left, err)
		}
	}
}

func TestWriteToAViewSaysThatRowsHaveChanged(t *testing.T) {
	t.Parallel()
	db := open(t, "sqlite", ":memory:", `CREATE TABLE t (n); CREATE VIEW v AS SELECT n FROM t;
		CREATE TRIGGER g INSTEAD OF INSERT ON v BEGIN INSERT INTO t VALUES (new.n); END`)
	for _, c := range [][2]string{
		{"INSERT INTO t VALUES (8)", "1 row affected"},
		{"INSERT INTO v VALUES (1), (2)", "0 rows affected. 1 warning: triggers have changed 2 rows, which SQLite leaves out of its count."},
		{"DELETE FROM t WHERE n = 0", "0 rows affected"},
	} {
		if e := execute(t, db, c[0]); e.Summary != c[1] {
			t.Errorf("%s: %s", c[0], e.Summary)
		}
	}
}

// stalls has, for each argument of the SQL function stall, the channel that ends it.
var stalls sync.Map

func init() {
	sqlite.MustRegisterDeterministicScalarFunction("stall", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		end, _ := stalls.Load(args[0])
		<-end.(chan struct{})
		return int64(1), nil
	})
}

func TestCallDoesNotWaitForAFunctionThatIgnoresInterrupts(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db := open(t, "sqlite", ":memory:", "CREATE TABLE t (n)")
		end := make(chan struct{})
		stalls.Store("insert", end)
		start := time.Now()
		e := callSQL(t, tools.Source{DB: db}, tools.Options{Timeout: time.Second}, "execute_sql", "INSERT INTO t VALUES (stall('insert'))")
		if e.ErrorCode != envelope.Timeout || !strings.HasSuffix(e.Summary, cursor.Unconfirmed+" It was not committed.") || time.Since(start) != 4*time.Second {
			t.Errorf("after %v: %+v", time.Since(start), e)
		}
		close(end)
		var rows int
		if err := db.QueryRow("SELECT count(*) FROM t").Scan(&rows); err != nil || rows != 0 {
			t.Errorf("once the function has ended, there are %d rows, %v", rows, err)
		}
	})
}

func TestEarlierCallsIDCannotBeReached(t *testing.T) {
	t.Parallel()
	db := open(t, "sqlite", ":memory:", `CREATE TABLE t (id INTEGER PRIMARY KEY, seen); CREATE VIEW latest AS SELECT last_insert_rowid() AS id;
		INSERT INTO t VALUES (77, NULL)`)
	if e := execute(t, db, "SELECT * FROM latest"); e.ErrorCode != envelope.PermissionDenied || !strings.Contains(e.Summary, "lastInsertId") {
		t.Errorf("through a view: %+v", e)
	}
	if e := execute(t, db, "UPDATE t SET seen = (SELECT id FROM latest) RETURNING seen"); !e.Success || envelopetest.Rows(e.Data[0]) != "[[0]]" {
		t.Errorf("through a write: %+v", e)
	}
	var id int
	if err := db.QueryRow("SELECT id FROM latest").Scan(&id); id != 77 {
		t.Errorf("the application is left with the id %d, %v", id, err)
	}
}

func TestUnknownNameTellsNothingOfAHiddenTable(t *testing.T) {
	t.Parallel()
	hiding := tools.Source{DB: open(t, "sqlite", ":memory:", "CREATE TABLE vault (pin)"), Hidden: &tools.Hidden{Tables: []string{"vault"}}}
	for _, query := range []string{`SELECT "pin" FROM vault`, `SELECT "nope" FROM vault`} {
		if e := callSQL(t, hiding, tools.Options{}, "run_query", query); e.ErrorCode != envelope.PermissionDenied {
			t.Errorf("%s: %s", query, e.Summary)
		}
	}
}

func TestViewWithTheApplicationsFunctionIsDescribed(t *testing.T) {
	t.Parallel()
	db := open(t, "sqlite", ":memory:", "CREATE TABLE t (n); CREATE VIEW slugs AS SELECT slugify(n) AS slug FROM t")
	text := callTool(t, tools.Source{DB: db}, tools.Options{}, "get_tables_schema", `{"tables":["slugs","t"]}`)
	for _, want := range []string{`"success":true`, "SELECT slugify(n) AS slug FROM t", "it uses the function slugify, which an application", `["n",`} {
		if !strings.Contains(text, want) {
			t.Errorf("%s is not in %s", want, text)
		}
	}
}

func TestAdviceOnAMissingCollationWorks(t *testing.T) {
	t.Parallel()
	db := open(t, "sqlite", ":memory:", `CREATE TABLE contacts (name TEXT COLLATE NOCASE); CREATE INDEX by_name ON contacts (name); INSERT INTO contacts VALUES ('b'), ('A');
		PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = replace(sql, 'NOCASE', 'LOCALIZED'); PRAGMA writable_schema = RESET`)
	for _, query := range []string{"SELECT name FROM contacts ORDER BY name", "SELECT * FROM contacts WHERE name = 'a'", "SELECT 'a' < 'b' COLLATE LOCALIZED"} {
		if e := execute(t, db, query); !strings.Contains(e.Summary, "LOCALIZED") || !strings.Contains(e.Summary, "COLLATE NOCASE") {
			t.Errorf("%s: %s", query, e.Summary)
		}
	}
	if e := execute(t, db, "SELECT name FROM contacts ORDER BY name COLLATE NOCASE"); !e.Success {
		t.Error(e.Summary)
	}
}
