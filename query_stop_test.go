package rowjson_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

const endless = 12 // digits, for Numbers

func wantPartial(t *testing.T, text string, code envelope.Code) envelope.Result {
	t.Helper()
	e := envelopetest.Want(t, text, code)
	if len(e.Data) != 1 || !e.Data[0].Partial {
		t.Fatalf("want one partial result: %.200s", text)
	}
	return e.Data[0]
}

func wantWorking(t *testing.T, q rowjson.Querier, rows int) {
	t.Helper()
	if e := envelopetest.Want(t, queried(t, t.Context(), rowjson.Options{}, q, "SELECT * FROM t"), ""); len(e.Data[0].Rows) != rows {
		t.Errorf("t has %s, want %d", e.Summary, rows)
	}
}

// interrupted runs an endless query, and calls interrupt at the first write.
func interrupted(t *testing.T, ctx context.Context, d *dbtest.Database, q rowjson.Querier, interrupt func()) string {
	// What the sockets hold by then is quicker to check as a few wide rows.
	return interruptedIn(t, ctx, "SELECT n, '"+strings.Repeat("x", 500)+"' AS padding FROM ("+d.Numbers(endless)+") s", q, interrupt)
}

func interruptedIn(t *testing.T, ctx context.Context, query string, q rowjson.Querier, interrupt func()) string {
	return written(t, func(w io.Writer) error {
		return rowjson.Query(ctx, writerFunc(func(p []byte) (int, error) {
			if interrupt != nil {
				interrupt()
				interrupt = nil
			}
			return w.Write(p)
		}), q, query)
	})
}

func TestQueryFailingAtAnyRowEndsDocument(t *testing.T) {
	failAt := map[string]string{
		"pgx":    "SELECT 1 / (%d - n) FROM generate_series(0, 99999) n",
		"mysql":  "SELECT ~0 + (n >= %d) FROM numbers ORDER BY n",
		"sqlite": "SELECT json(iif(n >= %d, '{', '1')) FROM numbers ORDER BY n",
	}
	eachDB(t, wrappedOrNot, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		d.Exec(t, "CREATE TABLE numbers (n int PRIMARY KEY)", "INSERT INTO numbers "+d.Numbers(4))
		for _, row := range []int{1, 2, 9000} {
			text := queried(t, t.Context(), rowjson.Options{}, db, fmt.Sprintf(failAt[d.Driver], row))
			if got := len(wantPartial(t, text, envelope.DataError).Rows); got != row {
				t.Errorf("got %d rows before the failure, want %d", got, row)
			}
		}
		envelopetest.Want(t, queried(t, t.Context(), rowjson.Options{}, db, fmt.Sprintf(failAt[d.Driver], 0)), envelope.DataError)
		if stats := db.Stats(); stats.OpenConnections != 1 {
			t.Errorf("%d connections are open, want the first", stats.OpenConnections)
		}
	})
}

func TestQueryOnAKilledConnectionEndsDocument(t *testing.T) {
	eachDB(t, wrappedOrNot, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		db.SetMaxOpenConns(1)
		identify, kill, sleep := "SELECT connection_id()", "KILL %d", "sleep"
		if d.Driver == "pgx" {
			identify, kill, sleep = "SELECT pg_backend_pid()", "SELECT pg_terminate_backend(%d)", "pg_sleep"
		}
		var id int
		if err := db.QueryRow(identify).Scan(&id); err != nil {
			t.Fatal(err)
		}
		// In whichever order the digits are joined, 888 comes late, but not last.
		stalls := "SELECT repeat('x', 500), " + sleep + "(CASE WHEN n = 888 THEN 600 ELSE 0 END) FROM (" + d.Numbers(3) + ") s"
		e := envelopetest.Decode(t, interruptedIn(t, t.Context(), stalls, db, func() { d.Exec(t, fmt.Sprintf(kill, id)) }))
		// MySQL may say that the query was interrupted before it hangs up.
		if e.ErrorCode != envelope.ConnectionFailed && e.ErrorCode != envelope.Canceled || !e.Data[0].Partial {
			t.Errorf("got %s: %s", e.ErrorCode, e.Summary)
		}
		wantWorking(t, db, 3)
	}, "postgres", "mariadb", "mysql")
}

func TestQueryWithADoneContextEndsDocument(t *testing.T) {
	eachDB(t, wrappedOrNot, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		wantPartial(t, interrupted(t, ctx, d, db, cancel), envelope.Canceled)
		d.AwaitIdle(t)
		if err := rowjson.Query(ctx, io.Discard, db, "SELECT 1"); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want it to wrap context.Canceled", err)
		}
		wantWorking(t, db, 3)
	})
}

func TestQuerySeesTheStatementBeforeIt(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		db.SetMaxOpenConns(1)
		if _, err := db.Exec("DELETE FROM t"); err != nil {
			t.Fatal(err)
		}
		wantData(t, queried(t, t.Context(), rowjson.Options{}, db, "SELECT row_count()"), "", "[[3]]")
	}, "mariadb", "mysql")
}

