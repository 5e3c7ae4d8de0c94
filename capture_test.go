package rowjson_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/internal/testkit/fakedriver"
)

func captureOf(t *testing.T, o rowjson.Options, fn func(context.Context) error) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return streamer(t, o).Capture(t.Context(), w, fn) })
}

// wantData checks a document's code, and the rows of each of its results.
func wantData(t *testing.T, text string, code envelope.Code, want ...string) {
	t.Helper()
	var got []string
	for _, r := range envelopetest.Want(t, text, code).Data {
		rows := envelopetest.Rows(r)
		if r.RowsAffected != nil {
			rows = fmt.Sprint(*r.RowsAffected, " affected")
		}
		if r.Partial {
			rows += " partial"
		}
		got = append(got, rows)
	}
	if !slices.Equal(got, want) {
		t.Errorf("data:\n got %.500q\nwant %.500q", got, want)
	}
}

func openFake(t *testing.T, d *fakedriver.Driver) *sql.DB {
	db := sql.OpenDB(rowjson.WrapConnector(d))
	t.Cleanup(func() { db.Close() })
	return db
}

// scripted returns a driver whose query "q" follows script.
func scripted(script fakedriver.Script) *fakedriver.Driver {
	return &fakedriver.Driver{Shape: fakedriver.All, Scripts: map[string]fakedriver.Script{"q": script, "one": {Sets: []int{1}}}}
}

func errorOf[T any](_ T, err error) error { return err }

func TestCaptureRecordsQueriesStatementsAndTransactions(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		earlier, err := db.Prepare("SELECT name FROM t WHERE id = " + d.Placeholder(1))
		if err != nil {
			t.Fatal(err)
		}
		defer earlier.Close()
		var name string
		got := captureOf(t, rowjson.Options{}, func(ctx context.Context) error {
			tx, err := db.BeginTx(ctx, nil)
			if err != nil {
				return err
			}
			return errors.Join(
				errorOf(tx.ExecContext(ctx, "UPDATE t SET name = 'z' WHERE id > "+d.Placeholder(1), 1)),
				readAll(tx.StmtContext(ctx, earlier).QueryContext(ctx, 2)),
				tx.Commit(),
				readAll(db.Query("SELECT 'not under the context'")),
				earlier.QueryRowContext(ctx, 1).Scan(&name),
			)
		})
		want := `{"success":true,"tool":"execute_sql","summary":"3 results, 2 rows, 2 rows affected","data":[` +
			`{"columns":[],"rows":[],"rowsAffected":2},{"columns":["name"],"rows":[["z"]]},` +
			`{"columns":["name"],"rows":[["a"]],"partial":true}],"errorCode":null}` + "\n"
		if got != want || name != "a" {
			t.Errorf("scanned %q\n got %swant %s", name, got, want)
		}
	})
}

func TestCaptureRecordsEveryResultSet(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		d.Exec(t, "CREATE PROCEDURE p() BEGIN SELECT 1; SELECT * FROM t WHERE id = 0; SELECT 'x', 2; END")
		got := captureOf(t, rowjson.Options{}, func(ctx context.Context) error { return readAll(db.QueryContext(ctx, "CALL p()")) })
		wantData(t, got, "", `[[1]]`, `[]`, `[["x",2]]`)
	}, "mariadb", "mysql")
}

func TestCaptureKeepsNestedQueriesWholeAndInOrder(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		got := captureOf(t, rowjson.Options{RowFormat: envelope.Records}, func(ctx context.Context) error {
			rows, err := db.QueryContext(ctx, "SELECT id FROM t ORDER BY id")
			if err != nil {
				return err
			}
			defer rows.Close()
			for id := 0; err == nil && rows.Next(); {
				err = errors.Join(rows.Scan(&id), readAll(db.QueryContext(ctx, "SELECT name FROM t WHERE id = "+d.Placeholder(1), id)))
			}
			return errors.Join(err, rows.Err())
		})
		wantData(t, got, "", `[[1],[2],[3]]`, `[["a"]]`, `[["b"]]`, `[["c"]]`)
		if !strings.Contains(got, `[{"name":"b"}]`) {
			t.Errorf("a result that waited is not in records: %s", got)
		}
	})
}

func TestCaptureKeepsParallelQueriesWholeAndInOrder(t *testing.T) {
	const queries, length = 8, 1000
	d := &fakedriver.Driver{Shape: fakedriver.All, Scripts: map[string]fakedriver.Script{}}
	var want []string
	for i := range queries {
		text := fmt.Sprint("query ", i)
		d.Scripts[text] = fakedriver.Script{Sets: []int{length}, Text: text}
		rows := make([]string, length)
		for n := range rows {
			rows[n] = fmt.Sprintf("[%d,%q]", n+1, text)
		}
		want = append(want, "["+strings.Join(rows, ",")+"]")
	}
	db := openFake(t, d)
	wantData(t, captureOf(t, rowjson.Options{}, func(ctx context.Context) error {
		var readers sync.WaitGroup
		errs, start := make([]error, queries), make(chan struct{})
		for i := range queries {
			rows, err := db.QueryContext(ctx, fmt.Sprint("query ", i)) //nolint:rowserrcheck // readAll does
			readers.Go(func() { <-start; errs[i] = readAll(rows, err) })
		}
		close(start)
		readers.Wait()
		return errors.Join(errs...)
	}), "", want...)
}

