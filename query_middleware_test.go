package rowjson_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/ngrok/sqlmw"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

type querierFunc func(ctx context.Context, query string) (*sql.Rows, error)

func (f querierFunc) QueryContext(ctx context.Context, query string, _ ...any) (*sql.Rows, error) {
	return f(ctx, query)
}

type execerFunc func(ctx context.Context, query string) (sql.Result, error)

func (f execerFunc) ExecContext(ctx context.Context, query string, _ ...any) (sql.Result, error) {
	return f(ctx, query)
}

// aroundQuery is middleware that runs each query with send.
type aroundQuery struct {
	sqlmw.NullInterceptor
	around func(send func() (driver.Rows, error)) (driver.Rows, error)
}

func (a aroundQuery) ConnQueryContext(ctx context.Context, conn driver.QueryerContext, query string, args []driver.NamedValue) (context.Context, driver.Rows, error) {
	rows, err := a.around(func() (driver.Rows, error) { return conn.QueryContext(ctx, query, args) })
	return ctx, rows, err
}

// openAbove returns a pool with middleware above the driver of db.
func openAbove(t *testing.T, d *dbtest.Database, db *sql.DB, around func(send func() (driver.Rows, error)) (driver.Rows, error)) *sql.DB {
	above := sql.OpenDB(foreignConnector{foreign{sqlmw.Driver(db.Driver(), aroundQuery{around: around})}, d.DSN})
	t.Cleanup(func() { above.Close() })
	return above
}

// openLog returns a second database, of the kind that a hook writes to.
func openLog(t *testing.T) *sql.DB {
	log, err := sql.Open("sqlite+json", t.TempDir()+"/log.db")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	if _, err := log.Exec(cases.Table[0]); err != nil {
		t.Fatal(err)
	}
	return log
}

// hookedRows are rows whose Columns middleware has replaced.
type hookedRows struct {
	driver.Rows
	columns func() []string
}

func (r hookedRows) Columns() []string { return r.columns() }

func TestMiddlewareThatRetriesAndKeepsColumns(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		above := openAbove(t, d, db, func(send func() (driver.Rows, error)) (driver.Rows, error) {
			if first, err := send(); err == nil {
				_ = first.Close() // as if it had failed
			}
			rows, err := send()
			if err != nil {
				return nil, err
			}
			columns := slices.Clone(rows.Columns())
			return hookedRows{rows, func() []string { return columns }}, nil
		})
		tx, err := above.Begin()
		if err != nil {
			t.Fatal(err)
		}
		defer tx.Rollback()
		const query, want = "SELECT name FROM t WHERE id = 1", `[["a"]]`
		for _, q := range []rowjson.Querier{above, tx, audited{above, openLog(t)}} {
			wantData(t, envelopetest.Query(t, q, query), "", want)
		}
		text := written(t, func(w io.Writer) error {
			return rowjson.Capture(t.Context(), w, func(ctx context.Context) error {
				wantData(t, queried(t, ctx, rowjson.Options{}, tx, query), "", want)
				return nil
			})
		})
		wantData(t, text, "", "[] partial", want)
	}, "postgres", "sqlite")
}

func TestFailureOfAHookAfterAWriteSaysThatItHasHappened(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		log := openLog(t)
		note := func(ctx context.Context) error {
			_, err := log.ExecContext(ctx, "INSERT INTO missing VALUES (1)")
			return err
		}
		q := querierFunc(func(ctx context.Context, query string) (*sql.Rows, error) {
			rows, err := db.QueryContext(ctx, query)
			if err != nil {
				return nil, err
			}
			return nil, errors.Join(rows.Close(), note(ctx))
		})
		e := execerFunc(func(ctx context.Context, query string) (sql.Result, error) {
			_, err := db.ExecContext(ctx, query)
			return nil, errors.Join(err, note(ctx))
		})
		for _, err := range []error{
			rowjson.Query(t.Context(), io.Discard, q, "INSERT INTO t VALUES (4, 'd') RETURNING id"),
			rowjson.Exec(t.Context(), io.Discard, e, "INSERT INTO t VALUES (5, 'e')"),
		} {
			wantNoPlainFailure(t, err)
		}
	}, "postgres", "sqlite")
}

// wantNoPlainFailure checks that err does not pass for that of a statement that has written nothing.
func wantNoPlainFailure(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, dberror.ErrMayHaveWritten) {
		t.Errorf("got %v", err)
	}
}

func TestWriteWhoseRowsAreClosedOnTheirWayBackSaysSo(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		q := querierFunc(func(ctx context.Context, query string) (*sql.Rows, error) {
			ctx, cancel := context.WithCancel(ctx) // as a Querier with a timeout of its own
			rows, err := db.QueryContext(ctx, query)
			cancel()
			dbtest.Eventually(t, "database/sql has closed the rows", func() bool { return db.Stats().InUse == 0 })
			return rows, err
		})
		err := rowjson.Query(t.Context(), io.Discard, q, "INSERT INTO t VALUES (4, 'd') RETURNING id")
		if wantNoPlainFailure(t, err); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}, "postgres", "sqlite")
}

// drainingRows read to their end when they are closed, as a cache does to keep a whole result.
type drainingRows struct {
	driver.Rows
	t *testing.T
}

func (r drainingRows) Close() error {
	for n := 0; r.Next(nil) == nil; n++ {
		if n == 1000 {
			r.t.Error("the rows never end")
			break
		}
	}
	return r.Rows.Close()
}

func TestMiddlewareThatDrainsItsRowsDoesNotHang(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		above := openAbove(t, d, db, func(send func() (driver.Rows, error)) (driver.Rows, error) {
			rows, err := send()
			return drainingRows{rows, t}, err
		})
		wantData(t, envelopetest.Query(t, above, "SELECT name FROM t WHERE id = 1"), "", `[["a"]]`)
		ctx, cancel := context.WithCancel(t.Context())
		wantPartial(t, interrupted(t, ctx, d, above, cancel), envelope.Canceled)
	}, "sqlite")
}

func TestHookThatIsStillReadingIsNotTakenForTheCall(t *testing.T) {
	eachDB(t, wrappedOrNot, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		const values = "SELECT 1.10, ARRAY[1]"
		log, want := openLog(t), envelopetest.Query(t, db, values)
		var hook *sql.Rows
		// The hook asks for its columns just when the call does, as it could on a goroutine of its own.
		above := openAbove(t, d, db, func(send func() (driver.Rows, error)) (driver.Rows, error) {
			rows, err := send()
			return hookedRows{rows, func() []string {
				defer func() { _, _ = hook.Columns() }()
				return rows.Columns()
			}}, err
		})
		if !strings.HasSuffix(t.Name(), "+json") {
			above = db
		}
		q := querierFunc(func(ctx context.Context, query string) (_ *sql.Rows, err error) {
			if hook, err = log.QueryContext(ctx, "SELECT 1"); err != nil {
				return nil, err
			}
			return above.QueryContext(ctx, query)
		})
		if got := envelopetest.Query(t, q, values); got != want {
			t.Errorf("got %swant %s", got, want)
		}
		if err := hook.Close(); err != nil {
			t.Error(err)
		}
	}, "postgres")
}
