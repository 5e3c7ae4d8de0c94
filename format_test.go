package rowjson_test

import (
	"context"
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

var plainFormats = []rowjson.Format{rowjson.Array, rowjson.Object, rowjson.NDJSON, rowjson.CSV, rowjson.RawCSV}

// outcome returns what write wrote, and then its failure if it has one.
func outcome(write func(io.Writer) error) string {
	var out strings.Builder
	if err := write(&out); err != nil {
		return out.String() + "<" + err.Error() + ">"
	}
	return out.String()
}

// matches reports whether got is want. Of a failure, want need have only the beginning.
func matches(got, want string) bool {
	return got == want || strings.HasPrefix(want, "<") && strings.HasPrefix(got, want)
}

// openSQLite returns a wrapped database that holds the table t.
func openSQLite(t *testing.T) *sql.DB {
	db, err := sql.Open("sqlite+json", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	for _, statement := range cases.Table {
		if _, err := db.ExecContext(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	return db
}

// queryAndCapture runs check with Query, and with Capture of a function that reads every row.
func queryAndCapture(t *testing.T, db *sql.DB, o rowjson.Options, query string, args []any, check func(path string, write func(io.Writer) error)) {
	s := streamer(t, o)
	check("Query", func(w io.Writer) error { return s.Query(t.Context(), w, db, query, args...) })
	check("Capture", func(w io.Writer) error {
		return s.Capture(t.Context(), w, func(ctx context.Context) error { return readAll(db.QueryContext(ctx, query, args...)) })
	})
}

func TestFormats(t *testing.T) {
	const two, none = "SELECT id, name FROM t WHERE id < 3", "SELECT id, name FROM t WHERE id > 3"
	const join = `SELECT p.id, p.name AS secret, c.id AS "later_rows[].row_id", c.name AS "later_rows[].secret" FROM t p LEFT JOIN t c ON c.id > p.id ORDER BY p.id`
	const awkward = `SELECT NULL AS "=a", '' AS "b,", 'x"y' || char(10) AS "", x'ff00' AS d, x'' AS e, -1.5 AS f, '-1.5' AS g, -9007199254740993 AS h, '@é' AS i, char(9) AS j`
	keys := &rowjson.Rules{Name: func(column string) string {
		if column == "secret" {
			return ""
		}
		return rowjson.CamelCase(column)
	}}
	type options = rowjson.Options
	db := openSQLite(t)
	for _, c := range []struct {
		options     options
		query, want string
	}{
		{options{Format: rowjson.Array}, two, `[{"id":1,"name":"a"},{"id":2,"name":"b"}]` + "\n"},
		{options{Format: rowjson.Array, RowFormat: envelope.Compact}, two, `[[1,"a"],[2,"b"]]` + "\n"},
		{options{Format: rowjson.Array}, none, "[]\n"},
		{options{Format: rowjson.Array}, "SELECT 1 AS id, 2 AS id", `[{"id":1,"id_2":2}]` + "\n"},
		{options{Format: rowjson.Array, MinRows: 1}, none, "<NOT_FOUND"},
		{options{Format: rowjson.Array, MaxRows: 1}, two, "<RESULT_TOO_LARGE"},
		{options{Format: rowjson.Array, MaxBytes: 10}, "SELECT 1 AS a", `[{"a":1}]` + "\n"},
		{options{Format: rowjson.Array, MaxBytes: 9}, "SELECT 1 AS a", "<RESULT_TOO_LARGE"},
		{options{Format: rowjson.Array}, "SELECT nope", "<COLUMN_NOT_FOUND"},
		{options{Format: rowjson.Array}, "DELETE FROM t WHERE id = 9", ""},
		{options{Format: rowjson.Object}, two + " AND id = 2", `{"id":2,"name":"b"}` + "\n"},
		{options{Format: rowjson.Object}, none, "<NOT_FOUND"},
		{options{Format: rowjson.Object}, two, "<RESULT_TOO_LARGE"},
		{options{Format: rowjson.Object}, "SELECT zeroblob(50000) FROM t", "<RESULT_TOO_LARGE"},
		{options{Format: rowjson.NDJSON}, two, `{"id":1,"name":"a"}` + "\n" + `{"id":2,"name":"b"}` + "\n"},
		{options{Format: rowjson.NDJSON}, none, ""},
		{options{Format: rowjson.RawCSV}, none, "id,name\n"},
		{options{Format: rowjson.RawCSV}, awkward, "=a,\"b,\",\"\",d,e,f,g,h,i,j\n,\"\",\"x\"\"y\n\",ff00,\"\",-1.5,-1.5,-9007199254740993,@é,\t\n"},
		{options{Format: rowjson.CSV}, awkward, "\uFEFF'=a,\"b,\",\"\",d,e,f,g,h,i,j\r\n,\"\",\"x\"\"y\n\",ff00,\"\",-1.5,'-1.5,-9007199254740993,'@é,'\t\r\n"},
		{options{Format: rowjson.CSV}, "SELECT NULL AS a", "\uFEFFa\r\n\"\"\r\n"},
		{options{Format: rowjson.RawCSV}, `SELECT NULL AS a UNION ALL SELECT '' UNION ALL SELECT '\.'`, "a\n\n\"\"\n\"\\.\"\n"},
		{options{Format: rowjson.RawCSV}, "SELECT NULL AS a, NULL AS b", "a,b\n,\n"},
		{options{Format: rowjson.CSV}, "SELECT id FROM t WHERE id = 1 UNION ALL SELECT '-1+cmd()'", "\uFEFFid\r\n1\r\n'-1+cmd()\r\n"},

		{options{Format: rowjson.Array, Rules: keys}, "SELECT 1 AS user_id, 2 AS user_id", `[{"userId":1,"userId_2":2}]` + "\n"},
		{options{Format: rowjson.Array, Rules: keys}, "SELECT 0 AS secret, 1 AS user_id, 2 AS secret, 3 AS b", `[{"userId":1,"b":3}]` + "\n"},
		{options{Format: rowjson.Array, Rules: keys}, "SELECT 0 AS secret", "[{}]\n"},
		{options{Format: rowjson.Array, Rules: keys, MaxBytes: 20}, "SELECT zeroblob(100) AS secret, 1 AS a", `[{"a":1}]` + "\n"},
		{options{Format: rowjson.RawCSV, Rules: keys}, "SELECT 0 AS secret, 1 AS user_id", "userId\n1\n"},
		{options{Format: rowjson.RawCSV, Rules: keys}, "SELECT 0 AS secret", "<INTERNAL_ERROR: Rules.Name leaves out every column"},
		{options{Format: rowjson.Array, Rules: keys}, `SELECT 1 AS user_id, 2 AS "userId"`, `<INTERNAL_ERROR: Rules.Name gives both "user_id" and "userId" the key "userId"`},
		{options{Format: rowjson.Array, Rules: keys, Nest: true}, `SELECT 1 AS "a.b_c", 2 AS "a.bC"`, `<INTERNAL_ERROR: Rules.Name gives both`},
		{options{Format: rowjson.Array, Rules: &rowjson.Rules{Name: func(string) string { panic("oh no") }}}, two, "<INTERNAL_ERROR: Rules.Name panicked: oh no"},
		{options{Tool: "x", Rules: keys, Types: true}, "SELECT name AS secret, id AS user_id FROM t WHERE id = 1",
			`{"success":true,"tool":"x","summary":"1 row","data":[{"columns":["userId"],"types":["integer"],"rows":[[1]]}],"errorCode":null}` + "\n"},

		{options{Tool: "x", Nest: true, Rules: keys, Types: true, MaxRows: 3}, join, `{"success":true,"tool":"x","summary":"3 rows","data":[{"columns":["id","laterRows"],"types":["integer","json"],` +
			`"rows":[{"id":1,"laterRows":[{"rowId":2},{"rowId":3}]},{"id":2,"laterRows":[{"rowId":3}]},{"id":3,"laterRows":[]}]}],"errorCode":null}` + "\n"},
		{options{Format: rowjson.Array, Nest: true, MaxRows: 2}, join, "<RESULT_TOO_LARGE"},
		{options{Format: rowjson.Object, Nest: true, Rules: keys}, `SELECT 7 AS secret, id AS "ids[]" FROM t`, `{"ids":[1,2,3]}` + "\n"},
		{options{Format: rowjson.Object, Nest: true}, join, "<RESULT_TOO_LARGE"},
		{options{Format: rowjson.Array, Nest: true}, join + " LIMIT 100", "<INTERNAL_ERROR: An outermost LIMIT"},
		{options{Format: rowjson.Array, Nest: true}, `SELECT id, id AS "a[]", 'limit 1' AS offset FROM (SELECT id FROM t ORDER BY id LIMIT 1) s`, `[{"id":1,"a":[1],"offset":"limit 1"}]` + "\n"},
		{options{Format: rowjson.Array, Nest: true}, `SELECT id AS "a.id" FROM t ORDER BY id LIMIT 1`, `[{"a":{"id":1}}]` + "\n"},
	} {
		queryAndCapture(t, db, c.options, c.query, nil, func(path string, write func(io.Writer) error) {
			if got := outcome(write); !matches(got, c.want) {
				t.Errorf("%s of %s as %q:\n got %.300q\nwant %q", path, c.query, c.options.Format, got, c.want)
			}
		})
	}
}

func TestNewRefusesFormatsThatCannotWork(t *testing.T) {
	for want, o := range map[string]rowjson.Options{
		`format "xml" is not one of`: {Format: "xml"},
		`"csv" is flat`:              {Format: rowjson.CSV, Nest: true},
		`"raw-csv" is flat`:          {Format: rowjson.RawCSV, Nest: true},
		`cannot be "compact"`:        {Nest: true, RowFormat: envelope.Compact},
		`holds one row`:              {Format: rowjson.Object, MinRows: 2},
		`MinRowsAffected is -1`:      {MinRowsAffected: -1},
	} {
		if _, err := rowjson.New(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// readWithGo reads a whole document with the standard library, and returns its number of rows.
func readWithGo(format rowjson.Format, text string) (rows int, err error) {
	if format == rowjson.CSV || format == rowjson.RawCSV {
		records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		return len(records) - 1, err
	}
	for dec := json.NewDecoder(strings.NewReader(text)); ; rows++ {
		switch err := dec.Decode(new(any)); {
		case errors.Is(err, io.EOF):
			return rows, nil
		case err != nil:
			return rows, err
		}
	}
}

func TestLateFailureLeavesOutputThatDoesNotParse(t *testing.T) {
	db := openSQLite(t)
	const query = "WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s) SELECT n, printf('%100d', n), abs(-9223372036854775308 - n) FROM s"
	for _, format := range []rowjson.Format{rowjson.Array, rowjson.NDJSON, rowjson.CSV, rowjson.RawCSV} {
		queryAndCapture(t, db, rowjson.Options{Format: format}, query, nil, func(path string, write func(io.Writer) error) {
			var out strings.Builder
			err := write(&out)
			if _, readErr := readWithGo(format, out.String()); !errors.As(err, new(*envelope.Error)) || out.Len() < 32<<10 || readErr == nil {
				t.Errorf("%s as %s returned %v, and its %d bytes read with %v", path, format, err, out.Len(), readErr)
			}
		})
	}
}

func TestCaptureInAPlainFormatTakesOneWholeResult(t *testing.T) {
	db := openSQLite(t)
	const query = "SELECT id FROM t WHERE id < 3"
	all := func(ctx context.Context) error { return readAll(db.QueryContext(ctx, query)) }
	first := func(ctx context.Context) error { return db.QueryRowContext(ctx, query).Scan(new(int)) }
	write := func(ctx context.Context) error {
		_, err := db.ExecContext(ctx, "UPDATE t SET name = name")
		return err
	}
	type steps = []func(context.Context) error
	for i, c := range []struct {
		format rowjson.Format
		steps  steps
		want   string
	}{
		{rowjson.Array, steps{write, all, write}, `[{"id":1},{"id":2}]` + "\n"},
		{rowjson.RawCSV, steps{write, all, write}, "id\n1\n2\n"},
		{rowjson.Array, steps{write}, ""},
		{rowjson.Array, steps{all, all}, `<INTERNAL_ERROR: The format "array" holds one result`},
		{rowjson.Array, steps{first}, "<INTERNAL_ERROR: The rows were not read to their end"},
		{rowjson.Object, steps{first}, `{"id":1}` + "\n"},
		{rowjson.Array, steps{all, func(context.Context) error { return errors.New("oh no") }}, "<INTERNAL_ERROR: oh no"},
		{rowjson.NDJSON, nil, "<INTERNAL_ERROR: No statement was seen"},
	} {
		got := outcome(func(w io.Writer) error {
			return streamer(t, rowjson.Options{Format: c.format}).Capture(t.Context(), w, func(ctx context.Context) (err error) {
				for _, step := range c.steps {
					err = errors.Join(err, step(ctx))
				}
				return err
			})
		})
		if !matches(got, c.want) {
			t.Errorf("case %d: got %q, want %q", i, got, c.want)
		}
	}
}

func TestExecWritesNothingOutsideTheEnvelope(t *testing.T) {
	db := openSQLite(t)
	for _, format := range plainFormats {
		var stats rowjson.Stats
		got := outcome(func(w io.Writer) error {
			return streamer(t, rowjson.Options{Format: format}).Exec(t.Context(), stats.Writer(w), db, "UPDATE t SET name = name")
		})
		if got != "" || stats != (rowjson.Stats{RowsAffected: 3}) {
			t.Errorf("%s: got %q and %+v", format, got, stats)
		}
	}
}

func TestMinRowsAffected(t *testing.T) {
	eachDB(t, wrappedOrNot, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		s := streamer(t, rowjson.Options{Format: rowjson.Object, MinRowsAffected: 2})
		for _, c := range []struct{ statement, want string }{
			{"DELETE FROM t WHERE id = 9", "<NOT_FOUND: no row was found>"},
			{"DELETE FROM t WHERE id = 1", "<NOT_FOUND: found 1 row, and at least 2 are required. The change to 1 row was not undone."},
			{"DELETE FROM t", ""},
		} {
			got := outcome(func(w io.Writer) error { return s.Exec(t.Context(), w, db, c.statement) })
			if !matches(got, c.want) {
				t.Errorf("%s: got %q, want %q", c.statement, got, c.want)
			}
		}
		if got := outcome(func(w io.Writer) error { return s.Query(t.Context(), w, db, "SELECT count(*) AS n FROM t") }); got != `{"n":0}`+"\n" {
			t.Errorf("a query gave %s", got)
		}
	}, "postgres", "mariadb", "mysql", "sqlite")
}

func TestDeepJSONCanBeReadInEveryFormat(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		db := s.NewDatabase(t).Open(t, "pgx+json")
		for _, depth := range []int{9000, 9996, 10_001} {
			text := strings.Repeat("[", depth) + "7" + strings.Repeat("]", depth)
			for _, format := range append(plainFormats, rowjson.Envelope) {
				const query = "SELECT $1::text::jsonb AS cell, ARRAY[ARRAY[$1::text::json]] AS list"
				queryAndCapture(t, db, rowjson.Options{Format: format}, query, []any{text}, func(path string, write func(io.Writer) error) {
					got := outcome(write)
					if rows, err := readWithGo(format, got); rows != 1 || err != nil || strings.Count(got, text) != 2 {
						t.Errorf("%s as %s, %d deep: %d rows, %v: %.100s", path, format, depth, rows, err, got)
					}
					if format == rowjson.RawCSV && !strings.HasPrefix(got, "cell,list\n"+text+",") {
						t.Errorf("%s, %d deep: the field is not the JSON's text: %.100s", path, depth, got)
					}
				})
			}
		}
	}, "postgres")
}

func TestCSVGoesByTheColumnsType(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		const query = `SELECT -1.50 AS a, '-1.50'::text AS b, '-infinity'::float8 AS c, date '0044-03-15 BC' AS d, '"=x"'::json AS e,
			'{"hex":"ff"}'::json AS f, '\xff'::bytea AS g, ARRAY['=', NULL] AS h, interval '-1 day' AS i, true AS j`
		const want = "\uFEFFa,b,c,d,e,f,g,h,i,j\r\n" + `-1.50,'-1.50,-Infinity,-0043-03-15,"""=x""","{""hex"":""ff""}",ff,"[""="",null]",'-1 days,true` + "\r\n"
		queryAndCapture(t, s.NewDatabase(t).Open(t, "pgx+json"), rowjson.Options{Format: rowjson.CSV}, query, nil, func(path string, write func(io.Writer) error) {
			if got := outcome(write); got != want {
				t.Errorf("%s:\n got %q\nwant %q", path, got, want)
			}
		})
	}, "postgres")
}

func TestCamelCase(t *testing.T) {
	for column, want := range map[string]string{
		"user_id": "userId", "USER_ID": "userId", "User id": "userId", "id": "id", "ID": "id", "createdAt": "createdAt", "CreatedAt": "createdAt",
		"address_2": "address2", "a__b_": "aB", "_id": "_id", "_": "_", " ": " ", "": "", "größe_öl": "größeÖl", "名_前": "名前", "count(*)": "count(*)",
	} {
		if got := rowjson.CamelCase(column); got != want {
			t.Errorf("%q: got %q, want %q", column, got, want)
		}
	}
}

func TestStatsCountRowsAndBytes(t *testing.T) {
	db := openSQLite(t)
	for _, format := range []rowjson.Format{rowjson.Envelope, rowjson.Array, rowjson.CSV} {
		queryAndCapture(t, db, rowjson.Options{Format: format}, "SELECT zeroblob(10000) FROM t", nil, func(path string, write func(io.Writer) error) {
			var stats rowjson.Stats
			got := outcome(func(w io.Writer) error { return write(stats.Writer(w)) })
			if want := (rowjson.Stats{Rows: 3, Bytes: int64(len(got))}); stats != want {
				t.Errorf("%s as %s: got %+v, want %+v", path, format, stats, want)
			}
		})
	}
	hidden := io.MultiWriter(new(rowjson.Stats).Writer(io.Discard))
	if err := rowjson.Query(t.Context(), hidden, db, "SELECT 1"); !strings.Contains(fmt.Sprint(err), "straight to Query") {
		t.Errorf("stats inside another writer gave %v", err)
	}
}
