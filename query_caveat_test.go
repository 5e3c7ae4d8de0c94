package rowjson_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/ngrok/sqlmw"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

const ranToItsEnd = "ran to its end"

func TestFailureAfterACommitSaysSo(t *testing.T) {
	eachDB(t, wrappedOrNot, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		for _, c := range []struct {
			options   rowjson.Options
			statement string
			want      string
		}{
			{rowjson.Options{MinRows: 1}, "WITH u AS (UPDATE t SET name = 'z' RETURNING id) SELECT * FROM u WHERE id < 0", ranToItsEnd},
			{rowjson.Options{MaxRows: 1}, "WITH u AS (UPDATE t SET name = 'z') SELECT generate_series(1, 50000)", ranToItsEnd},
			{rowjson.Options{MaxRows: 1}, "EXPLAIN ANALYZE UPDATE t SET name = 'z'", ranToItsEnd},
		} {
			if e := envelopetest.Decode(t, queried(t, t.Context(), c.options, db, c.statement)); !strings.Contains(e.Summary, c.want) {
				t.Errorf("%s: the summary is: %s", c.statement, e.Summary)
			}
		}
		for _, harmless := range []string{"UPDATE t SET name = 'z' WHERE id < 0 RETURNING id", "SELECT lower(name) FROM t WHERE id < 0"} {
			if e := envelopetest.Decode(t, queried(t, t.Context(), rowjson.Options{MinRows: 1}, db, harmless)); e.Summary != "no row was found" {
				t.Errorf("%s: the summary is: %s", harmless, e.Summary)
			}
		}
	}, "postgres")
}

func TestWritersErrorSaysThatAWriteHasHappened(t *testing.T) {
	full := errors.New("disk full")
	w := writerFunc(func([]byte) (int, error) { return 0, full })
	eachDB(t, wrappedOrNot, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		for _, err := range []error{
			rowjson.Exec(t.Context(), w, db, "UPDATE t SET name = 'z'"),
			rowjson.Query(t.Context(), w, db, "DELETE FROM t RETURNING id"),
		} {
			if _, complete := errors.AsType[*envelope.Error](err); complete || !errors.Is(err, full) || !strings.Contains(err.Error(), ranToItsEnd) {
				t.Errorf("got %v", err)
			}
		}
	}, "sqlite")
}

func TestLostLinkLeavesAnyStatementThatMayWriteInDoubt(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		base := s.NewDatabase(t)
		for statement, inDoubt := range map[string]bool{
			"COMMIT": true, "EXECUTE add_order": true, "REFRESH MATERIALIZED VIEW v": true, "SELECT 1 INTO copied": true, "SELECT add_order()": true,
			"SELECT count(*) FROM t": false, "SHOW work_mem": false, "EXPLAIN DELETE FROM t": false,
		} {
			d, link := base.ThroughProxy(t)
			db := d.Open(t, "pgx+json")
			held, _ := link.Hold(statement)
			go func() {
				<-held
				link.Close()
			}()
			text := written(t, func(w io.Writer) error { return rowjson.Exec(t.Context(), w, db, statement) })
			if e := envelopetest.Want(t, text, envelope.ConnectionFailed); strings.Contains(e.Summary, "It is unknown whether") != inDoubt {
				t.Errorf("%s: the summary is: %s", statement, e.Summary)
			}
		}
	}, "postgres")
}

// embedding is a pool as sqlx and others hand it out.
type embedding struct{ *sql.DB }

func TestStatementThatWasNeverSentIsNotInDoubt(t *testing.T) {
	eachDB(t, wrappedOrNot, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		db.SetMaxOpenConns(1)
		tx, err := db.Begin()
		if err != nil {
			t.Fatal(err)
		}
		defer tx.Rollback()
		exec := func(e rowjson.Execer, timeout time.Duration) {
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			defer cancel()
			text := written(t, func(w io.Writer) error { return rowjson.Exec(ctx, w, e, "DELETE FROM t") })
			if got := envelopetest.Want(t, text, envelope.Timeout).Summary; got != "the call ran past its deadline" {
				t.Errorf("%T: the summary is: %s", e, got)
			}
		}
		exec(tx, 0)
		exec(db, 10*time.Millisecond) // it waits for the pool
		if strings.HasSuffix(t.Name(), "+json") {
			exec(embedding{db}, 10*time.Millisecond)
		}
	}, "postgres")
}