func TestCaptureBoundsOnlyWhatWaits(t *testing.T) {
	db := openFake(t, scripted(fakedriver.Script{Sets: []int{33}, Text: strings.Repeat("x", 1<<20)}))
	behind := func(ctx context.Context, queries int) error {
		open, err := db.QueryContext(ctx, "one") //nolint:rowserrcheck // it is never read
		if err != nil {
			return err
		}
		for range queries {
			err = errors.Join(err, readAll(db.QueryContext(ctx, "q")))
		}
		return errors.Join(err, open.Close())
	}
	err := rowjson.Capture(t.Context(), io.Discard, func(ctx context.Context) error { return errors.Join(behind(ctx, 1), behind(ctx, 1)) })
	if err != nil {
		t.Errorf("33 MiB waited, twice: %v", err)
	}
	wantData(t, captureOf(t, rowjson.Options{}, func(ctx context.Context) error {
		if err := behind(ctx, 2); err != nil {
			t.Errorf("the application got %v", err)
		}
		return nil
	}), envelope.ResultTooLarge, "[] partial")
}

func TestManySmallRowsCanWait(t *testing.T) {
	db := openFake(t, scripted(fakedriver.Script{Sets: []int{700_000}}))
	err := rowjson.Capture(t.Context(), io.Discard, func(ctx context.Context) error {
		open, err := db.QueryContext(ctx, "one") //nolint:rowserrcheck // it is never read
		if err != nil {
			return err
		}
		defer open.Close()
		return readAll(db.QueryContext(ctx, "q"))
	})
	if err != nil {
		t.Error(err)
	}
}

func TestCaptureStopsAtALimitOrAFailedWriterAndTheApplicationCarriesOn(t *testing.T) {
	db := openFake(t, scripted(fakedriver.Script{Sets: []int{10000}, Text: "text"}))
	count := func(ctx context.Context) error {
		rows, err := db.QueryContext(ctx, "q")
		if err != nil {
			return err
		}
		n := 0
		for ; rows.Next(); n++ {
		}
		if n != 10000 || rows.Err() != nil {
			t.Errorf("the application read %d rows: %v", n, rows.Err())
		}
		return nil
	}
	wantData(t, captureOf(t, rowjson.Options{MaxRows: 2}, count), envelope.ResultTooLarge, `[[1,"text"],[2,"text"]] partial`)
	wantData(t, captureOf(t, rowjson.Options{MaxBytes: 45}, count), envelope.ResultTooLarge, `[[1,"text"]] partial`)
	writes := 0
	err := rowjson.Capture(t.Context(), writerFunc(func([]byte) (int, error) { writes++; return 0, io.ErrClosedPipe }), count)
	if !errors.Is(err, io.ErrClosedPipe) || writes != 1 {
		t.Errorf("got %v after %d writes", err, writes)
	}
}

func TestCaptureLeavesNoDuplicateAfterRetries(t *testing.T) {
	for _, script := range []fakedriver.Script{{Sets: []int{1}, BadConns: 2}, {Sets: []int{1}, BadConns: 2, Skip: true}} {
		db := openFake(t, scripted(script))
		wantData(t, captureOf(t, rowjson.Options{}, func(ctx context.Context) error {
			return errors.Join(readAll(db.QueryContext(ctx, "q")), errorOf(db.ExecContext(ctx, "q")))
		}), "", `[[1,""]]`, "1 affected")
	}
}

func TestCaptureDoesNotDrainUnreadRows(t *testing.T) {
	d := scripted(fakedriver.Script{Sets: []int{1000}})
	db := openFake(t, d)
	got := captureOf(t, rowjson.Options{}, func(ctx context.Context) error { return db.QueryRowContext(ctx, "q").Scan(new(any), new(any)) })
	wantData(t, got, "", `[[1,""]] partial`)
	if calls := d.Calls()[2:]; !slices.Equal(calls, []string{"Next", "Rows.Close", "IsValid"}) {
		t.Errorf("the driver was asked %q", calls)
	}
}

func TestCapturePanicEndsTheDocumentAndGoesOnUp(t *testing.T) {
	db := openFake(t, scripted(fakedriver.Script{Sets: []int{5}}))
	var out bytes.Buffer
	defer func() {
		if got := recover(); got != "boom" {
			t.Errorf("recovered %v", got)
		}
		wantData(t, out.String(), envelope.InternalError, `[[1,""]] partial`)
	}()
	_ = rowjson.Capture(t.Context(), &out, func(ctx context.Context) error {
		rows, err := db.QueryContext(ctx, "q") //nolint:rowserrcheck // it panics first
		if err != nil {
			return err
		}
		rows.Next()
		panic("boom")
	})
}

