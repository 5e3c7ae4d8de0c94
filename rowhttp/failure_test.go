package rowhttp_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/rowhttp"
)

const conflict = "the request conflicts with a rule or with stored data"

func streamer(t *testing.T, o rowjson.Options) *rowjson.Streamer {
	t.Helper()
	s, err := rowjson.New(o)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// onSQLite runs test on a database that holds the table t.
func onSQLite(t *testing.T, test func(*testing.T, *dbtest.Database, *sql.DB)) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, cases.Table...)
		test(t, d, d.Open(t, "sqlite+json"))
	}, "sqlite")
}

func TestClientSeesOnlyTheProgramsOwnWords(t *testing.T) {
	onSQLite(t, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		const duplicate, message = "INSERT INTO t VALUES (1, 'a')", "UNIQUE constraint failed"
		insert := query(db, duplicate)
		amended := func(amend func(*envelope.Error) error) writeFunc {
			return func(ctx context.Context, w io.Writer) error {
				failure, _ := errors.AsType[*envelope.Error](insert(ctx, w))
				return amend(failure)
			}
		}
		captured := func(fn writeFunc) writeFunc {
			return func(ctx context.Context, w io.Writer) error {
				return rowjson.Capture(ctx, w, func(ctx context.Context) error { return fn(ctx, io.Discard) })
			}
		}
		ruled := func(answer *envelope.Error) writeFunc {
			s := streamer(t, rowjson.Options{Rules: &rowjson.Rules{Failure: func(error) *envelope.Error { return answer }}})
			return func(ctx context.Context, w io.Writer) error { return s.Exec(ctx, w, db, duplicate) }
		}
		for name, c := range map[string]struct {
			fn      writeFunc
			status  int
			summary string // how it begins
		}{
			"returned":              {insert, 409, conflict},
			"ignored":               {steps(insert, returns(nil)), 409, conflict},
			"wrapped":               {amended(func(e *envelope.Error) error { return fmt.Errorf("saving: %w", e) }), 409, conflict},
			"copied":                {amended(func(e *envelope.Error) error { return new(*e) }), 409, conflict},
			"recoded":               {amended(func(e *envelope.Error) error { e.Code = envelope.DataError; return e }), 400, "a value is not valid"},
			"under another context": {func(context.Context, io.Writer) error { return insert(t.Context(), io.Discard) }, 409, conflict},
			"the driver's":          {func(ctx context.Context, _ io.Writer) error { return readAll(ctx, db, duplicate) }, 409, conflict},
			"captured":              {capture(db, duplicate, nil), 409, conflict},
			"a captured Query":      {captured(insert), 409, conflict},
			"a rule's code":         {ruled(&envelope.Error{Code: envelope.PermissionDenied}), 403, "permission was denied"},
			"a rule's words":        {ruled(&envelope.Error{Summary: "taken"}), 409, "taken"},
			"a captured rule":       {captured(ruled(&envelope.Error{Summary: "taken"})), 409, "taken"},
			"reworded":              {amended(func(e *envelope.Error) error { e.Summary = "taken"; return e }), 409, "taken"},
			"own":                   {amended(func(e *envelope.Error) error { return &envelope.Error{Code: e.Code, Summary: "taken", Err: e} }), 409, "taken"},
			"passed on":             {amended(func(e *envelope.Error) error { return &envelope.Error{Code: e.Code, Summary: e.Summary, Err: e} }), 409, message},
			"own, of the 5xx kind":  {returns(&envelope.Error{Code: envelope.InternalError, Summary: "secret"}), 500, hidden},
			"Error":                 {returns(rowhttp.Error(422, "no name")), 422, "no name"},
			"a wrapped Error":       {returns(fmt.Errorf("secret: %w", rowhttp.Error(503, "back at noon"))), 503, "back at noon"},
			"a captured Error":      {captured(returns(rowhttp.Error(401, ""))), 401, "Unauthorized"},
			"Error as a cause":      {returns(&envelope.Error{Code: envelope.NotFound, Summary: "gone", Err: rowhttp.Error(429, "slow")}), 404, "gone"},
			"Error of no failure":   {returns(rowhttp.Error(200, "secret")), 500, hidden},
		} {
			status, body := serve(t, serverOptions{}, c.fn).get(t)
			if doc := envelopetest.Decode(t, body); status != c.status || doc.Success || !strings.HasPrefix(doc.Summary, c.summary) {
				t.Errorf("%s: got %d %s, want %d %q", name, status, body, c.status, c.summary)
			}
		}
	})
}