// audited runs statements of its own on another database, before and after the caller's.
type audited struct{ db, log *sql.DB }

func (a audited) note(ctx context.Context) {
	_, _ = a.log.ExecContext(ctx, "UPDATE t SET name = 'noted'")
	_ = readAll(a.log.QueryContext(ctx, "SELECT 1"))
}

func (a audited) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	a.note(ctx)
	defer a.note(ctx)
	return a.db.QueryContext(ctx, query, args...)
}

func (a audited) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	a.note(ctx)
	defer a.note(ctx)
	return a.db.ExecContext(ctx, query, args...)
}

func TestStatementsOfHooksAreNotTakenForTheCallsOwn(t *testing.T) {
	log, err := sql.Open("sqlite+json", t.TempDir()+"/log.db")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	if _, err := log.Exec(cases.Table[0]); err != nil {
		t.Fatal(err)
	}
	eachDB(t, wrappedOrNot, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		const values = "SELECT 1.10, ARRAY[1], now()::date - now()::date"
		if got, want := envelopetest.Query(t, audited{db, log}, values), envelopetest.Query(t, db, values); got != want {
			t.Errorf("got %swant %s", got, want)
		}
		if !strings.HasSuffix(t.Name(), "+json") {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		text := queried(t, ctx, rowjson.Options{MaxRows: 2}, audited{db, log}, d.Numbers(endless))
		if wantPartial(t, text, envelope.ResultTooLarge); ctx.Err() != nil || strings.Contains(text, cursor.Unconfirmed) {
			t.Errorf("the limit did not stop the query: %s", text)
		}
	}, "postgres")
}

// shadowed sends each query to a second database first, as a migration does to compare the two.
type shadowed struct {
	db, shadow *sql.DB
	use        func(*sql.Rows, error) error
	err        error
}

func (s *shadowed) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	s.err = s.use(s.shadow.QueryContext(ctx, query, args...))
	return s.db.QueryContext(ctx, query, args...)
}

func TestHookWithTheSameSQLIsNotTakenForTheCall(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		other := d.NewDatabase(t)
		other.Exec(t, cases.Table[0], "INSERT INTO t VALUES (1, 'shadow')")
		shadow := other.Open(t, d.Driver+"+json")
		var open *sql.Rows
		for name, use := range map[string]func(*sql.Rows, error) error{
			"reads":       readAll,
			"closes":      func(rows *sql.Rows, err error) error { return errors.Join(err, rows.Close()) },
			"leaves open": func(rows *sql.Rows, err error) error { open = rows; return err },
		} {
			q := &shadowed{db: db, shadow: shadow, use: use}
			wantData(t, envelopetest.Query(t, q, "SELECT name FROM t WHERE id = 1"), "", `[["a"]]`)
			if refused := q.err != nil && strings.Contains(q.err.Error(), "a context of its own"); refused != (name == "reads") {
				t.Errorf("a hook that %s its rows got %v", name, q.err)
			}
		}
		if err := open.Close(); err != nil {
			t.Error(err)
		}
	}, "postgres", "mariadb", "sqlite")
}

// caching is middleware that counts the results that it has seen whole, which a cache would keep.
type caching struct {
	sqlmw.NullInterceptor
	kept int
}

func (c *caching) RowsNext(_ context.Context, rows driver.Rows, dest []driver.Value) error {
	err := rows.Next(dest)
	if errors.Is(err, io.EOF) {
		c.kept++
	}
	return err
}

