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

	"github.com/trinodb/trino-go-client/trino"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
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

func TestClientsHTTPClientCanBeReached(t *testing.T) {
	conn, err := new(trino.Driver).Open("http://ada@127.0.0.1:1")
	if err != nil {
		t.Fatal(err)
	}
	if transportOf(conn) == nil {
		t.Fatal("trino.Conn no longer has the field that private.go reads, so no query can be canceled for certain")
	}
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
		envelopetest.Want(t, agent(t, db, tools.Options{})("run_query", "SELECT 1"), "")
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

// Left to itself, the client waits 30 seconds for the answer to its cancel.
func TestFrozenServerIsGivenUp(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		front, proxy := d.ThroughProxy(t)
		source := rand.Text()
		tool, direct := executeSQL(t, front.Open(t, "trino", "source="+source), false), d.Open(t, "trino")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		answer := make(chan string, 1)
		go func() {
			document, _ := tool.Call(ctx, silent)
			answer <- document
		}()
		var id string
		dbtest.Eventually(t, "the query starts", func() bool {
			return direct.QueryRow("SELECT query_id FROM system.runtime.queries WHERE source = ? AND query = ?", source, silent).Scan(&id) == nil
		})
		proxy.Freeze()
		cancel()
		d.Exec(t, "CALL system.runtime.kill_query('"+id+"', 'the test is done with it')")
		select {
		case document := <-answer:
			if summary := envelopetest.Want(t, document, envelope.Canceled).Summary; !strings.Contains(summary, cursor.Unconfirmed) {
				t.Error(summary)
			}
		case <-time.After(20 * time.Second):
			t.Fatal("the call is still waiting")
		}
	})
}
