package postgres_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/drivers/postgres"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

func captured(t *testing.T, db *sql.DB, query string) string {
	var out strings.Builder
	must(t, rowjson.Capture(t.Context(), &out, func(ctx context.Context) error {
		return db.QueryRowContext(ctx, query).Scan(new(any))
	}))
	return out.String()
}

func TestTextIsUTF8InADatabaseOfAnotherEncoding(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		name := "latin_" + strings.ToLower(rand.Text())
		d.Exec(t, "CREATE DATABASE "+name+" ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
		t.Cleanup(func() { d.Exec(t, "DROP DATABASE "+name+" (FORCE)") })
		const query, want = `SELECT s, length('é'), ARRAY[s], to_json(s) FROM t WHERE s = $1`, `[["café",1,["café"],"café"]]`
		for _, driver := range []string{"pgx+json", "middleware+json", "pgx"} {
			a := newAgent(t, d.Open(t, driver, "dbname="+name))
			must(t, rowjson.Exec(t.Context(), io.Discard, a.db, "DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT 'café' AS s"))
			wantRows(t, envelopetest.Query(t, a.db, query, "café"), want)
			a.wantRows(strings.Replace(query, "$1", "'café'", 1), want)
			if driver != "pgx" {
				wantRows(t, captured(t, a.db, "TABLE t"), `[["café"]]`)
				tx, err := a.db.Begin()
				must(t, err)
				wantRows(t, envelopetest.Query(t, tx, query, "café"), want)
				envelopetest.Want(t, envelopetest.Query(t, tx, "SELECT 1/0"), envelope.DataError)
				must(t, tx.Rollback())
			}
			envelopetest.Want(t, envelopetest.Query(t, a.db, "SELECT '茶'"), envelope.DataError)
			if got := a.own("TABLE t"); got != "caf\xe9" {
				t.Errorf("%s: the application then read %q", driver, got)
			}
		}
	})
}

func TestChangedColumnUnderCacheDescribeFailsAtMostOnce(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		db := d.Open(t, "pgx+json", "default_query_exec_mode=cache_describe")
		db.SetMaxOpenConns(1)
		other := newAgent(t, d.Open(t, "pgx"))
		for i, c := range []struct {
			change, want string
			fails        bool
		}{{"text", `"1"`, false}, {"jsonb USING to_jsonb(c)", "1", true}, {"text[] USING ARRAY[c]", `["1"]`, true}, {"numeric", `"1"`, false}} {
			table := fmt.Sprint("t", i)
			other.own("CREATE TABLE " + table + " AS SELECT 1 AS c")
			wantRows(t, envelopetest.Query(t, db, "TABLE "+table), "[[1]]")
			other.own("ALTER TABLE " + table + " ALTER c TYPE " + c.change)
			if c.fails {
				envelopetest.Want(t, envelopetest.Query(t, db, "TABLE "+table), envelope.SQLError)
			}
			wantRows(t, envelopetest.Query(t, db, "TABLE "+table), "[["+c.want+"]]")
		}
	})
}

