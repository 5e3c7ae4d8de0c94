package postgres_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/drivers/postgres"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/private"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// lastRows is a Querier that keeps the rows that it has returned last.
type lastRows struct {
	pgx.Tx
	rows pgx.Rows
}

func (q *lastRows) Query(ctx context.Context, sql string, args ...any) (_ pgx.Rows, err error) {
	q.rows, err = q.Tx.Query(ctx, sql, args...)
	return q.rows, err
}

// It is not parallel, since it changes what the process takes pgx's version for.
func TestResultsAreTheSameFromTheSharedBufferAndThePublicWay(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		conn, general := connect(t, d), d.Open(t, "pgx")
		d.Exec(t, "CREATE FUNCTION noisy(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN IF n % 97 = 0 THEN RAISE NOTICE 'n'; END IF; RETURN n; END $$")
		for _, c := range []struct {
			columns string
			format  envelope.RowFormat
			code    envelope.Code
		}{
			{columns: ""},
			{columns: "noisy(g), nullif(g % 3, 0), '' AS empty, repeat('é', g * 31 % 250)", format: envelope.Records},
			{columns: "g, repeat('x', 700) AS filler, 1 / (g - 1400)", code: envelope.DataError},
			{columns: "repeat('x', CASE WHEN g % 300 = 0 THEN g * 250 ELSE 200 END), g::numeric(9, 2)"},
		} {
			query := "SELECT " + c.columns + " FROM generate_series(1, 1500) g"
			s, err := rowjson.New(rowjson.Options{RowFormat: c.format})
			must(t, err)
			var want strings.Builder
			if err := s.Query(t.Context(), &want, general, query); (err != nil) != (c.code != "") {
				t.Fatalf("%s: %v", query, err)
			}
			envelopetest.Want(t, want.String(), c.code)
			for _, tested := range []bool{true, false} {
				restore := func() {}
				if !tested {
					restore = private.Pgx.AssumeUntested()
				}
				var got strings.Builder
				tx, err := conn.Begin(t.Context())
				must(t, err)
				q := &lastRows{Tx: tx}
				err = (*postgres.Streamer)(s).Query(t.Context(), &got, q, query)
				restore()
				must(t, tx.Rollback(t.Context()))
				if got.String() != want.String() || (err != nil) != (c.code != "") {
					t.Errorf("%s: %v\n got %.300s\nwant %.300s", query, err, got.String(), &want)
				}
				if read := *private.Field[int](q.rows, "rowCount"); (read < 1000) != tested {
					t.Errorf("%s on a tested version (%t): pgx has read %d rows", query, tested, read)
				}
			}
		}
	})
}

func TestApplicationsMessageLimitHoldsAndIsKept(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		a := newAgent(t, d.Open(t, "pgx+json"))
		conn, err := a.db.Conn(t.Context())
		must(t, err)
		must(t, conn.Raw(func(c any) error {
			rowjson.Unwrap(c).(*stdlib.Conn).Conn().PgConn().Frontend().SetMaxBodyLen(1000)
			return nil
		}))
		must(t, conn.Close())
		a.wantRows("SELECT 1", "[[1]]")
		err = rowjson.Query(t.Context(), io.Discard, a.db, "SELECT repeat('x', CASE g WHEN 270 THEN 2000 END) FROM generate_series(1, 280) g")
		if err == nil {
			t.Error("a row over the limit was read")
		}
	})
}

// evenRows is a program's own Querier, which leaves out every other row.
type evenRows struct{ pgx.Tx }

type everyOther struct{ pgx.Rows }

func (q evenRows) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	rows, err := q.Tx.Query(ctx, sql, args...)
	return everyOther{rows}, err
}

func (r everyOther) Next() bool {
	r.Rows.Next()
	return r.Rows.Next()
}

func TestWhoeverFollowsRowsSeesThemAll(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		const query = "SELECT generate_series(1, 1000)"
		conn := connect(t, d)
		tx := begin(t, conn)
		var out, trace strings.Builder
		must(t, postgres.Query(t.Context(), &out, evenRows{tx}, query))
		if e := envelopetest.Want(t, out.String(), ""); e.Summary != "500 rows" {
			t.Errorf("a program's own rows gave %s", e.Summary)
		}
		conn.PgConn().Frontend().Trace(&trace, pgproto3.TracerOptions{})
		if err := postgres.Query(t.Context(), io.Discard, tx, query); err != nil || strings.Count(trace.String(), "DataRow") != 1000 {
			t.Errorf("the trace has %d rows: %v", strings.Count(trace.String(), "DataRow"), err)
		}
	})
}
