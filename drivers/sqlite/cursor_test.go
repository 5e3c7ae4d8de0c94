package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ngrok/sqlmw"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
	"pgregory.net/rapid"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// open returns a pool of one connection.
func open(t testing.TB, driverName, dsn string, setup ...string) *sql.DB {
	t.Helper()
	db, err := sql.Open(driverName, dsn)
	must(t, err)
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	for _, statement := range setup {
		_, err := db.Exec(statement)
		must(t, err)
	}
	return db
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// observer is middleware that counts what passes through it.
type observer struct {
	sqlmw.NullInterceptor
	queries []string
	rows    int
}

func (o *observer) ConnQueryContext(ctx context.Context, c driver.QueryerContext, query string, args []driver.NamedValue) (context.Context, driver.Rows, error) {
	o.queries = append(o.queries, query)
	rows, err := c.QueryContext(ctx, query, args)
	return ctx, rows, err
}

func (o *observer) RowsNext(_ context.Context, rows driver.Rows, dest []driver.Value) error {
	o.rows++
	return rows.Next(dest)
}

func TestPrivateFields(t *testing.T) {
	conn, err := new(sqlite.Driver).Open(":memory:?_timezone=UTC")
	must(t, err)
	defer conn.Close()
	if zone, ok := zoneOf(conn); !ok || zone != time.UTC {
		t.Errorf("modernc's fields loc, intToTime and textToTime give %v, %v", zone, ok)
	}
	c, err := sqliteEngine{}.Open(t.Context(), cursor.Statement{Conn: cursor.Conn{Top: conn, Driver: conn}, SQL: "SELECT 1"}, nil)
	must(t, err)
	defer c.Close()
	if _, ok := c.(*stepper); !ok {
		t.Errorf("modernc's fields db, tls and pstmt no longer lead to a statement on its first row: got a %T", c)
	}
	if (sqliteEngine{}).RowsCanceler(conn, nil).Send == nil {
		t.Error("modernc's connection can no longer be interrupted")
	}
}

// dateText draws the forms that modernc parses, and near misses.
var dateText = rapid.Custom(func(t *rapid.T) string {
	var text string
	for i, usual := range [][]string{
		{"2024", "2023", "0000", "9999", "1900"}, {"-"}, {"01", "02", "03", "10", "12"}, {"-"}, {"01", "28", "29", "30", "31"},
		{" ", " ", " ", "T"}, {"00:00:00", "02:30:00", "23:59:59", "01:02"}, {"", "", ".000", ".5", ".123456789", ".1234567891", ",5"},
		{"", "Z", "+00:00", "-00:00", "+02:00", "-09:30", "+24:00", "+02:00Z", " +0000 UTC", " +0100 UTC", " +0100 CET", " +0200 CEST m=+0.1",
			" +0000 GMT", " +0100 GMTT", " +0100 UTCT", " +0800 WITA", " +0300 +03", " +0530 +0530", " -0500 EST ", " +0100 ABCD"},
	} {
		switch rapid.IntRange(0, 39).Draw(t, "slip") {
		case 20:
			text += rapid.SampledFrom([]string{"", " ", "00", "13", "32", "24:00:00", "00:60:00", "00:00:60", "1:02:03", ".", "x", "m=", "+0200"}).Draw(t, "odd")
		case 21, 22, 23:
			if i == 5 {
				return text
			}
			fallthrough
		default:
			text += rapid.SampledFrom(usual).Draw(t, "part")
		}
	}
	return text
})

var anyCell = rapid.OneOf(
	dateText.AsAny(), dateText.AsAny(), dateText.AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), rapid.String().AsAny(),
	rapid.SliceOf(rapid.Byte()).AsAny(), rapid.SampledFrom([]any{nil, "", "a\x00b", "\xff", true, time.Unix(1700000000, 5)}),
)