func TestFailureCannotBeCachedOrTakenForASuccess(t *testing.T) {
	onSQLite(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		header := http.Header{
			"Cache-Control": {"public, max-age=60"}, "Etag": {`"v1"`}, "Last-Modified": {"Tue, 05 Mar 2024 01:02:03 GMT"}, "Expires": {"0"},
			"Content-Type": {"text/plain"}, "Content-Disposition": {"attachment"}, "X-Request-Id": {"7"},
		}
		failingAt := func(row int) writeFunc { // each row takes 10 KB
			return query(db, fmt.Sprintf("SELECT CASE n WHEN %d THEN abs(-9223372036854775807 - sign(n + 1)) ELSE hex(zeroblob(5000)) END FROM (%s)", row, d.Numbers(3)))
		}
		for _, c := range []struct {
			http2              bool
			buffer, held, past int // held and past are rows within and beyond the buffer
		}{{false, 0, 90, 110}, {true, 100 << 10, 9, 14}} {
			o := serverOptions{header: header, http2: c.http2, responder: rowhttp.Responder{Buffer: c.buffer}}
			for _, row := range []int{0, c.held} {
				r := serve(t, o, failingAt(row)).fetch(t, http.MethodGet)
				r.header.Del("Date")
				want := http.Header{
					"Cache-Control": {"no-store"}, "Content-Type": {"application/json"}, "Content-Length": {fmt.Sprint(len(r.body))},
					"X-Content-Type-Options": {"nosniff"}, "X-Request-Id": {"7"},
				}
				if doc := envelopetest.Want(t, r.body, envelope.DataError); r.status != 400 || r.broken || len(doc.Data) > 0 || fmt.Sprint(r.header) != fmt.Sprint(want) {
					t.Errorf("a failure at row %d: got %.300v", row, r)
				}
			}
			r := serve(t, o, failingAt(c.past)).fetch(t, http.MethodGet)
			if envelopetest.Want(t, r.body, envelope.DataError); r.status != 200 || !r.broken {
				t.Errorf("a failure past the buffer: status %d, and the connection was broken: %t", r.status, r.broken)
			}
		}
	})
}

func TestOnErrorSendsTheAPIsOwnBody(t *testing.T) {
	onSQLite(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		o := serverOptions{header: http.Header{"Etag": {`"v1"`}}, responder: unbuffered}
		o.responder.OnError = func(w http.ResponseWriter, _ *http.Request, status int, e *envelope.Error) {
			w.Header().Set("Content-Type", "application/problem+json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(e)
		}
		r := serve(t, o, query(db, "INSERT INTO t VALUES (1, 'a')")).fetch(t, http.MethodGet)
		want := `{"Code":"CONSTRAINT_VIOLATION","Summary":"` + conflict + `","Err":null,"SQLState":"","Constraint":""}` + "\n"
		if r.status != 409 || r.body != want || r.header.Get("Content-Type") != "application/problem+json" || r.header.Get("Etag") != "" {
			t.Errorf("got %v", r)
		}
		_, body := serve(t, o, steps(query(db, longRows(d.Server)), returns(sql.ErrNoRows))).get(t)
		envelopetest.Want(t, body, envelope.NotFound) // a stream ends as its format does
	})
}
