package trino

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

const (
	flood  = "SELECT orderkey FROM tpch.sf100000.orders"
	silent = "SELECT max(comment) FROM tpch.sf100000.orders"
	// stall sends a few pages and then none: the client's own Close fails on it.
	stall = "SELECT repeat(name, 500) FROM tpch.tiny.nation UNION ALL SELECT ARRAY[max(comment)] FROM tpch.sf100000.orders"
)

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestStoppedQueryIsCanceledOnTheCluster(t *testing.T) {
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
	limit := func(t *testing.T, db *sql.DB, query string) {
		wantCode(t, limited.Query(t.Context(), io.Discard, db, query), envelope.ResultTooLarge)
	}
	ways := []struct {
		name, query string
		stop        func(t *testing.T, db *sql.DB, query string)
	}{
		{"limit in a flood", flood, limit},
		{"limit before a stall", stall, limit},
		{"limit in a transaction", stall, func(t *testing.T, db *sql.DB, query string) {
			tx, err := db.Begin()
			if err != nil {
				t.Fatal(err)
			}
			wantCode(t, limited.Query(t.Context(), io.Discard, tx, query), envelope.ResultTooLarge)
			if tx.Commit() == nil {
				t.Error("the transaction outlived its query, and docs/trino.md says that it does not")
			}
		}},
		{"failing writer", stall, func(t *testing.T, db *sql.DB, query string) {
			broken := writerFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe })
			if err := rowjson.Query(t.Context(), broken, db, query); !errors.Is(err, io.ErrClosedPipe) {
				t.Errorf("got %v, want the writer's error", err)
			}
		}},
		{"cancel between rows", stall, func(t *testing.T, db *sql.DB, query string) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			canceling := writerFunc(func(p []byte) (int, error) { cancel(); return len(p), nil })
			wantCode(t, rowjson.Query(ctx, canceling, db, query), envelope.Canceled)
		}},
		{"tool's limit", stall, func(t *testing.T, db *sql.DB, query string) {
			envelopetest.Want(t, agent(t, db, tools.Options{MaxRows: 3})("run_query", query+";"), envelope.ResultTooLarge)
		}},
		{"tool's timeout", silent, func(t *testing.T, db *sql.DB, query string) {
			envelopetest.Want(t, agent(t, db, tools.Options{Timeout: 2 * time.Second})("run_query", query), envelope.Timeout)
		}},
	}
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		for _, name := range []string{"trino", "trino+json"} {
			for _, way := range ways {
				t.Run(name+"/"+way.name, func(t *testing.T) {
					source := rand.Text()
					db := d.Open(t, name, "source="+source)
					db.SetMaxOpenConns(1)
					way.stop(t, db, way.query)
					// No waiting: a command may exit as soon as the call returns.
					wantRows(t, envelopetest.Query(t, db, "SELECT state, error_code FROM system.runtime.queries WHERE source = ? AND query = ?", source, way.query),
						`[["FAILED","USER_CANCELED"]]`)
				})
			}
		}
	})
}