// The bare driver is read through database/sql, and the wrapped one by the stepper.
func TestStepperGivesWhatTheDriverDoes(t *testing.T) {
	t.Parallel()
	described := &rowjson.Rules{Encoder: func(c rowjson.Column) (encode.Func, envelope.Type) {
		if c.Name == "a" || c.Name == "c" {
			return nil, ""
		}
		return func(dst []byte, v driver.Value) []byte { return encode.Value(dst, fmt.Sprintf("%T %#[1]v %[1]v", v)) }, ""
	}}
	for _, settings := range []string{"", "_timezone=UTC", "_timezone=Europe/Berlin", "_inttotime=1", "_texttotime=1", "_pragma=encoding('UTF-16')"} {
		t.Run(settings, func(t *testing.T) {
			const table = "CREATE TABLE t (a DATE, b datetime, c TIMESTAMP, d DATETIME(3), e TEXT, f REAL, g)"
			pools := []*sql.DB{open(t, "sqlite", ":memory:?"+settings, table), open(t, "sqlite+json", ":memory:?"+settings, table)}
			cells := rapid.SliceOfN(anyCell, 10, 10)
			for seed := range 30 {
				values := cells.Example(seed)
				s, err := rowjson.New([]rowjson.Options{{Types: true}, {RowFormat: envelope.Records}, {Rules: described}}[seed%3])
				must(t, err)
				var got [2]strings.Builder
				for i, db := range pools {
					_, err := db.Exec("DELETE FROM t; WITH v(x) AS (VALUES (?), (?), (?), (?), (?), (?), (?), (?), (?), (?)) "+
						"INSERT INTO t SELECT x, x, x, x, x, x, x FROM v", values...)
					must(t, err)
					must(t, s.Query(t.Context(), &got[i], db, "SELECT *, zeroblob(2), ?, :n FROM t", values[0], sql.Named("n", values[1])))
				}
				if got[0].String() != got[1].String() {
					t.Fatalf("%q\nthe driver:  %sthe stepper: %s", values, &got[0], &got[1])
				}
			}
		})
	}
}

func TestUsualDatesAreParsedAsAnyOther(t *testing.T) {
	t.Parallel()
	berlin, err := time.LoadLocation("Europe/Berlin")
	must(t, err)
	usual := 0
	for seed := range 100 {
		for _, text := range rapid.SliceOfN(dateText, 50, 50).Example(seed) {
			for _, p := range []dateParser{{}, {zone: berlin}} {
				got, ok := p.parse([]byte(text))
				want, wantOK := p.parseAny(text)
				if ok != wantOK || string(appendTime(nil, got, true)) != string(appendTime(nil, want, true)) || !got.Equal(want) {
					t.Fatalf("%q in %v: got %v, %v, want %v, %v", text, p.zone, got, ok, want, wantOK)
				}
				if ok {
					usual++
				}
			}
		}
	}
	if usual < 1000 {
		t.Errorf("only %d of the texts were dates", usual)
	}
}

func TestStepperRunsStatementsAsTheDriverDoes(t *testing.T) {
	t.Parallel()
	const table = "CREATE TABLE t (n INTEGER PRIMARY KEY, at DATE); INSERT INTO t VALUES (1, '2024-03-05'), (2, NULL)"
	bare, wrapped := open(t, "sqlite", ":memory:", table), open(t, "sqlite+json", ":memory:", table)
	for _, query := range []string{
		"SELECT * FROM t WHERE n = 3",
		"SELECT json(iif(n = 1, '1', '{')) FROM t",
		"SELECT ?",
		"-- nothing",
		"INSERT INTO t VALUES (3, '2024-03-06'); SELECT * FROM t",
		"SELECT * FROM t; DELETE FROM t WHERE n = 3 RETURNING *",
		"SELECT * FROM t;  ",
		"UPDATE t SET n = n + 10 RETURNING *",
		"PRAGMA table_info(t)",
		"EXPLAIN QUERY PLAN SELECT * FROM t",
	} {
		if want, got := envelopetest.Query(t, bare, query), envelopetest.Query(t, wrapped, query); got != want {
			t.Errorf("%s\n got %swant %s", query, got, want)
		}
	}
	err := rowjson.Query(t.Context(), io.Discard, wrapped, "SELECT json(iif(n = 11, '1', '{')) FROM t")
	if own, ok := errors.AsType[*sqlite.Error](err); !ok || own.Code() != sqlite3.SQLITE_ERROR {
		t.Errorf("a failure on the second row gave %#v", err)
	}

	tx, err := wrapped.Begin()
	must(t, err)
	limited, err := rowjson.New(rowjson.Options{MaxRows: 1})
	must(t, err)
	_, err = tx.Exec("INSERT INTO t VALUES (20, NULL)")
	must(t, err)
	if err := limited.Query(t.Context(), io.Discard, tx, "SELECT * FROM t"); err == nil {
		t.Error("three rows passed a limit of one")
	}
	must(t, tx.Commit())
	if got := envelopetest.Query(t, wrapped, "SELECT max(n) FROM t"); !strings.Contains(got, "[[20]]") {
		t.Errorf("the transaction did not outlive its limit: %s", got)
	}
}

