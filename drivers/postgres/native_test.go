package postgres_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/drivers/postgres"
	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/enginetest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/rowhttp"
)

// queriers returns each kind that is not in a transaction.
func queriers(t *testing.T, d *dbtest.Database) []postgres.Querier {
	pool := newPool(t, d)
	held, err := pool.Acquire(t.Context())
	must(t, err)
	t.Cleanup(held.Release)
	return []postgres.Querier{connect(t, d), pool, held}
}

// goValues shows what a program's encoder is given, in every other column.
func goValues(odd bool) *rowjson.Rules {
	return &rowjson.Rules{Encoder: func(c rowjson.Column) (encode.Func, envelope.Type) {
		if strings.HasPrefix(c.Name, "odd") != odd {
			return nil, ""
		}
		return func(dst []byte, v driver.Value) []byte {
			return encode.Value(dst, fmt.Sprintf("%s %s %T %[3]v", c.DatabaseType, c.Type, v))
		}, ""
	}}
}

func TestNativeGivesTheSameBytesAsDatabaseSQL(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d, subject := s.NewDatabase(t), enginetest.On(t, s)
		setup, columns := subject.Table, []string{}
		for i, sample := range subject.Samples {
			if sample.Define != "" {
				setup = append(setup, sample.Define)
			}
			columns = append(columns, fmt.Sprintf("(%s)::%s AS %s%d", sample.Literal, sample.SQLType, []string{"even", "odd"}[i%2], i))
		}
		d.Exec(t, setup...)
		samples := "SELECT s.* FROM (VALUES (true), (false)) v (b) LEFT JOIN (SELECT " + strings.Join(columns, ", ") + ") s ON b"
		statements := []string{samples, samples + " WHERE false", "UPDATE t SET name = name WHERE false"}
		for _, c := range subject.Cases {
			if c.Setup == nil {
				statements = append(statements, c.SQL)
			}
		}
		bare, kinds := d.Open(t, "pgx"), queriers(t, d)
		for _, o := range []rowjson.Options{{}, {Types: true, RowFormat: envelope.Records}, {Rules: goValues(true)}, {Rules: goValues(false), Types: true}} {
			general, err := rowjson.New(o)
			must(t, err)
			for i, statement := range statements {
				var want strings.Builder
				if err := general.Query(t.Context(), &want, bare, statement); i == 0 {
					must(t, err)
				}
				if strings.HasPrefix(statement, "UPDATE") && strings.Contains(want.String(), `"success":true`) {
					continue // database/sql hides the count
				}
				if got := native(t, o, kinds[i%len(kinds)], statement); got != want.String() {
					t.Errorf("%s with %+v:\n got %swant %s", statement, o, got, &want)
				}
			}
		}
	}, "postgres")
}

func TestNativeTakesPgxArgumentsAndCountsWrites(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t AS VALUES (1), (2)")
		for _, q := range append(queriers(t, d), begin(t, newPool(t, d))) {
			wantRows(t, native(t, rowjson.Options{}, q, "SELECT @a::int[]", pgx.NamedArgs{"a": []int{1, 2}}), "[[[1,2]]]")
			wantRows(t, native(t, rowjson.Options{}, q, "SELECT $1::numeric", pgx.QueryResultFormatsByOID{1700: 1}, "1.10"), `[["1.10"]]`)
			var out strings.Builder
			must(t, postgres.Exec(t.Context(), &out, q, "UPDATE t SET column1 = $1", 3))
			if both := out.String() + native(t, rowjson.Options{}, q, "UPDATE t SET column1 = 4"); strings.Count(both, `"rowsAffected":2`) != 2 {
				t.Errorf("%T: %s", q, both)
			}
		}
	})
}

func TestNativeStopsItsStatementAndKeepsItsConnection(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t (n int)")
		monitor := d.Monitor(t)
		for _, q := range queriers(t, d) {
			for _, run := range []func(context.Context, io.Writer, postgres.Querier, string, ...any) error{postgres.Query, postgres.Exec} {
				ctx, cancel := context.WithCancel(t.Context())
				var out strings.Builder
				done := make(chan error)
				go func() { done <- run(ctx, &out, q, "INSERT INTO t SELECT 1 FROM pg_sleep(600) AS "+d.Database) }()
				dbtest.Eventually(t, "the statement runs", func() bool { return len(monitor.Running(t, "AS "+d.Database)) > 0 })
				cancel()
				if err := <-done; !errors.Is(err, context.Canceled) {
					t.Errorf("%T: got %v", q, err)
				}
				if e := envelopetest.Want(t, out.String(), envelope.Canceled); strings.Contains(e.Summary, cursor.Unconfirmed) || len(monitor.Running(t, "AS "+d.Database)) > 0 {
					t.Errorf("%T: it runs on: %s", q, e.Summary)
				}
			}
			envelopetest.Want(t, native(t, rowjson.Options{MaxRows: 3}, q, d.Numbers(12)), envelope.ResultTooLarge)
			wantRows(t, native(t, rowjson.Options{}, q, "SELECT count(*) FROM t"), "[[0]]")
		}
	})
}