func TestDeadlineFreesALockWhileTheCapturesWriterBlocks(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var out bytes.Buffer
		blocking := writerFunc(func(p []byte) (int, error) {
			if ctx.Err() == nil {
				cancel()
				for start := time.Now(); db.Stats().InUse > 0; time.Sleep(time.Millisecond) {
					if time.Since(start) > 30*time.Second {
						return 0, errors.New("the connection is still held")
					}
				}
			}
			return out.Write(p)
		})
		err := rowjson.Capture(ctx, blocking, func(ctx context.Context) error {
			tx, err := db.BeginTx(ctx, nil)
			if err != nil {
				return err
			}
			defer tx.Rollback()
			return errors.Join(errorOf(tx.ExecContext(ctx, "UPDATE t SET name = 'y'")), readAll(tx.QueryContext(ctx, d.Numbers(5))))
		})
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		envelopetest.Want(t, out.String(), envelope.Canceled)
		d.Exec(t, "UPDATE t SET name = 'z'") // it would wait for the lock
	})
}

// eachDB checks that the connection is released.
func TestPanicOfTheCapturesWriterGoesOnUp(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		defer func() {
			if got := recover(); got != "boom" {
				t.Errorf("recovered %v", got)
			}
		}()
		_ = rowjson.Capture(t.Context(), writerFunc(func([]byte) (int, error) { panic("boom") }), func(ctx context.Context) error {
			return readAll(db.QueryContext(ctx, d.Numbers(4)))
		})
	})
}

func TestCaptureNamesResultsAndLeavesOutOthers(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		var direct bytes.Buffer
		got := captureOf(t, rowjson.Options{}, func(ctx context.Context) error {
			named, private := rowjson.WithName(ctx, `the "first"`), rowjson.WithoutCapture(ctx)
			return errors.Join(
				readAll(db.QueryContext(named, "SELECT 1 AS n")),
				readAll(db.QueryContext(private, "SELECT 'a password'")),
				readAll(db.QueryContext(rowjson.WithName(private, "still private"), "SELECT 'a password'")),
				rowjson.Query(private, &direct, db, "SELECT 2"),
				errorOf(db.ExecContext(rowjson.WithName(named, "gone"), "DELETE FROM t")),
				readAll(db.QueryContext(ctx, "SELECT 3 AS n")),
			)
		})
		const want = `"data":[{"name":"the \"first\"","columns":["n"],"rows":[[1]]},` +
			`{"name":"gone","columns":[],"rows":[],"rowsAffected":3},{"columns":["n"],"rows":[[3]]}]`
		if !strings.Contains(got, want) {
			t.Errorf("\n got %swant %s", got, want)
		}
		wantData(t, direct.String(), "", "[[2]]")
	})
}

func TestCaptureThatSawNothingSaysWhy(t *testing.T) {
	eachDB(t, []string{""}, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		got := captureOf(t, rowjson.Options{}, func(ctx context.Context) error { return readAll(db.QueryContext(ctx, "SELECT 1")) })
		if e := envelopetest.Want(t, got, ""); !strings.Contains(e.Summary, "the driver is not wrapped") {
			t.Errorf("the summary is: %s", e.Summary)
		}
	}, "sqlite")
}

func TestCaptureContextIsInertAfterwards(t *testing.T) {
	db := openFake(t, scripted(fakedriver.Script{Sets: []int{5000}, Text: "more than a buffer in all"}))
	var (
		out   bytes.Buffer
		later context.Context
		open  *sql.Rows
	)
	err := rowjson.Capture(t.Context(), &out, func(ctx context.Context) (err error) {
		later = ctx
		open, err = db.QueryContext(ctx, "q") //nolint:rowserrcheck // readAll does
		return err
	})
	if err := errors.Join(readAll(open, err), readAll(db.QueryContext(later, "q")), errorOf(db.ExecContext(later, "q"))); err != nil {
		t.Error(err)
	}
	wantData(t, out.String(), "", "[] partial")
}

func TestCaptureSeesInnerCapturesAndQueries(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		var inner, direct bytes.Buffer
		outer := captureOf(t, rowjson.Options{}, func(ctx context.Context) error {
			return errors.Join(
				readAll(db.QueryContext(ctx, "SELECT 1")),
				rowjson.Capture(ctx, &inner, func(ctx context.Context) error { return readAll(db.QueryContext(ctx, "SELECT 2")) }),
				rowjson.Query(ctx, &direct, db, "SELECT 3"),
			)
		})
		wantData(t, outer, "", "[[1]]", "[[2]]", "[[3]]")
		wantData(t, inner.String(), "", "[[2]]")
		wantData(t, direct.String(), "", "[[3]]")
	})
}

func TestCaptureRecordsOnceThroughTwoWrappers(t *testing.T) {
	db := sql.OpenDB(rowjson.WrapConnector(rowjson.WrapConnector(scripted(fakedriver.Script{Sets: []int{1}, Skip: true}))))
	defer db.Close()
	wantData(t, captureOf(t, rowjson.Options{}, func(ctx context.Context) error {
		return errors.Join(readAll(db.QueryContext(ctx, "one")), errorOf(db.ExecContext(ctx, "q")))
	}), "", `[[1,""]]`, "1 affected")
}
