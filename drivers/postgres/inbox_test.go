package postgres

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

func eachConn(t *testing.T, fn func(*testing.T, *dbtest.Database, *pgx.Conn)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		conn, err := pgx.Connect(t.Context(), d.DSN)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(context.Background())
		fn(t, d, conn)
	}, "postgres")
}

// This fails if private.go can no longer reach pgx's buffer.
func TestLongResultsAreTheSameFromTheInbox(t *testing.T) {
	eachConn(t, func(t *testing.T, d *dbtest.Database, conn *pgx.Conn) {
		in := inboxOf(conn.PgConn(), &pipeline{})
		if in == nil || !in.plainSocket {
			t.Fatal("pgx's buffer or its socket cannot be reached")
		}
		usualSize, general := *in.size, d.Open(t, "pgx")
		d.Exec(t, "CREATE FUNCTION noisy(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN IF n % 97 = 0 THEN RAISE NOTICE 'n'; END IF; RETURN n; END $$")
		records := rowjson.Options{RowFormat: envelope.Records}
		for _, columns := range []string{
			"", "noisy(g), nullif(g % 3, 0), '' AS empty, repeat('é', g * 31 % 150)", "g, repeat('x', 700) AS filler, 1 / (g - 1400)",
			"repeat('x', CASE WHEN g % 300 = 0 THEN g * 250 ELSE 200 END), g::numeric(9, 2)",
		} {
			query := "SELECT " + columns + " FROM generate_series(1, 1500) g"
			for _, o := range []rowjson.Options{{}, records} {
				s, _ := rowjson.New(o) // these options are valid
				var want, got strings.Builder
				_ = s.Query(t.Context(), &want, general, query) // the documents have the verdicts
				_ = (*Streamer)(s).Query(t.Context(), &got, conn, query)
				if got.String() != want.String() {
					t.Errorf("%s:\n got %.300s\nwant %.300s", query, &got, &want)
				}
				if *in.size != usualSize {
					t.Errorf("%s has left a buffer of %d bytes", query, *in.size)
				}
			}
		}
	})
}

func TestApplicationsMessageLimitHoldsAndIsKept(t *testing.T) {
	eachConn(t, func(t *testing.T, _ *dbtest.Database, conn *pgx.Conn) {
		const own = 1000
		conn.PgConn().Frontend().SetMaxBodyLen(own)
		if err := limitMessages(conn, 1<<20).lift(t.Context()); err != nil || *messageLimitOf(conn.PgConn()) != own {
			t.Errorf("a call has left the limit at %d: %v", *messageLimitOf(conn.PgConn()), err)
		}
		err := Query(t.Context(), io.Discard, conn, "SELECT repeat('x', CASE g WHEN 30 THEN 2000 END) FROM generate_series(1, 40) g")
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
	eachConn(t, func(t *testing.T, _ *dbtest.Database, conn *pgx.Conn) {
		const query = "SELECT generate_series(1, 200)"
		tx, err := conn.Begin(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var out, trace strings.Builder
		_ = Query(t.Context(), &out, evenRows{tx}, query) // the document has the verdict
		if e := envelopetest.Want(t, out.String(), ""); e.Summary != "100 rows" {
			t.Errorf("a program's own rows gave %s", e.Summary)
		}
		conn.PgConn().Frontend().Trace(&trace, pgproto3.TracerOptions{})
		if err := Query(t.Context(), io.Discard, tx, query); err != nil || strings.Count(trace.String(), "DataRow") != 200 {
			t.Errorf("the trace has %d rows: %v", strings.Count(trace.String(), "DataRow"), err)
		}
	})
}

func TestRowThatDoesNotFitItsColumnsFails(t *testing.T) {
	const whole = "\x00\x02" + "\x00\x00\x00\x01a" + "\xff\xff\xff\xff"
	c := wireCursor{cells: make([]wireFunc, 2)}
	if got, err := c.appendMessage(nil, nil, []byte(whole)); string(got) != `"a",null` {
		t.Fatalf("got %s, %v", got, err)
	}
	broken := []string{"\x00\x01" + whole[2:], whole[:7] + "\xff\xff\xff\xfe"}
	for n := range len(whole) {
		broken = append(broken, whole[:n])
	}
	for _, row := range broken {
		if got, err := c.appendMessage(nil, nil, []byte(row)); err == nil {
			t.Errorf("%q gave %s", row, got)
		}
	}
}
