package rowhttp_test

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/rowhttp"
)

func queryAs(t *testing.T, f rowjson.Format, db *sql.DB, text string) writeFunc {
	s := streamer(t, rowjson.Options{Format: f})
	return func(ctx context.Context, w io.Writer) error { return s.Query(ctx, w, db, text) }
}

func paged(page rowjson.Page, fn writeFunc) writeFunc {
	return func(ctx context.Context, w io.Writer) error { return fn(ctx, page.Writer(w)) }
}

func TestEachFormatHasItsStatusAndContentType(t *testing.T) {
	onSQLite(t, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		const one, none = "SELECT id FROM t WHERE id = 1", "SELECT id FROM t WHERE false"
		const json, ndjson, csv = "application/json", "application/x-ndjson", "text/csv; charset=utf-8"
		array := streamer(t, rowjson.Options{Format: rowjson.Array, MinRowsAffected: 1})
		exec := func(text string) writeFunc {
			return func(ctx context.Context, w io.Writer) error { return array.Exec(ctx, w, db, text) }
		}
		captured := func(name, text string) writeFunc {
			return func(ctx context.Context, w io.Writer) error {
				return array.Capture(ctx, w, func(ctx context.Context) error {
					return errors.Join(readAll(ctx, db, "SELECT 'secret'"), readAll(rowjson.WithName(ctx, name), db, text))
				})
			}
		}
		notFound := `{"success":false,"tool":"run_query","summary":"no row was found","data":[],"errorCode":"NOT_FOUND"}` + "\n"
		for name, c := range map[string]struct {
			fn                writeFunc
			status            int
			contentType, body string
		}{
			"array":            {queryAs(t, rowjson.Array, db, one), 200, json, `[{"id":1}]` + "\n"},
			"object":           {queryAs(t, rowjson.Object, db, one), 200, json, `{"id":1}` + "\n"},
			"no object":        {queryAs(t, rowjson.Object, db, none), 404, json, notFound},
			"NDJSON":           {queryAs(t, rowjson.NDJSON, db, one), 200, ndjson, `{"id":1}` + "\n"},
			"empty NDJSON":     {queryAs(t, rowjson.NDJSON, db, none), 200, ndjson, ""},
			"CSV":              {queryAs(t, rowjson.CSV, db, one), 200, csv, "\ufeffid\r\n1\r\n"},
			"raw CSV":          {queryAs(t, rowjson.RawCSV, db, one), 200, csv, "id\n1\n"},
			"CSV that fails":   {steps(queryAs(t, rowjson.CSV, db, one), returns(sql.ErrNoRows)), 404, json, notFound},
			"page":             {paged(rowjson.Page{Fields: map[string]int{"total": 1}}, query(db, one)), 200, json, `{"items":[{"id":1}],"total":1}` + "\n"},
			"Exec":             {exec("UPDATE t SET id = id"), 204, "", ""},
			"Exec of no row":   {exec("DELETE FROM t WHERE false"), 404, json, strings.Replace(notFound, "run_query", "execute_sql", 1)},
			"Exec, then Query": {steps(exec("UPDATE t SET id = id"), queryAs(t, rowjson.Object, db, one)), 200, json, `{"id":1}` + "\n"},
			"Capture":          {captured("ids", one), 200, json, `[{"id":1}]` + "\n"},
			"captured page":    {paged(rowjson.Page{}, captured("ids", one)), 200, json, `{"items":[{"id":1}]}` + "\n"},
			"captured write":   {captured("", "UPDATE t SET id = id"), 204, "", ""},
		} {
			for way, fn := range map[string]writeFunc{"plain": c.fn, "tee": teed(c.fn)} {
				r := serve(t, serverOptions{}, fn).fetch(t, http.MethodGet)
				if r.status != c.status || r.header.Get("Content-Type") != c.contentType || r.body != c.body || r.broken {
					t.Errorf("%s, %s: got %v, want %d %s %q", name, way, r, c.status, c.contentType, c.body)
				}
			}
		}
	})
}