func TestPassedLimitUndoesNoWrite(t *testing.T) {
	eachDB(t, wrappedOrNot, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		insert := "INSERT INTO t (id) SELECT n + 4 FROM (" + d.Numbers(4) + ") s RETURNING id, '" + strings.Repeat("x", 2000) + "'"
		wantPartial(t, queried(t, t.Context(), rowjson.Options{MaxRows: 2}, db, insert), envelope.ResultTooLarge)
		wantData(t, queried(t, t.Context(), rowjson.Options{}, db, "SELECT count(*) FROM t"), "", "[[10003]]")
	}, "postgres", "mariadb", "sqlite")
}

func TestQueryReturnsItsWritersErrorAndWritesNoMore(t *testing.T) {
	full := errors.New("disk full")
	eachDB(t, wrappedOrNot, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		writes := 0
		w := writerFunc(func([]byte) (int, error) { writes++; return 0, full })
		if err := rowjson.Query(context.Background(), w, db, d.Numbers(endless)); err != full || writes != 1 { //nolint:errorlint // the writer's own
			t.Errorf("got %v after %d writes", err, writes)
		}
		short := writerFunc(func(p []byte) (int, error) { return len(p) - 1, nil })
		if err := rowjson.Query(t.Context(), short, db, "SELECT 1"); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("got %v, want a short write", err)
		}
	}, "sqlite")
}

// The cancel request of a passed limit is held up, and the statement ends by itself
// meanwhile. The request must not meet the query that comes next.
func TestLateCancelDoesNotHitTheNextQuery(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d, link := s.NewDatabase(t).ThroughProxy(t)
		db := d.Open(t, s.Driver+"+json")
		db.SetMaxOpenConns(1)
		const identify = "SELECT pg_backend_pid()"
		first := cellOf(t, db.QueryRow(identify))

		release := link.HoldNewConnections()
		slow := "SELECT repeat('x', 9000), pg_sleep(0.02) FROM generate_series(1, 20)"
		wantPartial(t, queried(t, t.Context(), rowjson.Options{MaxRows: 1}, db, slow), envelope.ResultTooLarge)
		time.AfterFunc(20*time.Millisecond, release)
		if next := cellOf(t, db.QueryRow(identify+" FROM pg_sleep(0.1)")); next == first {
			t.Error("the connection was used again while a cancel was on its way to it")
		}
	}, "postgres")
}

func TestLimitThatUndoesAFunctionsWritesSaysSo(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		d.Exec(t, "CREATE FUNCTION f(n bigint) RETURNS bigint LANGUAGE sql AS 'INSERT INTO t (id) VALUES (n + 4) RETURNING id'")
		tx, err := db.Begin()
		if err != nil {
			t.Fatal(err)
		}
		defer tx.Rollback()
		text := queried(t, t.Context(), rowjson.Options{MaxRows: 2}, tx, "SELECT f(n) FROM ("+d.Numbers(endless)+") s")
		if e := envelopetest.Want(t, text, envelope.ResultTooLarge); !strings.Contains(e.Summary, "undoes anything that its functions had written") {
			t.Errorf("the summary is: %s", e.Summary)
		}
		wantWorking(t, tx, 3)
	}, "postgres")
}

func TestQueryPastALimitStops(t *testing.T) {
	eachDB(t, wrappedOrNot, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		if r := wantPartial(t, queried(t, t.Context(), rowjson.Options{MaxRows: 5}, db, d.Numbers(endless)), envelope.ResultTooLarge); len(r.Rows) != 5 {
			t.Errorf("got %d rows, want 5", len(r.Rows))
		}
		d.AwaitIdle(t)
		text := queried(t, t.Context(), rowjson.Options{MaxBytes: 100_000}, db, d.Numbers(endless))
		if wantPartial(t, text, envelope.ResultTooLarge); !strings.Contains(text, "limit of 100000 bytes") || len(text) > 100_300 {
			t.Errorf("got %d bytes, ending %s", len(text), text[len(text)-200:])
		}
		d.AwaitIdle(t)
		whole := queried(t, t.Context(), rowjson.Options{}, db, "SELECT * FROM t")
		envelopetest.Want(t, queried(t, t.Context(), rowjson.Options{MaxBytes: len(whole) - 1}, db, "SELECT * FROM t"), envelope.ResultTooLarge)
	})
}

func TestTransactionSurvivesAPassedLimit(t *testing.T) {
	eachDB(t, wrappedOrNot, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		tx, err := db.Begin()
		if err != nil {
			t.Fatal(err)
		}
		defer tx.Rollback()
		for i, query := range []string{d.Numbers(endless), "SELECT * FROM t", d.Numbers(endless)} {
			if _, err := tx.Exec(fmt.Sprintf("INSERT INTO t (id) VALUES (%d)", 10+i)); err != nil {
				t.Fatal(err)
			}
			wantPartial(t, queried(t, t.Context(), rowjson.Options{MaxRows: 2}, tx, query), envelope.ResultTooLarge)
		}
		if err := tx.Commit(); err != nil {
			t.Fatal(err)
		}
		wantWorking(t, db, 6)
	})
}

func TestLimitDoesNotHideAnAbortedTransaction(t *testing.T) {
	eachDB(t, wrappedOrNot, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		tx, err := db.Begin()
		if err != nil {
			t.Fatal(err)
		}
		wantPartial(t, queried(t, t.Context(), rowjson.Options{MaxRows: 9}, tx, "SELECT 1 / (3 - id) FROM t"), envelope.DataError)
		if err := tx.Commit(); err == nil {
			t.Error("the failed transaction committed")
		}
	}, "postgres")
}