func TestMiddlewareSeesEveryStatementAndRow(t *testing.T) {
	t.Parallel()
	seen := new(observer)
	db := sql.OpenDB(connector{rowjson.Wrap(sqlmw.Driver(new(sqlite.Driver), seen))})
	defer db.Close()
	got := envelopetest.Query(t, db, "VALUES (1), (2)")
	if !strings.Contains(got, "[[1],[2]]") || len(seen.queries) != 1 || seen.rows != 3 {
		t.Errorf("the middleware saw %q and %d calls of Next: %s", seen.queries, seen.rows, got)
	}
}

type connector struct{ driver driver.Driver }

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.driver.Open(":memory:") }
func (c connector) Driver() driver.Driver                        { return c.driver }

func TestDeadlineEndsAWaitForALock(t *testing.T) {
	t.Parallel()
	dsn := filepath.Join(t.TempDir(), "a.db") + "?_pragma=busy_timeout(600000)&_pragma=synchronous(off)"
	holder, db := open(t, "sqlite", dsn, "CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)"), open(t, "sqlite+json", dsn)
	for _, c := range []struct{ lock, query string }{
		{"BEGIN EXCLUSIVE", "SELECT * FROM t"},
		{"BEGIN; SELECT * FROM t", "DELETE FROM t RETURNING n"}, // it waits in its last step
	} {
		must(t, db.Ping())
		_, err := holder.Exec(c.lock)
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		var out strings.Builder
		_ = rowjson.Query(ctx, &out, db, c.query)
		cancel()
		envelopetest.Want(t, out.String(), envelope.Timeout)
		_, err = holder.Exec("ROLLBACK")
		must(t, err)
	}
	if got := envelopetest.Query(t, db, "SELECT count(*) FROM t"); !strings.Contains(got, "[[2]]") {
		t.Errorf("the delete was not undone: %s", got)
	}
}

func TestQueryCountsOnlyASingleWrite(t *testing.T) {
	t.Parallel()
	db := open(t, "sqlite+json", ":memory:", "CREATE TABLE t (n)")
	for _, c := range [][2]string{
		{"INSERT INTO t VALUES (1), (2);", `"2 rows affected","data":[{"columns":[],"rows":[],"rowsAffected":2,"lastInsertId":2}]`},
		{"WITH one AS (SELECT 1) UPDATE t SET n = 3", `"2 rows affected","data":[{"columns":[],"rows":[],"rowsAffected":2}]`},
		{"CREATE INDEX i ON t (n)", `"done","data":[{"columns":[],"rows":[]}]`},
		{"UPDATE t SET n = 4; DELETE FROM t WHERE false", `"done","data":[{"columns":[],"rows":[]}]`},
	} {
		if got := envelopetest.Query(t, db, c[0]); !strings.Contains(got, c[1]) {
			t.Errorf("%s: %s", c[0], got)
		}
	}
}

func TestStepperAllocatesNothingForARow(t *testing.T) {
	db := open(t, "sqlite+json", ":memory:", `CREATE TABLE t (a INT, b REAL, c TEXT, d BLOB, e DATE, f DATETIME, g DATETIME, h TIMESTAMP, i DATE);
		WITH RECURSIVE n(i) AS (VALUES (1000) UNION ALL SELECT i + 1 FROM n LIMIT 1000)
		INSERT INTO t SELECT i, i / 7.0, 'é' || i, x'ff', '2024-03-31', '2024-03-05 01:02:03.5', '2024-03-05T01:02:03+05:30',
			'2024-03-05 01:02:03.000000001 +0100 CET m=+0.1', '' FROM n`)
	allocations := testing.AllocsPerRun(3, func() { must(t, rowjson.Query(t.Context(), io.Discard, db, "SELECT * FROM t")) })
	if allocations > 200 {
		t.Errorf("1,000 rows took %v allocations", allocations)
	}
}
