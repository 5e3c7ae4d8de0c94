package engine

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/rowjson/rowjson/internal/catalog"
	"github.com/rowjson/rowjson/internal/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Tools is what an engine gives package tools.
type Tools struct {
	// Dialect names the engine's SQL to a model.
	Dialect string
	// Aliases are other names that tools.Source.Engine may give.
	Aliases []string
	Policy  guard.Policy
	Catalog catalog.Reader
	// Begin starts a transaction on conn, which is from db. It takes conn over,
	// and releases it if it fails.
	Begin func(ctx context.Context, db *sql.DB, conn *sql.Conn, write bool) (Session, error)
}

// Session is one tool call's transaction, on a connection that is borrowed from
// the application's pool.
type Session interface {
	// QueryContext and ExecContext have the server refuse a second statement,
	// where it can be made to.
	catalog.Querier
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	// Syntax returns the lexical rules that this connection's settings give.
	Syntax() sqltext.Dialect
	Commit(ctx context.Context) error
	// End rolls back what is not committed, stops what still runs on the server,
	// and gives the connection back as it was, or not at all. If a write may have
	// taken effect all the same, it returns a sentence that says so.
	End(ctx context.Context, e Ending) (caveat string)
}

// Ending is what a session is told of its call.
type Ending struct {
	// Statement is the caller's SQL, if any was sent.
	Statement guard.Statement
	// Stopped says that a limit or the context cut the call short.
	Stopped bool
}

// Release runs statements on conn and returns it to its pool. If one fails, or
// keep is false, it closes the connection instead. It reports whether all ran.
func Release(ctx context.Context, conn *sql.Conn, keep bool, statements ...string) (ok bool) {
	ok = true
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			ok = false
			break
		}
	}
	if !ok || !keep {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	_ = conn.Close()
	return ok
}

// WithDriver calls fn with conn's driver connection, which may still be wrapped.
func WithDriver(conn *sql.Conn, fn func(driver.Conn) error) error {
	return conn.Raw(func(c any) error { return fn(c.(driver.Conn)) })
}

// ReturnsRows reports whether sql may return rows, rather than a count of them.
func (e *Engine) ReturnsRows(sql string) bool {
	for tokens := range e.Syntax.Statements(sql) {
		if guard.Statement(tokens).ReturnsRows() {
			return true
		}
	}
	return false
}
