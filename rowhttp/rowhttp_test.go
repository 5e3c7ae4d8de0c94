package rowhttp_test

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/drivers/postgres"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/rowhttp"
)

const hidden = "the server could not complete the request"

// longRows selects 100 rows, which an unbuffered response sends in three parts.
func longRows(s *dbtest.Server) string {
	return "SELECT n, '" + strings.Repeat("x", 700) + "' AS x FROM (" + s.Numbers(2) + ") numbers"
}

func query(db *sql.DB, text string) writeFunc {
	return func(ctx context.Context, w io.Writer) error { return rowjson.Query(ctx, w, db, text) }
}

// capture reads the rows of a named query under Capture, and then returns verdict.
func capture(db *sql.DB, text string, verdict error) writeFunc {
	return func(ctx context.Context, w io.Writer) error {
		return rowjson.Capture(ctx, w, func(ctx context.Context) error {
			return cmp.Or(readAll(rowjson.WithName(ctx, "rows"), db, text), verdict)
		})
	}
}

func readAll(ctx context.Context, db *sql.DB, text string) error {
	rows, err := db.QueryContext(ctx, text)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
	}
	return rows.Err()
}

func returns(err error) writeFunc { return func(context.Context, io.Writer) error { return err } }

// steps runs each step, and returns only the last one's error.
func steps(all ...writeFunc) writeFunc {
	return func(ctx context.Context, w io.Writer) (err error) {
		for _, step := range all {
			err = step(ctx, w)
		}
		return err
	}
}

// teed hides the writer from fn in one that passes writes on.
func teed(fn writeFunc) writeFunc {
	return func(ctx context.Context, w io.Writer) error { return fn(ctx, io.MultiWriter(w, io.Discard)) }
}

type gzipWriter struct {
	http.ResponseWriter
	zip *gzip.Writer
}

func (w gzipWriter) Write(p []byte) (int, error) { return w.zip.Write(p) }

func (w gzipWriter) Flush() {
	_ = w.zip.Flush()
	w.ResponseWriter.(http.Flusher).Flush()
}

// gzipped is middleware whose writer has no Unwrap, and so hides the connection.
func gzipped(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		zip, _ := gzip.NewWriterLevel(w, gzip.NoCompression)
		defer zip.Close()
		next.ServeHTTP(gzipWriter{w, zip}, r)
	})
}

