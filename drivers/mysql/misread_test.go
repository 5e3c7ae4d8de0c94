package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/ngrok/sqlmw"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/private"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/rowhttp"
	"github.com/rowjson/rowjson/tools"
)

func createHouses(t *testing.T, d *dbtest.Database) {
	d.Exec(t, "CREATE TABLE c (id int PRIMARY KEY, owner int, house varchar(9), day date, at datetime, size float, KEY (owner), KEY (day))",
		"INSERT INTO c VALUES (1, 1, 'abc', '2024-01-01', '2024-01-01 10:00', 1234567), (2, 0, '0', '2024-01-02', NULL, 1), (3, 2, '12b', NULL, NULL, NULL)",
		"CREATE VIEW numbers AS SELECT CAST(house AS UNSIGNED) AS n FROM c",
		"CREATE VIEW parsed AS SELECT id, DATE(house) AS house, house + 0 AS n FROM c", "CREATE VIEW nested AS SELECT * FROM parsed",
		"CREATE VIEW mistaken AS SELECT house + 0 AS n FROM c WHERE house = 0", "CREATE VIEW years AS SELECT house, day, year(day) AS y FROM c")
}

// A reading has the rows that are right, or else the code of its failure.
type reading struct {
	sql  string
	args []any
	want string
}

const misread = string(envelope.DataError)

var readings = []reading{
	{"SELECT size FROM c WHERE id = 1", nil, "[[1234567]]"},
	{"SELECT id FROM c WHERE house = 0", nil, misread},
	{"SELECT 1", nil, "[[1]]"}, // after which MariaDB still lists the warnings of the one above
	{"SELECT 1 = '1x'", nil, misread},
	{"SELECT id FROM c WHERE id = '1abc'", nil, misread},
	{"SELECT id FROM c WHERE id = ?", []any{"1abc"}, misread},
	{"SELECT id FROM c WHERE id = ?", []any{"1"}, "[[1]]"},
	{"SELECT id FROM c WHERE owner = ?", []any{"1abc"}, misread},
	{"SELECT id FROM c WHERE c.owner IN ('1,2')", nil, misread},
	{"SELECT id FROM c WHERE 'true' = c.owner", nil, misread},
	{"SELECT id FROM c WHERE house = ? AND id > ?", []any{"12b", 0}, "[[3]]"},
	{"SELECT id FROM c WHERE day = '2024-01-01x'", nil, misread},
	{"SELECT id FROM c WHERE day = '2024-01-01x' AND id = ?", []any{1}, misread},
	{"SELECT id FROM c WHERE day = ?", []any{"2024-01-01x"}, misread},
	{"SELECT id FROM c WHERE at BETWEEN ? AND ?", []any{"2024-01-01", "2024-01-01 10:00:00 PST"}, misread},
	{"SELECT id FROM c WHERE house = ?", []any{"2024-01-01x"}, "[]"},
	{"SELECT id FROM c WHERE at = '2024-01-01T10:00:00Z'", nil, "[[1]]"},
	{"SELECT id FROM c WHERE at = ?", []any{"2024-01-01T10:00:00.000Z"}, "[[1]]"},
	{"SELECT sum(house) FROM c", nil, misread},
	{"SELECT sum(house) * 1.0 FROM c", nil, misread},
	{"SELECT 'No. ' + house FROM c", nil, misread},
	{"SELECT CAST(1000 AS decimal(2,1))", nil, misread},
	{"SELECT CAST('99999999999999999999999' AS signed)", nil, misread},
	{"SELECT sec_to_time(99999999)", nil, misread},
	{"SELECT length(repeat('x', 1e9))", nil, string(envelope.ResultTooLarge)},

	{"SELECT CAST(house AS UNSIGNED) FROM c ORDER BY id", nil, "[[0],[0],[12]]"},
	{"SELECT CONVERT(house, decimal(3,1)), CAST(house AS char(1)) FROM c WHERE id = 3", nil, `[["12.0","1"]]`},
	{"SELECT house + 0 FROM c WHERE id = 3", nil, "[[12]]"},
	{"SELECT id FROM c WHERE house * 1 > 5", nil, "[[3]]"},
	{"SELECT CAST(house AS signed) FROM c WHERE house = ?", []any{"12b"}, "[[12]]"},
	{"SELECT CAST('7 days' AS signed), DATE(house), STR_TO_DATE('2024-01-01 x', '%Y-%m-%d') FROM c WHERE id = 1", nil, `[[7,null,"2024-01-01"]]`},
	{"SELECT max(n) FROM numbers", nil, "[[12]]"},
	{"SELECT house FROM parsed WHERE id = 1", nil, "[[null]]"},
	{"SELECT count(house), max(n) FROM nested", nil, "[[0,12]]"},
	{"SELECT 1 / 0, from_unixtime(1e15)", nil, "[[null,null]]"},

	// A conversion that was asked for excuses no other.
	{"SELECT house + 0 FROM c WHERE house = 0", nil, misread},
	{"SELECT CAST(house AS signed) FROM c WHERE house = 0", nil, misread},
	{"SELECT CAST(house AS signed) FROM c WHERE id = ?", []any{"1abc"}, misread},
	{"SELECT id FROM c WHERE DATE(at) = '2024-01-01x'", nil, misread},
	{"SELECT n FROM parsed WHERE id = ?", []any{"1abc"}, misread},
	{"SELECT n FROM mistaken", nil, misread},
	{"SELECT y FROM years WHERE house < day", nil, misread},
}