func TestCacheAboveTheWrapperKeepsNoEmptyResult(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		cache := new(caching)
		above := sql.OpenDB(foreignConnector{foreign{sqlmw.Driver(db.Driver(), cache)}, d.DSN})
		defer above.Close()
		wantData(t, envelopetest.Query(t, above, "SELECT name FROM t WHERE id = 1"), "", `[["a"]]`)
		if err := readAll(above.Query("SELECT 1")); err != nil || cache.kept != 1 {
			t.Errorf("the cache has %d results, want only the application's: %v", cache.kept, err)
		}
	}, "sqlite")
}

type panickingValue struct{}

func (panickingValue) Value() (driver.Value, error) { panic("no value") }

func TestPanicOfAnArgumentGoesOnUp(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		db := s.NewDatabase(t).Open(t, s.Driver)
		recovered := make(chan any)
		go func() {
			defer func() { recovered <- recover() }()
			_ = rowjson.Query(t.Context(), io.Discard, db, "SELECT ?", panickingValue{})
		}()
		select {
		case cause := <-recovered:
			if cause != "no value" {
				t.Errorf("recovered %v", cause)
			}
		case <-time.After(20 * time.Second):
			t.Error("the call hangs")
		}
	}, "sqlite")
}

// foreign is middleware that hides its driver's connector, and so the context of a dial.
type foreign struct{ driver.Driver }

type foreignConnector struct {
	foreign
	dsn string
}

func (c foreignConnector) Connect(context.Context) (driver.Conn, error) { return c.Open(c.dsn) }
func (c foreignConnector) Driver() driver.Driver                        { return c.foreign }

func TestEndOfTheContextFreesTheConnectionWhileTheWriterBlocks(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		bare, wrapped := d.Open(t, s.Driver), d.Open(t, s.Driver+"+json")
		beneathMiddleware := sql.OpenDB(foreignConnector{foreign{wrapped.Driver()}, d.DSN})
		defer beneathMiddleware.Close()
		for _, db := range []*sql.DB{bare, wrapped, beneathMiddleware} {
			ctx, cancel := context.WithCancel(t.Context())
			text := interrupted(t, ctx, d, db, func() {
				cancel()
				dbtest.Eventually(t, "the connection is back in the pool", func() bool { return db.Stats().InUse == 0 })
			})
			if wantPartial(t, text, envelope.Canceled); strings.Contains(text, cursor.Unconfirmed) {
				t.Error("the stop is unconfirmed")
			}
		}
	}, "postgres", "sqlite")
}

func TestCallDoesNotWaitForADialThatIgnoresItsContext(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d, link := s.NewDatabase(t).ThroughProxy(t)
		db := sql.OpenDB(rowjson.WrapConnector(foreignConnector{foreign{d.Open(t, s.Driver).Driver()}, d.DSN}))
		defer db.Close()
		envelopetest.Query(t, db, "SELECT 1")
		link.HoldNewConnections()
		for _, dial := range []string{"for the KILL", "for the query"} {
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			returned := make(chan error, 1)
			go func() { returned <- rowjson.Query(ctx, io.Discard, db, "SELECT sleep(0.2)") }()
			select {
			case err := <-returned:
				if err == nil && dial == "for the query" { // without its KILL, the first one runs to its end
					t.Error("the call succeeded without a connection")
				}
			case <-time.After(20 * time.Second):
				t.Errorf("the call waits for the dial %s", dial)
			}
			cancel()
			db.SetMaxIdleConns(0)
		}
	}, "mariadb")
}

func TestCancelBeforeATransactionsStatementIsSentLeavesNoDoubt(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d, link := s.NewDatabase(t).ThroughProxy(t)
		tx, err := d.Open(t, s.Driver+"+json").Begin()
		if err != nil {
			t.Fatal(err)
		}
		defer tx.Rollback()
		held, release := link.Hold("CONNECTION_ID") // which is asked before a connection's first statement
		defer release()
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			<-held
			cancel()
		}()
		if e := envelopetest.Want(t, queried(t, ctx, rowjson.Options{}, tx, "SELECT sleep(1)"), envelope.Canceled); strings.Contains(e.Summary, cursor.Unconfirmed) {
			t.Errorf("the summary is: %s", e.Summary)
		}
	}, "mariadb")
}