func TestVerdictDecidesStatusAndBody(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, cases.Table...)
		db := d.Open(t, s.Driver+"+json")
		const shortSQL, manyRows = "SELECT * FROM t", 100
		longSQL := longRows(s)
		short, long, wrong := query(db, shortSQL), query(db, longSQL), query(db, "SELECT * FROM secret")
		own := errors.New("secret of the program")
		denied := &envelope.Error{Code: envelope.PermissionDenied, Summary: "not yours", Err: sql.ErrNoRows}

		for _, c := range []struct {
			name    string
			fn      writeFunc
			status  int
			code    envelope.Code
			summary string // how it begins
			rows    int
			logged  string // within Respond's error
		}{
			{"rows", short, 201, "", "3 rows", 3, ""},
			{"captured rows", capture(db, shortSQL, nil), 201, "", "3 rows", 3, ""},
			{"long", long, 200, "", "100 rows", manyRows, ""},
			{"long capture", capture(db, longSQL, nil), 201, "", "100 rows", manyRows, ""},
			{"constraint", func(ctx context.Context, w io.Writer) error {
				return rowjson.Exec(ctx, w, db, "INSERT INTO t VALUES (1, 'a')")
			}, 409, envelope.ConstraintViolation, "", 0, "CONSTRAINT_VIOLATION"},
			{"driver's error after rows", steps(short, func(ctx context.Context, _ io.Writer) error {
				_, err := db.ExecContext(ctx, "INSERT INTO t VALUES (1, 'a')")
				return fmt.Errorf("saving: %w", err)
			}), 409, envelope.ConstraintViolation, "", 0, "saving"},
			{"wrong SQL", wrong, 500, envelope.TableNotFound, hidden, 0, "secret"},
			{"ignored failure", steps(wrong, returns(nil)), 500, envelope.TableNotFound, hidden, 0, "secret"},
			{"own error", returns(own), 500, envelope.InternalError, hidden, 0, "secret"},
			{"own error after rows", steps(short, returns(own)), 500, envelope.InternalError, hidden, 0, "secret"},
			{"own error after many rows", steps(long, returns(own)), 200, envelope.InternalError, hidden, manyRows, "secret"},
			{"own error in a long capture", capture(db, longSQL, own), 500, envelope.InternalError, hidden, 0, "secret"},
			{"own code in a long capture", capture(db, longSQL, denied), 403, envelope.PermissionDenied, "not yours", 0, "not yours"},
			{"own code after a long capture", steps(capture(db, longSQL, nil), returns(denied)), 403, envelope.PermissionDenied, "not yours", 0, "not yours"},
			{"own error that looks like the network's", returns(io.ErrUnexpectedEOF), 500, envelope.InternalError, hidden, 0, "EOF"},
			{"deadline", returns(context.DeadlineExceeded), 504, envelope.Timeout, "the request took too long", 0, "deadline"},
			{"own code", capture(db, shortSQL, denied), 403, envelope.PermissionDenied, "not yours", 0, "not yours"},
			{"own code after many rows", steps(long, returns(denied)), 200, envelope.PermissionDenied, "not yours", manyRows, "not yours"},
			{"no rows", returns(fmt.Errorf("user: %w", sql.ErrNoRows)), 404, envelope.NotFound, "no row was found", 0, "user"},
			{"no rows in a capture", capture(db, shortSQL, sql.ErrNoRows), 404, envelope.NotFound, "no row was found", 0, "no rows"},
			{"nothing written", returns(nil), 500, envelope.InternalError, hidden, 0, "without writing"},
			{"retry", steps(wrong, long), 200, "", "100 rows", manyRows, ""},
			{"two documents", steps(short, short, returns(nil)), 500, envelope.InternalError, hidden, 0, "second document"},
			{"two long documents", steps(long, long), 200, envelope.InternalError, hidden, manyRows, "second document"},
			{"a document for another writer", steps(func(ctx context.Context, _ io.Writer) error {
				return wrong(ctx, io.Discard)
			}, short), 201, "", "3 rows", 3, ""},
			{"own bytes", func(_ context.Context, w io.Writer) error {
				_, _ = io.WriteString(w, "secret")
				return nil
			}, 500, envelope.InternalError, hidden, 0, "takes only"},
			{"buffered", func(ctx context.Context, w io.Writer) error {
				buffered := bufio.NewWriter(w)
				return errors.Join(short(ctx, buffered), buffered.Flush())
			}, 500, envelope.InternalError, hidden, 0, "unbuffered"},
		} {
			ways := map[string]writeFunc{"plain": c.fn}
			if s.Engine == "sqlite" { // the writers do not depend on the engine
				ways["gzip"], ways["tee"] = c.fn, teed(c.fn)
			}
			for way, fn := range ways {
				t.Run(c.name+"/"+way, func(t *testing.T) {
					o := serverOptions{responder: rowhttp.Responder{SuccessStatus: 201, Buffer: 1}}
					if way == "gzip" {
						o.middleware = gzipped
					}
					e := serve(t, o, fn)
					status, body := e.get(t)
					doc, rows := envelopetest.Want(t, body, c.code), 0
					for _, result := range doc.Data {
						rows += len(result.Rows)
					}
					if status != c.status || rows != c.rows || !strings.HasPrefix(doc.Summary, c.summary) || strings.Contains(body, "secret") {
						t.Errorf("status %d with %d rows and the summary %q; want %d, %d and %q", status, rows, doc.Summary, c.status, c.rows, c.summary)
					}
					if err := await(t, e.returned); (err == nil) != (c.logged == "") || !strings.Contains(fmt.Sprint(err), c.logged) {
						t.Errorf("Respond returned %v, want %q", err, c.logged)
					}
				})
			}
		}

		for _, text := range []string{shortSQL, longSQL + " ORDER BY n"} {
			if _, body := serve(t, serverOptions{}, query(db, text)).get(t); body != envelopetest.Query(t, db, text) {
				t.Errorf("the body is not what Query writes: %.200s", body)
			}
		}
	}, "postgres", "sqlite")
}

func TestFailuresOfTheServerAfterTheRows(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE seats (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
		db := d.Open(t, "pgx+json")
		for rows, want := range map[int]int{2: 409, 100: 200} {
			status, body := serve(t, serverOptions{responder: unbuffered}, func(ctx context.Context, w io.Writer) error {
				tx, err := db.BeginTx(ctx, nil)
				if err != nil {
					return err
				}
				defer tx.Rollback()
				if err := rowjson.Query(ctx, w, tx, "INSERT INTO seats SELECT greatest(generate_series(1, $1::int), 2) RETURNING n, repeat('x', 700)", rows); err != nil {
					return err
				}
				return tx.Commit()
			}).get(t)
			if envelopetest.Want(t, body, envelope.ConstraintViolation); status != want {
				t.Errorf("a commit that fails after %d rows: status %d, want %d", rows, status, want)
			}
		}

		status, body := serve(t, serverOptions{responder: unbuffered}, query(db,
			"SELECT CASE WHEN n < 100 THEN repeat('x', 700) ELSE current_setting('secret' || n) END FROM generate_series(1, 100) n")).get(t)
		if doc := envelopetest.Decode(t, body); status != 200 || doc.Success || doc.Summary != hidden || !doc.Data[0].Partial {
			t.Errorf("a failure among the rows: status %d, ending %s", status, body[len(body)-200:])
		}
	}, "postgres")
}