func (r reading) check(t *testing.T, path, document string) {
	t.Helper()
	e := envelopetest.Decode(t, document)
	got := string(e.ErrorCode)
	if e.Success {
		got = envelopetest.Rows(e.Data[0])
	}
	if got != r.want {
		t.Errorf("%s: %s %q:\n got %s (%s)\nwant %s", path, r.sql, r.args, got, e.Summary, r.want)
	}
}

func checkReadings(t *testing.T, path string, q rowjson.Querier) {
	t.Helper()
	for _, r := range readings {
		r.check(t, path, envelopetest.Query(t, q, r.sql, r.args...))
	}
}

const utc = "time_zone=%27%2B00:00%27"

func TestWhatTheServerMisreadsFailsTheCall(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		createHouses(t, d)
		for _, setting := range []string{"parseTime=false", "compress=true", "interpolateParams=true"} {
			checkReadings(t, setting, applicationPool(t, d, utc, setting))
		}
		bare := d.Open(t, "mysql", utc)
		checkReadings(t, "bare", bare)
		tx, err := bare.Begin()
		check(t, err)
		checkReadings(t, "bare transaction", tx)
		check(t, tx.Rollback())

		for name, layered := range map[string]driver.Driver{
			"middleware above": sqlmw.Driver(applicationPool(t, d).Driver(), sqlmw.NullInterceptor{}),
			"middleware below": rowjson.Wrap(sqlmw.Driver(bare.Driver(), sqlmw.NullInterceptor{})),
		} {
			connector, err := layered.(driver.DriverContext).OpenConnector(d.DSN + "?" + utc)
			check(t, err)
			db := sql.OpenDB(connector)
			checkReadings(t, name, db)
			check(t, db.Close())
		}

		db := applicationPool(t, d, utc)
		for _, r := range append(slices.Clip(readings), reading{"SELECT @@warning_count >= 0", nil, "[[1]]"}) { // a capture takes the rows, so the engine checks them from outside
			var inner strings.Builder
			_ = rowjson.Capture(t.Context(), io.Discard, func(ctx context.Context) error { return rowjson.Query(ctx, &inner, db, r.sql, r.args...) })
			r.check(t, "in a capture", inner.String())
		}

		call := toolsOn(t, commandPool(t, d, utc), tools.Options{})
		for _, r := range readings {
			if r.args == nil {
				r.check(t, "run_query", call("run_query", r.sql))
			}
		}
		east := applicationPool(t, d, "time_zone=%27%2B02:00%27")
		for _, r := range []reading{
			{"SELECT id FROM c WHERE at = '2024-01-01T10:00:00Z'", nil, misread},
			{"SELECT id FROM c WHERE at = ?", []any{"2024-01-01T10:00:00Z"}, misread},
		} {
			r.check(t, "east of UTC", envelopetest.Query(t, east, r.sql, r.args...))
		}
	})
}

