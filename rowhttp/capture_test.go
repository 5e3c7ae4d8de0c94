package rowhttp_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// captureAll runs statements under Capture. Those that begin with "named" get a name, and
// those that begin with "exec" go through ExecContext. A statement that fails is passed over.
func captureAll(db *sql.DB, statements ...string) writeFunc {
	return func(ctx context.Context, w io.Writer) error {
		return rowjson.Capture(ctx, w, func(ctx context.Context) error {
			for _, statement := range statements {
				ctx := ctx
				text, named := strings.CutPrefix(statement, "named ")
				if named {
					ctx = rowjson.WithName(ctx, "shown")
				}
				if text, isExec := strings.CutPrefix(text, "exec "); isExec {
					_, _ = db.ExecContext(ctx, text)
				} else {
					_ = readAll(ctx, db, text)
				}
			}
			return nil
		})
	}
}

func TestCaptureSendsOnlyNamedResults(t *testing.T) {
	onSQLite(t, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		const login, list = "SELECT 'secret' AS hash", "named SELECT id FROM t WHERE id = 1"
		for _, c := range []struct {
			statements []string
			status     int
			want       string // the data, or a part of Respond's error
		}{
			{[]string{login, list, login}, 200, `[{"name":"shown","columns":["id"],"rows":[[1]]}]`},
			{[]string{login, "named exec UPDATE t SET id = id"}, 200, `[{"name":"shown","columns":[],"rows":[],"rowsAffected":3}]`},
			{[]string{login, "exec UPDATE t SET id = id"}, 200, `[]`},
			{[]string{"UPDATE t SET id = id RETURNING 'secret'"}, 200, `[]`},
			{[]string{login}, 500, "WithName"},
			{[]string{"exec BEGIN; COMMIT", login}, 500, "WithName"},
			{[]string{"exec INSERT INTO t VALUES (1, 'a')"}, 500, "WithName"},
			{[]string{list, "SELECT abs(-9223372036854775806 - id) FROM t ORDER BY rowid"}, 400, "overflow"},
			{nil, 500, "No statement was seen"},
		} {
			fn := captureAll(db, c.statements...)
			for _, fn := range []writeFunc{fn, teed(fn)} {
				e := serve(t, serverOptions{}, fn)
				status, body := e.get(t)
				got, want := body, `"data":`+c.want+","
				if err := await(t, e.returned); c.status != 200 {
					got, want = fmt.Sprint(err), c.want
				}
				if status != c.status || !strings.Contains(got, want) || strings.Contains(body, "secret") {
					t.Errorf("%q: got %d %s, want %d %s", c.statements, status, got, c.status, c.want)
				}
			}
		}
	})
}

// nonEmptyWriter drops writes of no bytes, so a Capture cannot tell where it leads.
type nonEmptyWriter struct{ io.Writer }

func (w nonEmptyWriter) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	return w.Writer.Write(p)
}

func TestCaptureForAnotherWriterKeepsEveryResult(t *testing.T) {
	onSQLite(t, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		var audit strings.Builder
		status, body := serve(t, serverOptions{}, func(ctx context.Context, w io.Writer) error {
			return rowjson.Capture(ctx, &audit, func(ctx context.Context) error {
				return captureAll(db, "SELECT 'secret'", "named SELECT 1")(ctx, w)
			})
		}).get(t)
		if status != 200 || len(envelopetest.Decode(t, body).Data) != 1 || len(envelopetest.Decode(t, audit.String()).Data) != 2 {
			t.Errorf("the client got %d %s, and the other writer %s", status, body, &audit)
		}

		status, body = serve(t, serverOptions{}, func(ctx context.Context, w io.Writer) error {
			return captureAll(db, "SELECT 'secret'")(ctx, nonEmptyWriter{w})
		}).get(t)
		if status != 500 || strings.Contains(body, "secret") {
			t.Errorf("through a writer that hides where it leads: %d %s", status, body)
		}
	})
}

func TestCapturePastTheMemoryBoundFails(t *testing.T) {
	onSQLite(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		// Each of 100 records repeats a key of 700 KB, which is cheaper than to encode such cells.
		text := "SELECT n AS " + strings.Repeat("k", 700_000) + " FROM (" + d.Numbers(2) + ")"
		records := streamer(t, rowjson.Options{RowFormat: envelope.Records})
		e := serve(t, serverOptions{}, func(ctx context.Context, w io.Writer) error {
			return records.Capture(ctx, w, func(ctx context.Context) error { return readAll(rowjson.WithName(ctx, "rows"), db, text) })
		})
		status, body := e.get(t)
		envelopetest.Want(t, body, envelope.ResultTooLarge)
		if failure, _ := errors.AsType[*envelope.Error](await(t, e.returned)); status != 500 || !strings.Contains(failure.Summary, "64 MiB") {
			t.Errorf("got %d and %v", status, failure)
		}
	})
}
