package trino

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

const (
	silent = "SELECT max(comment) FROM tpch.sf100000.orders"
	// stall sends a few pages and then none: the client's own Close fails on it.
	stall = "SELECT repeat(name, 500) FROM tpch.tiny.nation UNION ALL SELECT ARRAY[max(comment)] FROM tpch.sf100000.orders"
)

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// The conformance suite stops queries that send rows without a pause, or never start.
func TestStalledQueryIsCanceledOnTheCluster(t *testing.T) {
	t.Parallel()
	limited, err := rowjson.New(rowjson.Options{MaxRows: 3})
	if err != nil {
		t.Fatal(err)
	}
	wantCode := func(t *testing.T, err error, code envelope.Code) {
		t.Helper()
		if failure, _ := errors.AsType[*envelope.Error](err); failure == nil || failure.Code != code {
			t.Errorf("got %v, want %s", err, code)
		}
	}
	ways := []struct {
		name, driver string
		stop         func(t *testing.T, db *sql.DB)
	}{
		{"limit", "trino+json", func(t *testing.T, db *sql.DB) {
			wantCode(t, limited.Query(t.Context(), io.Discard, db, stall), envelope.ResultTooLarge)
		}},
		{"limit in a transaction", "trino", func(t *testing.T, db *sql.DB) {
			tx, err := db.Begin()
			if err != nil {
				t.Fatal(err)
			}
			wantCode(t, limited.Query(t.Context(), io.Discard, tx, stall), envelope.ResultTooLarge)
			if tx.Commit() == nil {
				t.Error("the transaction outlived its query, and docs/trino.md says that it does not")
			}
		}},
		{"cancel between rows", "trino", func(t *testing.T, db *sql.DB) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			canceling := writerFunc(func(p []byte) (int, error) { cancel(); return len(p), nil })
			wantCode(t, rowjson.Query(ctx, canceling, db, stall), envelope.Canceled)
		}},
	}
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		for _, way := range ways {
			t.Run(way.name, func(t *testing.T) {
				source := rand.Text()
				db := d.Open(t, way.driver, "source="+source)
				db.SetMaxOpenConns(1)
				way.stop(t, db)
				// No waiting: a command may exit as soon as the call returns.
				wantRows(t, envelopetest.Query(t, db, "SELECT state, error_code FROM system.runtime.queries WHERE source = ? AND query = ?", source, stall),
					`[["FAILED","USER_CANCELED"]]`)
			})
		}
	})
}

func executeSQL(t *testing.T, db *sql.DB, write bool) *tools.Tool {
	list, err := tools.New([]tools.Source{{Name: "lake", DB: db, AllowWrites: write}}, tools.Options{})
	if err != nil {
		t.Fatal(err)
	}
	name := map[bool]string{true: "execute_sql", false: "run_query"}[write]
	return list[slices.IndexFunc(list, func(tool *tools.Tool) bool { return tool.Name() == name })]
}

// The cancel comes before, between and after the requests that start a query.
func TestEarlyCancelLeavesNothingRunningOrOpen(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE w (comment varchar)")
		source := rand.Text()
		db := d.Open(t, "trino", "source="+source)
		db.SetMaxOpenConns(1)
		write, read := executeSQL(t, db, true), executeSQL(t, db, false)
		envelopetest.Want(t, toolsOn(t, db, tools.Options{})("run_query", "SELECT 1"), "")
		for delay := 250 * time.Microsecond; delay < 100*time.Millisecond; delay = delay * 5 / 2 {
			for tool, query := range map[*tools.Tool]string{write: "INSERT INTO w " + silent, read: silent} {
				ctx, cancel := context.WithCancel(t.Context())
				time.AfterFunc(delay, cancel)
				document, _ := tool.Call(ctx, query)
				if summary := envelopetest.Want(t, document, envelope.Canceled).Summary; strings.Contains(summary, cursor.Unconfirmed) {
					t.Errorf("after %v: %s", delay, summary)
				}
			}
		}
		wantRows(t, envelopetest.Query(t, d.Open(t, "trino"), `
			SELECT count_if(state NOT IN ('FINISHED', 'FAILED') OR state = 'FAILED' AND query IN ('START TRANSACTION READ ONLY', 'ROLLBACK')),
				count_if(query = 'START TRANSACTION READ ONLY') - count_if(query = 'ROLLBACK')
			FROM system.runtime.queries WHERE source = ?`, source), `[[0,0]]`)
	})
}

func TestCanceledWriteIsNotSaidToBeUndone(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE w (comment varchar)")
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		var out strings.Builder
		_ = rowjson.Exec(ctx, &out, d.Open(t, "trino+json"), "INSERT INTO w "+silent)
		if summary := envelopetest.Want(t, out.String(), envelope.Timeout).Summary; !strings.Contains(summary, "unknown whether its write took effect") {
			t.Error(summary)
		}
	})
}

func TestClientsOwnTimeoutIsAnUnconfirmedStop(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE w (name varchar)")
		// The query waits for a second worker, which never comes.
		db := d.Open(t, "trino+json", "query_timeout=500ms", "session_properties=required_workers_count:2")
		var out strings.Builder
		_ = rowjson.Exec(t.Context(), &out, db, "INSERT INTO w SELECT name FROM tpch.tiny.region")
		if summary := envelopetest.Want(t, out.String(), envelope.Timeout).Summary; !strings.Contains(summary, cursor.Unconfirmed+" What it writes may take effect.") {
			t.Error(summary)
		}
	})
}