// It changes the whole process, so it is not parallel.
func TestUntestedDriverVersionGivesTheSameResults(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		createHouses(t, d)
		front, proxy := d.ThroughProxy(t)
		db := applicationPool(t, front, utc)
		long := d.Numbers(3) + " ORDER BY 1"
		want := envelopetest.Query(t, db, long)

		defer private.MySQL.AssumeUntested()()
		checkReadings(t, "untested", db)
		before := proxy.RoundTrips()
		if got := envelopetest.Query(t, db, long); got != want {
			t.Errorf("got %.200s\nwant %.200s", got, want)
		}
		if got := proxy.RoundTrips() - before; got != 3 {
			t.Errorf("%d round trips, and not a prepare, a run and a count of warnings: the buffer may have been read", got)
		}
	}, "mariadb", "mysql")
}

func execute(t *testing.T, e rowjson.Execer, query string, args ...any) string {
	var out strings.Builder
	_ = rowjson.Exec(t.Context(), &out, e, query, args...) // the envelope says the same
	return out.String()
}

func TestMisreadWriteIsUndoneOrSaysThatItStays(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		createHouses(t, d)
		const lax, remove = "sql_mode=%27%27", "DELETE FROM c WHERE house = 0" // in strict mode MySQL refuses by itself
		db, command := applicationPool(t, d, lax), commandPool(t, d, lax)
		for _, document := range []string{
			execute(t, command, remove), envelopetest.Query(t, command, remove), toolsOn(t, db, tools.Options{})("execute_sql", remove),
		} {
			if summary := envelopetest.Want(t, document, envelope.DataError).Summary; !strings.Contains(summary, "It was rolled back.") {
				t.Error(summary)
			}
		}
		envelopetest.Want(t, execute(t, db, "DELETE FROM c WHERE day = ?", "2024-01-01x"), envelope.DataError)
		succeeded(t, execute(t, command, "UPDATE c SET size = 5 WHERE id = 3"))
		wantRows(t, envelopetest.Query(t, db, "SELECT count(size) FROM c"), "[[3]]")

		succeeded(t, execute(t, db, "INSERT IGNORE INTO c (id, house) VALUES (4, 'much too long')"))
		for _, document := range []string{
			execute(t, db, "INSERT INTO c (id, house) VALUES (?, ?)", 5, "much too long"), execute(t, db, remove), execute(t, d.Open(t, "mysql", lax), remove),
		} {
			if summary := envelopetest.Want(t, document, envelope.DataError).Summary; !strings.Contains(summary, "was not undone") {
				t.Error(summary)
			}
		}
	})
}

func TestLongTextIsWholeForTheToolsAndFailsElsewhere(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE l (id int, body text COLLATE utf8mb4_general_ci)",
			"INSERT INTO l VALUES (1, concat(repeat('x', 5000), 'b')), (2, concat(repeat('x', 5000), 'a')), (3, concat(repeat('x', 5000), 'c'))")
		const short, joined, sorted = "group_concat_max_len=1024", "SELECT length(group_concat(body)) FROM l", "SELECT id FROM l ORDER BY body"
		db, command := applicationPool(t, d, short), commandPool(t, d, short)
		call := toolsOn(t, db, tools.Options{})
		wantRows(t, call("run_query", joined), "[[15005]]")
		wantRows(t, call("run_query", sorted), "[[2],[1],[3]]")
		manyKeys := sorted
		for i := range 29 {
			manyKeys += fmt.Sprintf(", concat(body, '%d')", i)
		}
		wantRows(t, call("run_query", manyKeys), "[[2],[1],[3]]")
		wantRows(t, envelopetest.Query(t, command, joined), "[[15005]]")
		wantRows(t, envelopetest.Query(t, command, sorted), "[[2],[1],[3]]")
		if summary := envelopetest.Want(t, envelopetest.Query(t, db, joined), envelope.ResultTooLarge).Summary; !strings.Contains(summary, "group_concat_max_len") {
			t.Error(summary)
		}
		envelopetest.Want(t, envelopetest.Query(t, applicationPool(t, d, short, "max_error_count=0"), joined), envelope.SQLError)
	})
}