func TestTypeThatIsNewerThanTheConnectionIsFoundOnEveryPath(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		db := d.Open(t, "pgx+json")
		db.SetMaxOpenConns(1)
		wantRows(t, captured(t, db, "SELECT 1"), "[[1]]")
		d.Exec(t, "CREATE DOMAIN a AS int")
		wantRows(t, captured(t, db, "SELECT '{1}'::a[]"), "[[[1]]]")
		d.Exec(t, "CREATE DOMAIN b AS int")
		long := envelopetest.Want(t, envelopetest.Query(t, db, "SELECT ARRAY[g]::b[], repeat('x', 400000) FROM generate_series(1, 5) g"), "").Data[0].Rows
		for i, row := range long {
			if len(long) != 5 || string(row[0]) != fmt.Sprintf("[%d]", i+1) {
				t.Errorf("row %d of %d has %s", i, len(long), row[0])
			}
		}

		// No other connection can see this type, and the application has its rows open.
		tx, err := db.Begin()
		must(t, err)
		defer tx.Rollback()
		_, err = tx.Exec("CREATE DOMAIN c AS int")
		must(t, err)
		for _, code := range []envelope.Code{envelope.SQLError, ""} {
			var out strings.Builder
			err := rowjson.Capture(t.Context(), &out, func(ctx context.Context) error { return tx.QueryRowContext(ctx, "SELECT '{1}'::c[]").Scan(new(any)) })
			if envelopetest.Want(t, out.String(), code); (err == nil) != (code == "") {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestScriptHasAnElementForEachStatement(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t (n int PRIMARY KEY)")
		simple, conn := d.Open(t, "pgx+json", "default_query_exec_mode=simple_protocol"), connect(t, d)
		elements := func(document string) (got []string) {
			for _, r := range envelopetest.Want(t, document, "").Data {
				if r.RowsAffected != nil {
					got = append(got, fmt.Sprint(*r.RowsAffected))
				} else {
					got = append(got, envelopetest.Rows(r))
				}
			}
			return got
		}
		exec := func(run func(w io.Writer) error) string {
			var out strings.Builder
			must(t, run(&out))
			return out.String()
		}
		const writes = "INSERT INTO t VALUES (1), (2); DELETE FROM t WHERE n = 1; DELETE FROM t;"
		for want, document := range map[string]string{
			"[[[1]] 1 [] [[3]] 1]": envelopetest.Query(t, simple, "SELECT 1; INSERT INTO t VALUES ($1); SELECT 1 AS n WHERE false; TABLE t; DELETE FROM t", 3),
			"[[[1]] [[2]]]":        native(t, rowjson.Options{}, conn, "SELECT 1; SELECT 2", pgx.QueryExecModeSimpleProtocol),
			"[2 1 1]":              exec(func(w io.Writer) error { return rowjson.Exec(t.Context(), w, d.Open(t, "pgx+json"), writes) }),
			"[2 1 1 0]":            exec(func(w io.Writer) error { return postgres.Exec(t.Context(), w, conn, writes+"DELETE FROM t") }),
			"[1 1]": exec(func(w io.Writer) error {
				return rowjson.Exec(t.Context(), w, simple, "INSERT INTO t VALUES ($1); DELETE FROM t", 5)
			}),
		} {
			if got := fmt.Sprint(elements(document)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		envelopetest.Want(t, envelopetest.Query(t, simple, "INSERT INTO t VALUES (1); SELECT 1; INSERT INTO t VALUES (1)"), envelope.ConstraintViolation)
		wantRows(t, envelopetest.Query(t, simple, "SELECT count(*) FROM t"), "[[0]]")
		envelopetest.Want(t, envelopetest.Query(t, simple, "SELECT 1; COPY t FROM STDIN"), envelope.InvalidArgument)
		envelopetest.Want(t, envelopetest.Query(t, d.Open(t, "middleware+json", "default_query_exec_mode=simple_protocol"), "SELECT 1; SELECT 2"), envelope.SQLError)
	})
}

func TestFailureBlamesTheSideThatCausedIt(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		db := d.Open(t, "pgx+json")
		for _, c := range []struct {
			query string
			args  []any
			code  envelope.Code
		}{
			{"DO $$ BEGIN RAISE EXCEPTION 'out of stock'; END $$", nil, envelope.ConstraintViolation},
			{"DO $$ DECLARE n int; BEGIN SELECT 1 INTO STRICT n WHERE false; END $$", nil, envelope.NotFound},
			{"DO $$ DECLARE n int; BEGIN SELECT generate_series(1, 2) INTO STRICT n; END $$", nil, envelope.SQLError},
			{"SELECT to_tsquery($1)", []any{"green tea"}, envelope.DataError},
			{"SELECT $1::text::jsonpath", []any{"$.["}, envelope.DataError},
			{"SELECT $1::int", []any{int64(1) << 40}, envelope.DataError},
			{"SELECT (SELECT generate_series(1, 2))", nil, envelope.SQLError},
			{"SELECT $1::int, $2::int", []any{1}, envelope.SQLError},
			{"SELECT $1::int", []any{struct{ Secret string }{"x"}}, envelope.SQLError},
			{"SELECT FROM WHERE", nil, envelope.SyntaxError},
		} {
			envelopetest.Want(t, envelopetest.Query(t, db, c.query, c.args...), c.code)
		}
	})
}

// ownQuerier hides the connection, as a type such as *bun.DB does.
type ownQuerier struct{ db *sql.DB }

func (q ownQuerier) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return q.db.QueryContext(ctx, query, args...)
}

func TestWhatTheDriversOwnRowsWouldLoseIsRefused(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		const simple = "default_query_exec_mode=simple_protocol"
		wrapped, bare := d.Open(t, "pgx+json", simple), d.Open(t, "pgx", simple)
		for query, want := range map[string]envelope.Code{
			"SELECT 1; SELECT 2":        envelope.SQLError,
			"COPY (SELECT 1) TO STDOUT": envelope.InvalidArgument,
			"SELECT ';'; -- one":        "",
		} {
			envelopetest.Want(t, envelopetest.Query(t, ownQuerier{bare}, query), want)
			var captured strings.Builder
			_ = rowjson.Capture(t.Context(), io.Discard, func(ctx context.Context) error { return rowjson.Query(ctx, &captured, wrapped, query) })
			envelopetest.Want(t, captured.String(), want)
		}
	})
}