func TestNativePgx(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		conn, err := pgx.Connect(t.Context(), s.NewDatabase(t).DSN)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
		native := func(text string) writeFunc {
			return func(ctx context.Context, w io.Writer) error { return postgres.Query(ctx, w, conn, text) }
		}
		for _, c := range []struct {
			fn     writeFunc
			status int
			code   envelope.Code
		}{
			{native("SELECT 1"), 200, ""},
			{native("SELECT 1 / 0"), 400, envelope.DataError},
			{native("SELECT * FROM secret"), 500, envelope.TableNotFound},
			{steps(native("SELECT 1"), returns(pgx.ErrNoRows)), 404, envelope.NotFound},
			{steps(native(longRows(s)), returns(errors.New("secret"))), 200, envelope.InternalError},
		} {
			status, body := serve(t, serverOptions{responder: unbuffered}, c.fn).get(t)
			if envelopetest.Want(t, body, c.code); status != c.status || strings.Contains(body, "secret") {
				t.Errorf("got %d %.200s, want %d", status, body, c.status)
			}
		}
	}, "postgres")
}

func TestClientLearnsThatAFailedWriteHasTakenEffect(t *testing.T) {
	onSQLite(t, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		limited := streamer(t, rowjson.Options{MaxRows: 1})
		for statement, want := range map[string]string{
			"SELECT id FROM t":                     "the result is too large",
			"UPDATE t SET name = 'z' RETURNING id": "the result is too large, and whatever the statement wrote may have taken effect",
		} {
			_, body := serve(t, serverOptions{}, func(ctx context.Context, w io.Writer) error { return limited.Query(ctx, w, db, statement) }).get(t)
			if got := envelopetest.Want(t, body, envelope.ResultTooLarge).Summary; got != want {
				t.Errorf("%s: the summary is %q, want %q", statement, got, want)
			}
		}
	})
}

func TestDatabaseThatIsDownWhenATransactionBeginsIsUnavailable(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d, link := s.NewDatabase(t).ThroughProxy(t)
		db := d.Open(t, s.Driver+"+json")
		link.Close()
		status, body := serve(t, serverOptions{}, func(ctx context.Context, _ io.Writer) error {
			_, err := db.BeginTx(ctx, nil)
			return fmt.Errorf("beginning: %w", err)
		}).get(t)
		if envelopetest.Want(t, body, envelope.ConnectionFailed); status != http.StatusServiceUnavailable {
			t.Errorf("status %d", status)
		}
	}, "postgres", "mariadb")
}

// emptyDocument succeeds without a database.
func emptyDocument(ctx context.Context, w io.Writer) error {
	var doc document.Writer
	doc.Stream(ctx, w, document.Options{Tool: "t"})
	return doc.Finish(nil)
}

func TestSuccessStatus(t *testing.T) {
	for asked, want := range map[int]int{0: 200, 202: 202, 204: 204, 302: 500, -1: 500} {
		e := serve(t, serverOptions{responder: rowhttp.Responder{SuccessStatus: asked}}, emptyDocument)
		status, body := e.get(t)
		if err := await(t, e.returned); status != want || (err != nil) != (want == 500) || (body == "") != (want == 204) {
			t.Errorf("SuccessStatus %d: got %d %s and %v", asked, status, body, err)
		}
	}
}

func TestPanicFailsTheResponseAndGoesOn(t *testing.T) {
	recovered := make(chan error, 1)
	aborting := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer func() {
				recovered <- fmt.Errorf("%v", recover())
				panic(http.ErrAbortHandler) // which the server treats as any panic, but does not log
			}()
			next.ServeHTTP(w, r)
		})
	}
	status, body := serve(t, serverOptions{middleware: aborting}, steps(emptyDocument, func(context.Context, io.Writer) error { panic("secret") })).get(t)
	doc := envelopetest.Want(t, body, envelope.InternalError)
	if value := await(t, recovered).Error(); status != 500 || doc.Summary != hidden || value != "secret" {
		t.Errorf("got %d %s, and recovered %s", status, body, value)
	}
}

type panickingWriter struct{ http.ResponseWriter }

func (panickingWriter) Write([]byte) (int, error) { panic("from Write") }

func TestPanicOfTheResponseWriterReachesTheHandler(t *testing.T) {
	defer func() {
		if value := recover(); value != "from Write" {
			t.Errorf("recovered %v", value)
		}
	}()
	_ = rowhttp.Respond(panickingWriter{httptest.NewRecorder()}, httptest.NewRequest("GET", "/", nil), emptyDocument)
}

func TestWriterIsDeadOnceRespondHasReturned(t *testing.T) {
	var kept io.Writer
	recorder := httptest.NewRecorder()
	err := rowhttp.Respond(recorder, httptest.NewRequest("GET", "/", nil), func(ctx context.Context, w io.Writer) error {
		kept = w
		return emptyDocument(ctx, w)
	})
	if late := emptyDocument(t.Context(), kept); err != nil || late == nil {
		t.Errorf("Respond returned %v, and a later call %v", err, late)
	}
	envelopetest.Want(t, recorder.Body.String(), "")
}