// This fails if the number of warnings can no longer be read from the driver's buffer.
func TestStatementWithoutWarningsTakesNoExtraRoundTrip(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		createHouses(t, d)
		front, proxy := d.ThroughProxy(t)
		db := applicationPool(t, front, utc)
		query := func(sql string, args ...any) func() string {
			return func() string { return envelopetest.Query(t, db, sql, args...) }
		}
		for i, c := range []struct {
			call func() string
			want int
		}{
			{query("SELECT id FROM c"), 1},
			{query(d.Numbers(3)), 1},
			{query("SELECT size FROM c"), 2},
			{query("SELECT * FROM c WHERE house = ? AND day > '2020-01-01' AND at < ?", "12b", "2030-01-01T00:00:00Z"), 2},
			{func() string { return execute(t, db, "UPDATE c SET size = size + 1") }, 1},
			{func() string { return execute(t, db, "DELETE FROM c WHERE id = ?", 9) }, 2},
		} {
			for range 4 { // in which it becomes known whether there is a FLOAT
				c.call()
			}
			before := proxy.RoundTrips()
			succeeded(t, c.call())
			if got := proxy.RoundTrips() - before; got != c.want {
				t.Errorf("statement %d took %d round trips, want %d", i, got, c.want)
			}
		}
	})
}

// The packet that ends a result may lie anywhere in the driver's buffer, or across its end.
func TestWarningIsSeenAfterARowOfAnySize(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		sizes := []int{70_000, 1 << 20}
		for size := 3980; size < 4100; size++ {
			sizes = append(sizes, size)
		}
		db := applicationPool(t, d)
		for _, size := range slices.Backward(sizes) {
			for one, want := range map[string]envelope.Code{"1": "", "1x": envelope.DataError} {
				envelopetest.Want(t, envelopetest.Query(t, db, fmt.Sprintf("SELECT repeat('x', %d) AS a, 1 = concat('%s') AS b FROM (SELECT 1) one", size, one)), want)
			}
		}
	})
}

func TestColumnThatBecomesAFloatIsNeverRounded(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t (n int, price double(9,2))", "INSERT INTO t VALUES (1234567, 1.1)")
		db := applicationPool(t, d)
		for range 5 {
			wantRows(t, envelopetest.Query(t, db, "SELECT n FROM t"), "[[1234567]]")
			wantRows(t, envelopetest.Query(t, db, "SELECT price * 3 FROM t"), "[[3.3000000000000003]]")
		}
		d.Exec(t, "ALTER TABLE t MODIFY n float")
		envelopetest.Want(t, envelopetest.Query(t, db, "SELECT n FROM t"), envelope.Conflict)
		wantRows(t, envelopetest.Query(t, db, "SELECT n FROM t"), "[[1234567]]")
	})
}

// ownQuerier hides the connection, as a type such as *bun.DB does.
type ownQuerier struct{ db *sql.DB }

func (q ownQuerier) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return q.db.QueryContext(ctx, query, args...)
}

func TestFloatIsRoundedInNoResultOfAProcedure(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		createHouses(t, d)
		d.Exec(t, "CREATE PROCEDURE sizes() BEGIN SELECT size FROM c WHERE id = 1; SELECT 1; END")
		db, bare := applicationPool(t, d), ownQuerier{d.Open(t, "mysql")}
		var captured strings.Builder
		_ = rowjson.Capture(t.Context(), io.Discard, func(ctx context.Context) error { return rowjson.Query(ctx, &captured, db, "CALL sizes()") })
		reading{"CALL sizes()", nil, "[[1234567]]"}.check(t, "in a capture", captured.String())

		refused := envelopetest.Query(t, bare, "CALL sizes()")
		if envelopetest.Want(t, refused, envelope.SQLError); strings.Contains(refused, "1234570") {
			t.Errorf("the rounded value was written: %s", refused)
		}
		wantRows(t, envelopetest.Query(t, bare, "SELECT size FROM c WHERE id = 9"), "[]")
	})
}

func TestParseTimeChangesNoDate(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "SET sql_mode = ''", "CREATE TABLE t (day date, at datetime)", "INSERT INTO t VALUES ('0000-00-00', '2018-11-04 00:30:00'), ('2024-00-05', 0)")
		db := applicationPool(t, d, "parseTime=true", "loc=America%2FSao_Paulo")
		wantRows(t, envelopetest.Query(t, db, "SELECT * FROM t"), `[["0000-00-00","2018-11-04T00:30:00"],["2024-00-05","0000-00-00T00:00:00"]]`)
		var now sql.NullTime // the application's own queries are still parsed
		check(t, db.QueryRow("SELECT now()").Scan(&now))
	})
}

