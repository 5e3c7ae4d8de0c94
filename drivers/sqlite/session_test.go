package sqlite

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ngrok/sqlmw"
	"modernc.org/libc"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

// callSQL runs query through one of the two tools that take SQL.
func callSQL(t *testing.T, source tools.Source, o tools.Options, tool, query string) envelope.Envelope {
	t.Helper()
	input, err := json.Marshal(map[string]string{"sql": query})
	must(t, err)
	return envelopetest.Decode(t, callTool(t, source, o, tool, string(input)))
}

func callTool(t *testing.T, source tools.Source, o tools.Options, tool, input string) string {
	t.Helper()
	source.Name, source.Engine, source.AllowWrites = "shop", "sqlite", true
	all, err := tools.New([]tools.Source{source}, o)
	must(t, err)
	text, err := all[slices.IndexFunc(all, func(t *tools.Tool) bool { return t.Name() == tool })].Call(t.Context(), input)
	must(t, err)
	return text
}

func execute(t *testing.T, db *sql.DB, query string) envelope.Envelope {
	t.Helper()
	return callSQL(t, tools.Source{DB: db}, tools.Options{}, "execute_sql", query)
}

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
	for query, want := range map[string]string{"SELECT n, +at FROM t": "1 row", "SELECT at FROM t": "1 row. 1 warning: " + notAsStored} {
		if e := execute(t, db, query); e.Summary != want {
			t.Errorf("%s: %s", query, e.Summary)
		}
	}
}

func TestQuotedNameReadAsTextIsReported(t *testing.T) {
	t.Parallel()
	db := open(t, "sqlite+json", ":memory:", "CREATE TABLE item (price, city, \"a`\"\"b\", secret); INSERT INTO item VALUES (5, 'Bonn', 1, 2)")
	const asText = ` is no column, so SQLite read it as text. Write text in single quotes.`
	const pirce = `"pirce"` + asText + ` Did you mean "price"?`
	for _, c := range [][2]string{
		{`SELECT sum("pirce") FROM item`, `1 row. 1 warning: ` + pirce},
		{`SELECT "price" FROM "item" WHERE city = "Bonn"`, `1 row. 1 warning: "Bonn"` + asText},
		{`SELECT "pirce", "pirce", "it""s" FROM item`, `1 row. 2 warnings: ` + pirce + ` "it""s"` + asText},
		{"SELECT \"PRICE\" AS \"p\", \"a`\"\"b\", \"i\".\"city\", '\"x\"' FROM item \"i\" ORDER BY \"p\" -- \"y\"", "1 row"},
		{`EXPLAIN QUERY PLAN SELECT "pirce" FROM item`, `1 row. 1 warning: ` + pirce},
		{`PRAGMA table_info("item")`, "4 rows"},
		{`UPDATE item SET price = 6 WHERE "pirce" = 5`, `0 rows affected. 1 warning: ` + pirce},
		{`CREATE TABLE copy AS SELECT "pirce" FROM item`, `0 rows affected. 1 warning: ` + pirce},
		{`INSERT INTO "copy" VALUES ("")`, `1 row affected. 1 warning: ""` + asText},
		{`SELECT * FROM copy`, "2 rows"},
	} {
		if e := execute(t, db, c[0]); e.Summary != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], e.Summary, c[1])
		}
	}
	hiding := tools.Source{DB: db, Hidden: &tools.Hidden{Columns: []string{"item.secret"}}}
	if e := callSQL(t, hiding, tools.Options{}, "run_query", `SELECT "secrets" FROM item`); e.Summary != `1 row. 1 warning: "secrets"`+asText {
		t.Errorf("near a hidden column: %s", e.Summary)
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
	if d, _ := diagnose(err); d.Code != envelope.DataError || len(d.Message) > 4096 || !strings.HasSuffix(d.Message, "aaa'") {
		t.Errorf("got %s with %d bytes", d.Code, len(d.Message))
	}
}

// It is not parallel, since it measures the whole process.
func TestToolsDoNotCopyAMessageThatQuotesAHugeValue(t *testing.T) {
	db := open(t, "sqlite", ":memory:")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	e := execute(t, db, "SELECT json_extract('{}', printf('%.*c', 20000000, 'a'))")
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; e.ErrorCode != envelope.DataError || spent > 10<<20 {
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
		"CREATE INDEX i ON own (n)", "CREATE VIRTUAL TABLE temp.f USING fts5(n)",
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

func TestPlaceholdersThatSQLiteNumbersApartAreRefused(t *testing.T) {
	if positions, err := (sqliteEngine{}).Placeholders(slices.Collect(syntax.Tokens("SELECT $2, ?1"))); err == nil {
		t.Errorf("got %v, though both are SQLite's first parameter", positions)
	}
}

// This test changes what all connections share, so it is not parallel.
func TestMissingPrivateFieldIsReported(t *testing.T) {
	db := open(t, "sqlite+json", ":memory:", "CREATE TABLE t (at DATETIME); INSERT INTO t VALUES ('2024-01-31 00:00:00'), (NULL)")
	rename := func(name string) {
		connDB.name = name
		connDB.found.Store(nil)
	}
	defer rename(connDB.name)
	rename("renamed")

	if e := execute(t, db, "SELECT at FROM t"); !strings.Contains(e.Summary, notLimited) || !strings.Contains(e.Summary, notAsStored) {
		t.Errorf("the tool said: %s", e.Summary)
	}
	limited, err := rowjson.New(rowjson.Options{MaxRows: 1})
	must(t, err)
	var out strings.Builder
	err = limited.Query(t.Context(), &out, db, "SELECT at FROM t")
	if !strings.Contains(out.String(), `[["2024-01-31T00:00:00"]]`) || !strings.Contains(out.String(), cursor.Unconfirmed) {
		t.Errorf("Query gave %v: %s", err, &out)
	}
}
