package postgres_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/drivers/postgres"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

// eachDatabase gives fn a new database on each server.
func eachDatabase(t *testing.T, fn func(t *testing.T, d *dbtest.Database)) {
	t.Helper()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) { fn(t, s.NewDatabase(t)) }, "postgres")
}

// eachServer is eachDatabase for a test that makes nothing in its database.
func eachServer(t *testing.T, fn func(t *testing.T, d *dbtest.Database)) {
	t.Helper()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) { fn(t, s.SharedDatabase()) }, "postgres")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// agent calls the tools on a pool of one connection.
type agent struct {
	*testing.T
	db    *sql.DB
	tools []*tools.Tool
}

func newAgent(t *testing.T, db *sql.DB) agent {
	db.SetMaxOpenConns(1)
	ts, err := tools.New([]tools.Source{{Name: "shop", DB: db, AllowWrites: true}}, tools.Options{Timeout: time.Minute})
	must(t, err)
	return agent{t, db, ts}
}

func (a agent) as(role string, settings map[string]string) agent {
	var err error
	a.tools, err = tools.For(a.tools, tools.Caller{Name: "ada", Role: role, Settings: settings, AllowWrites: true})
	must(a, err)
	return a
}

func (a agent) call(name, statement string, code envelope.Code) envelope.Envelope {
	a.Helper()
	input, err := json.Marshal(map[string]string{"sql": statement})
	must(a, err)
	return a.callWith(name, string(input), code)
}

func (a agent) callWith(name, input string, code envelope.Code) envelope.Envelope {
	a.Helper()
	for _, tool := range a.tools {
		if tool.Name() == name {
			text, err := tool.Call(a.Context(), input)
			must(a, err)
			return envelopetest.Want(a, text, code)
		}
	}
	a.Fatalf("there is no tool %s", name)
	return envelope.Envelope{}
}

func (a agent) wantRows(query, want string) {
	a.Helper()
	if got := envelopetest.Rows(a.call("run_query", query, "").Data[0]); got != want {
		a.Errorf("%s:\n got %s\nwant %s", query, got, want)
	}
}

// own runs a statement of the application's, and returns its first cell.
func (a agent) own(statement string) (cell string) {
	a.Helper()
	rows, err := a.db.Query(statement)
	must(a, err)
	defer rows.Close()
	if rows.Next() {
		must(a, rows.Scan(&cell))
	}
	must(a, rows.Err())
	return cell
}

// openWith opens pgx without the ping that it sends after an idle second.
func openWith(t *testing.T, d *dbtest.Database, tracer pgx.QueryTracer) *sql.DB {
	config, err := pgx.ParseConfig(d.DSN)
	must(t, err)
	config.Tracer = tracer
	db := stdlib.OpenDB(*config, stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return false }))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// eachSession runs fn on the session that has a pipeline, and on the one that has none.
func eachSession(t *testing.T, d *dbtest.Database, fn func(a agent)) {
	for _, driver := range []string{"pgx+json", "middleware+json"} {
		t.Run(driver, func(t *testing.T) { fn(newAgent(t, d.Open(t, driver))) })
	}
}

func connect(t *testing.T, d *dbtest.Database) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), d.DSN)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func newPool(t *testing.T, d *dbtest.Database) *pgxpool.Pool {
	pool, err := pgxpool.New(t.Context(), d.DSN)
	must(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func begin(t *testing.T, on interface {
	Begin(context.Context) (pgx.Tx, error)
}) pgx.Tx {
	tx, err := on.Begin(t.Context())
	must(t, err)
	t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	return tx
}

func native(t *testing.T, o rowjson.Options, q postgres.Querier, query string, args ...any) string {
	s, err := postgres.New(o)
	must(t, err)
	var out strings.Builder
	_ = s.Query(t.Context(), &out, q, query, args...) // the document has the verdict
	return out.String()
}

func wantRows(t *testing.T, document, want string) {
	t.Helper()
	if got := envelopetest.Rows(envelopetest.Want(t, document, "").Data[0]); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}