func TestQueryStillSeesTheStatementBeforeIt(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		createHouses(t, d)
		db := applicationPool(t, d)
		succeeded(t, execute(t, db, "UPDATE c SET size = 7"))
		wantRows(t, envelopetest.Query(t, db, "SELECT ROW_COUNT()"), "[[3]]")
		succeeded(t, envelopetest.Query(t, db, "SELECT SQL_CALC_FOUND_ROWS id FROM c LIMIT 1"))
		wantRows(t, envelopetest.Query(t, db, "SELECT FOUND_ROWS()"), "[[3]]")
	})
}

func TestMinRowsAffectedNeedsFoundRowsForAnUpdate(t *testing.T) {
	s, err := rowjson.New(rowjson.Options{MinRowsAffected: 1})
	check(t, err)
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		createHouses(t, d)
		plain, found := applicationPool(t, d), applicationPool(t, d, "clientFoundRows=true")
		for _, c := range []struct {
			db   *sql.DB
			sql  string
			want envelope.Code
		}{
			{found, "UPDATE c SET owner = 1 WHERE id = 1", ""},
			{found, "UPDATE c SET owner = 1 WHERE id = 9", envelope.NotFound},
			{plain, "UPDATE c SET owner = 1 WHERE id = 1", envelope.InternalError},
			{plain, "DELETE FROM c WHERE id = 9", envelope.NotFound},
		} {
			var out strings.Builder
			_ = s.Exec(t.Context(), &out, c.db, c.sql) // the envelope says the same
			if e := envelopetest.Want(t, out.String(), c.want); c.want == envelope.InternalError && !strings.Contains(e.Summary, "clientFoundRows=true") {
				t.Error(e.Summary)
			}
		}
	})
}

func TestCommandSpeaksUTF8WhateverItsURLSays(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t (name varchar(9) CHARSET utf8mb4)", "INSERT INTO t VALUES ('茶叶🙂')")
		for _, setting := range []string{"charset=gbk", "charset=utf8", "collation=latin1_swedish_ci", "character_set_results=NULL", "character_set_connection=ascii"} {
			wantRows(t, envelopetest.Query(t, commandPool(t, d, setting), "SELECT name, char_length('é') FROM t WHERE name = '茶叶🙂'"), `[["茶叶🙂",1]]`)
		}
	})
}

func TestHTTPClientIsNotShownAMisreadValue(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		createHouses(t, d)
		db, response := applicationPool(t, d), httptest.NewRecorder()
		err := rowhttp.Respond(response, httptest.NewRequest("GET", "/", nil), func(ctx context.Context, w io.Writer) error {
			return rowjson.Query(ctx, w, db, "SELECT id FROM c WHERE house = ?", 0)
		})
		if err == nil || response.Code != http.StatusBadRequest || strings.Contains(response.Body.String(), "abc") {
			t.Error(response.Code, response.Body)
		}
	})
}

func TestReadingTheWarningsKeepsFoundRows(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		createHouses(t, d)
		for _, setting := range []string{"compress=false", "compress=true"} { // which hides the number of warnings
			db := applicationPool(t, d, utc, setting)
			for _, since := range []string{"2024-01-01", "2024-01-01T00:00:00Z"} {
				wantRows(t, envelopetest.Query(t, db, "SELECT SQL_CALC_FOUND_ROWS id FROM c WHERE day >= ? ORDER BY id LIMIT 1", since), "[[1]]")
				wantRows(t, envelopetest.Query(t, db, "SELECT FOUND_ROWS()"), "[[2]]")
			}
			// A look at the type of id would change the count.
			const converts = "SELECT SQL_CALC_FOUND_ROWS house + 0 FROM c "
			wantRows(t, envelopetest.Query(t, db, converts+"ORDER BY id LIMIT 1"), "[[0]]")
			wantRows(t, envelopetest.Query(t, db, "SELECT FOUND_ROWS()"), "[[3]]")
			if e := envelopetest.Want(t, envelopetest.Query(t, db, converts+"WHERE id > 0 LIMIT 1"), envelope.DataError); !strings.Contains(e.Summary, "COUNT(*) OVER ()") {
				t.Error(e.Summary)
			}
		}
	})
}