// blockedWriter calls meanwhile in each write.
type blockedWriter struct{ meanwhile func() }

func (w blockedWriter) Write(p []byte) (int, error) {
	w.meanwhile()
	return len(p), nil
}

func TestNativePoolGetsItsConnectionBackWhileTheWriterBlocks(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		pool := newPool(t, d)
		ctx, cancel := context.WithCancel(t.Context())
		err := postgres.Query(ctx, blockedWriter{func() {
			cancel()
			dbtest.Eventually(t, "the connection is back in the pool", func() bool { return pool.Stat().AcquiredConns() == 0 })
		}}, pool, d.Numbers(12))
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestNativeTransactionSurvivesALimitAndRefusesOnceEnded(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t (n int)")
		pool := newPool(t, d)
		for _, tx := range []pgx.Tx{begin(t, pool), begin(t, connect(t, d)), begin(t, begin(t, pool))} {
			must(t, postgres.Exec(t.Context(), io.Discard, tx, "INSERT INTO t VALUES (1)"))
			envelopetest.Want(t, native(t, rowjson.Options{MaxRows: 3}, tx, d.Numbers(12)), envelope.ResultTooLarge)
			wantRows(t, native(t, rowjson.Options{}, tx, "TABLE t"), "[[1]]")
			must(t, tx.Rollback(t.Context()))
			for _, o := range []rowjson.Options{{}, {MaxRows: 1}, {Types: true}} {
				envelopetest.Want(t, native(t, o, tx, "SELECT 1"), envelope.SQLError)
			}
			if err := postgres.Exec(t.Context(), io.Discard, tx, "INSERT INTO t VALUES (2)"); !errors.Is(err, pgx.ErrTxClosed) {
				t.Errorf("Exec gave %v", err)
			}
		}
	})
}

func TestNativeNamesWhatItCannotRunOn(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		pool, conn := newPool(t, d), connect(t, d)
		wantRows(t, native(t, rowjson.Options{}, struct{ *pgxpool.Pool }{pool}, "SELECT 1"), "[[1]]")
		envelopetest.Want(t, native(t, rowjson.Options{}, struct{ postgres.Querier }{pool}, "SELECT 1"), envelope.InvalidArgument)
		envelopetest.Want(t, native(t, rowjson.Options{}, nil, "SELECT 1"), envelope.InvalidArgument)
		pool.Close()
		must(t, conn.Close(t.Context()))
		envelopetest.Want(t, native(t, rowjson.Options{}, pool, "SELECT 1"), envelope.ConnectionFailed)
		envelopetest.Want(t, native(t, rowjson.Options{}, conn, "SELECT 1"), envelope.ConnectionFailed)
	})
}

func TestNativeVerdictSetsTheHTTPStatus(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		pool := newPool(t, d)
		one, err := postgres.New(rowjson.Options{MinRows: 1})
		must(t, err)
		for query, want := range map[string]int{"SELECT 1": http.StatusOK, "SELECT 1 WHERE false": http.StatusNotFound, "SELECT 1/0": http.StatusBadRequest} {
			response := httptest.NewRecorder()
			err := rowhttp.Respond(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), func(ctx context.Context, w io.Writer) error {
				return one.Query(ctx, w, pool, query)
			})
			if e := envelopetest.Decode(t, response.Body.String()); response.Code != want || e.Success != (err == nil) {
				t.Errorf("%s: got %d and %v, want %d", query, response.Code, err, want)
			}
		}
	})
}

func TestKeptPlanServesOnlyTheSameColumns(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		conn, general := connect(t, d), d.Open(t, "pgx")
		queries := []string{"SELECT 1 AS a, 2 AS a", "SELECT 1 AS a, 2 AS b", "SELECT 1 AS a, true AS b", "SELECT 1 AS a"}
		for i := range 40 { // in two formats each, which is more than a connection keeps
			queries = append(queries, fmt.Sprintf("SELECT 1 AS c%d", i), queries[i%4])
		}
		for i, query := range queries {
			o := rowjson.Options{RowFormat: []envelope.RowFormat{envelope.Compact, envelope.Records, envelope.Records}[i%3]}
			s, err := rowjson.New(o)
			must(t, err)
			var want strings.Builder
			must(t, s.Query(t.Context(), &want, general, query))
			for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec} { // binary and text
				if got := native(t, o, conn, query, mode); got != want.String() {
					t.Fatalf("%s in %v:\n got %swant %s", query, mode, got, &want)
				}
			}
		}
	})
}
