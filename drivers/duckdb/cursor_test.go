package duckdb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

const endless = "FROM range(1_000_000_000_000_000)"

// writerFunc is told of each write.
type writerFunc func(p []byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func TestEndlessQueryStreams(t *testing.T) {
	t.Parallel()
	db := inMemory(t, "duckdb+json")
	db.SetMaxOpenConns(1)
	for name, statement := range map[string]string{
		"rows never end":        endless,
		"later rows never come": endless + " WHERE range::VARCHAR < 'a' AND hash(range) % greatest(1, range - 1_000_000) = 0",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		var out strings.Builder
		_ = rowjson.Query(ctx, io.MultiWriter(&out, writerFunc(func([]byte) { cancel() })), db, statement)
		if e := envelopetest.Want(t, out.String(), envelope.Canceled); len(e.Data) == 0 || len(e.Data[0].Rows) == 0 {
			t.Errorf("%s: no row came before the cancel", name)
		}
		if e := query(t, rowjson.Options{MaxRows: 3}, db, statement); e.ErrorCode != envelope.ResultTooLarge {
			t.Errorf("%s: got %s", name, rowsOf(e))
		}
	}
	for _, name := range []string{"duckdb", "duckdb+json", "duckdb+envelope"} {
		if e := newToolbox(t, inMemory(t, name), false).run(t, endless); e.ErrorCode != envelope.ResultTooLarge {
			t.Errorf("run_query on %s gave %s", name, rowsOf(e))
		}
	}
}

func TestFailureAfterTheFirstRowsIsReported(t *testing.T) {
	t.Parallel()
	for threads, summary := range map[string]string{"1": "^late$", "4": "^late$|DuckDB did not keep the reason"} {
		var out strings.Builder
		db := inMemory(t, "duckdb+json", "SET threads = "+threads)
		err := rowjson.Query(t.Context(), &out, db, "SELECT if(range < 400_000, 1, error('late')) FROM range(500_000)")
		failure, _ := errors.AsType[*envelope.Error](err)
		if failure == nil || !regexp.MustCompile(summary).MatchString(failure.Summary) || !strings.Contains(out.String(), "[[1],[1],") {
			t.Errorf("with %s threads: got %v after %d bytes", threads, err, out.Len())
		}
	}
}

func TestTransactionSurvivesALimit(t *testing.T) {
	t.Parallel()
	db := inMemory(t, "duckdb+json", "CREATE TABLE t (n INT)", "CREATE TABLE big AS FROM range(600_000)")
	tx, err := db.Begin()
	check(t, err)
	defer tx.Rollback()
	for _, statement := range []string{endless, "FROM big, range(1000)", "INSERT INTO t FROM range(5000) RETURNING n"} {
		if e := query(t, rowjson.Options{MaxRows: 3}, tx, statement); e.ErrorCode != envelope.ResultTooLarge {
			t.Errorf("%s: got %s", statement, rowsOf(e))
		}
	}
	check(t, tx.Commit())
	if got := rowsOf(query(t, rowjson.Options{}, db, "SELECT count(*) FROM t")); got != "[[5000]]" {
		t.Errorf("got %s", got)
	}
}

func TestAbandonedQueryLeavesNoTransaction(t *testing.T) {
	t.Parallel()
	db := open(t, "duckdb+json", filepath.Join(t.TempDir(), "a.duckdb")+confined, "CREATE TABLE t AS SELECT 1 AS n")
	conn, err := db.Conn(t.Context())
	check(t, err)
	defer conn.Close()
	if e := query(t, rowjson.Options{MaxRows: 3}, conn, endless+", t"); e.ErrorCode != envelope.ResultTooLarge {
		t.Fatal(rowsOf(e))
	}
	// A checkpoint is refused while an older snapshot needs the rows as they were.
	_, err = db.Exec("UPDATE t SET n = 2; CHECKPOINT")
	check(t, err)
}

func TestQueryCountsAWrite(t *testing.T) {
	t.Parallel()
	db := inMemory(t, "duckdb+json", "CREATE TABLE t AS FROM range(2)")
	if e := query(t, rowjson.Options{}, db, "UPDATE t SET range = 5"); e.Summary != "2 rows affected" {
		t.Errorf("got %s", e.Summary)
	}
	var out strings.Builder
	check(t, rowjson.Exec(t.Context(), &out, db, "UPDATE t SET range = 6 RETURNING *"))
	if strings.Contains(out.String(), "rowsAffected") {
		t.Errorf("Exec gave a count that the driver does not have: %s", &out)
	}
}

func TestAnotherStatementOnTheConnectionFailsAStream(t *testing.T) {
	t.Parallel()
	tx, err := inMemory(t, "duckdb+json").Begin()
	check(t, err)
	defer tx.Rollback()
	err = rowjson.Query(t.Context(), writerFunc(func([]byte) { _, _ = tx.Exec("SELECT 1") }), tx, "FROM range(1_000_000)")
	wantCode(t, "a stream that DuckDB has dropped", err, envelope.SQLError)
}

// contextReader is a function of the application's that returns a value from its context.
type contextReader struct{ text duckdb.TypeInfo }

func (f contextReader) Config() duckdb.ScalarFuncConfig {
	return duckdb.ScalarFuncConfig{ResultTypeInfo: f.text, Volatile: true}
}

func (f contextReader) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowContextExecutor: func(ctx context.Context, _ []driver.Value) (any, error) {
		return fmt.Sprint(ctx.Value(contextReader{})), nil
	}}
}

func TestFunctionsSeeTheCallersContext(t *testing.T) {
	t.Parallel()
	connector, err := duckdb.NewConnector(confined, nil)
	check(t, err)
	// The driver registers a function only through a connection that is not wrapped.
	bare, wrapped := sql.OpenDB(connector), sql.OpenDB(rowjson.WrapConnector(connector))
	defer bare.Close()
	defer wrapped.Close()
	conn, err := bare.Conn(t.Context())
	check(t, err)
	defer conn.Close()
	text, err := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR)
	check(t, err)
	check(t, duckdb.RegisterScalarUDF(conn, "tenant", contextReader{text}))

	var out strings.Builder
	check(t, rowjson.Query(context.WithValue(t.Context(), contextReader{}, "eu"), &out, wrapped, "SELECT tenant()"))
	if got := rowsOf(envelopetest.Decode(t, out.String())); got != `[["eu"]]` {
		t.Errorf("got %s", got)
	}
}