func TestStreamEndsOnlyIfTheFunctionSucceeds(t *testing.T) {
	onSQLite(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		long := "SELECT hex(zeroblob(500)) AS x FROM (" + d.Numbers(2) + ")"
		for name, c := range map[string]struct {
			fn            writeFunc
			ends, failsAs string
		}{
			"array":  {queryAs(t, rowjson.Array, db, long), `0"}]` + "\n", `0"}`},
			"NDJSON": {queryAs(t, rowjson.NDJSON, db, long), `0"}` + "\n", `0"}` + "\n{"},
			"CSV":    {queryAs(t, rowjson.RawCSV, db, long), "0\n", "0\n\""},
			"page":   {paged(rowjson.Page{}, query(db, long)), `0"}]}` + "\n", `0"}`},
		} {
			o := serverOptions{responder: unbuffered, header: http.Header{"Content-Type": {"text/x-own"}}}
			r := serve(t, o, c.fn).fetch(t, http.MethodGet)
			if r.broken || !strings.HasSuffix(r.body, c.ends) || r.header.Get("Content-Type") != "text/x-own" {
				t.Errorf("%s: %v, broken: %t, ends with %q", name, r.header, r.broken, r.body[len(r.body)-10:])
			}
			r = serve(t, o, steps(c.fn, returns(errors.New("commit")))).fetch(t, http.MethodGet)
			if !r.broken || !strings.HasSuffix(r.body, c.failsAs) {
				t.Errorf("%s that fails: broken: %t, ends with %q", name, r.broken, r.body[len(r.body)-10:])
			}
		}

		huge := queryAs(t, rowjson.Object, db, "SELECT hex(zeroblob(50000)) AS x")
		status, body := serve(t, serverOptions{responder: unbuffered}, steps(huge, returns(sql.ErrNoRows))).get(t)
		if envelopetest.Want(t, body, envelope.NotFound); status != 404 {
			t.Errorf("an object was sent before its function returned: status %d", status)
		}
	})
}

func TestETag(t *testing.T) {
	onSQLite(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		o := serverOptions{responder: rowhttp.Responder{ETag: true, Buffer: 1}, header: http.Header{"Cache-Control": {"private"}}}
		e := serve(t, o, query(db, "SELECT * FROM t"))
		etag := e.fetch(t, http.MethodGet).header.Get("Etag")
		for known, want := range map[string]int{etag: 304, `"other", W/` + etag: 304, "*": 304, `"other"`: 200} {
			for _, method := range []string{http.MethodGet, http.MethodHead} {
				r := e.fetch(t, method, "If-None-Match", known)
				if r.status != want || r.header.Get("Etag") != etag || r.header.Get("Cache-Control") != "private" {
					t.Errorf("%s with %s: got %v", method, known, r)
				}
			}
		}
		if r := e.fetch(t, http.MethodPost, "If-None-Match", etag); r.status != 200 || r.header.Get("Etag") != "" {
			t.Errorf("POST: got %v", r)
		}
		d.Exec(t, "DELETE FROM t WHERE id = 1")
		if r := e.fetch(t, http.MethodGet, "If-None-Match", etag); r.status != 200 || r.header.Get("Etag") == etag {
			t.Errorf("after a change: got %v", r)
		}
		for name, fn := range map[string]writeFunc{"a failure": returns(sql.ErrNoRows), "a stream": query(db, longRows(d.Server))} {
			if r := serve(t, o, fn).fetch(t, http.MethodGet, "If-None-Match", "*"); r.status == 304 || r.header.Get("Etag") != "" {
				t.Errorf("%s: got %d %v", name, r.status, r.header)
			}
		}
		o.header = http.Header{"Etag": {`"v7"`}}
		if r := serve(t, o, emptyDocument).fetch(t, http.MethodGet, "If-None-Match", `"v7"`); r.status != 304 {
			t.Errorf("the handler's own ETag: got %v", r)
		}
	})
}
