package rows

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/private"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// PgxConn returns nil unless c is pgx's own connection.
func PgxConn(c driver.Conn) *pgx.Conn {
	switch c := c.(type) {
	case *stdlib.Conn:
		return c.Conn()
	case *NativeConn:
		return c.Conn
	}
	return nil
}

// The other drivers are known by the names of their packages, which a program need not link.
const (
	libpqPackage    = "github.com/lib/pq"
	pgdriverPackage = "github.com/uptrace/bun/driver/pgdriver"
)

// IsPgdriver reports whether c is a connection of bun's pgdriver.
func IsPgdriver(c driver.Conn) bool { return private.ImportPath(c) == pgdriverPackage }

// State is what is kept from one call on a pgx connection to the next.
type State struct {
	// InSession says that a tool's session has the connection, and sets its encoding itself.
	InSession bool

	conn *pgconn.PgConn
	// tracer is read once, since pgx copies its whole configuration to give it.
	tracer pgx.QueryTracer
	buffer *sharedBuffer // nil if it cannot be reached
	plans  planCache
	types  userTypes

	// canceler serves each of the connection's statements in turn, so that a call allocates none.
	canceler cursor.Canceler
	shielded bool // the statement runs after a savepoint
	// applicationEncoding is the client_encoding to go back to, while a call has UTF8 in its place.
	applicationEncoding string
	localEncoding       bool // UTF8 was set only for the transaction
}

// StateOf returns conn's state.
func StateOf(conn *pgx.Conn) *State {
	const key = "github.com/rowjson/rowjson"
	data := conn.PgConn().CustomData()
	if s, ok := data[key].(*State); ok {
		return s
	}
	s := &State{conn: conn.PgConn(), tracer: conn.Config().Tracer, buffer: bufferOf(conn.PgConn()), plans: newPlanCache()}
	socket := s.conn.Conn()
	s.canceler = cursor.Canceler{Send: s.sendCancel, Disconnect: func() { closeSocket(socket) }, UndoesScripts: true, Finish: s.finish}
	data[key] = s
	return s
}

// Trace shows pgx's tracer a statement that does not go through pgx's Query or Exec.
func (s *State) Trace(ctx context.Context, conn *pgx.Conn, sql string, args []any) (_ context.Context, end func(pgconn.CommandTag, error)) {
	if s.tracer == nil {
		return ctx, func(pgconn.CommandTag, error) {}
	}
	traced := s.tracer.TraceQueryStart(ctx, conn, pgx.TraceQueryStartData{SQL: sql, Args: args})
	return traced, func(tag pgconn.CommandTag, err error) {
		s.tracer.TraceQueryEnd(traced, conn, pgx.TraceQueryEndData{CommandTag: tag, Err: err})
	}
}

// Arguments returns s's arguments as pgx takes them.
func Arguments(s cursor.Statement) []any {
	if native, ok := s.Top.(*NativeConn); ok {
		return native.Args
	}
	args := make([]any, len(s.Args))
	for i, arg := range s.Args {
		args[i] = arg.Value
	}
	return args
}

// QueryScript runs statements of our own in one message, and returns all of their rows as
// [drivercall.QueryText] would.
func QueryScript(ctx context.Context, conn *pgconn.PgConn, sql string) (table [][]string, _ error) {
	results := conn.Exec(ctx, sql)
	for results.NextResult() {
		result := results.ResultReader()
		for result.NextRow() {
			row := make([]string, len(result.Values()))
			for i, v := range result.Values() {
				row[i] = string(v)
			}
			table = append(table, row)
		}
		_, _ = result.Close() // results has its error too
	}
	return table, results.Close()
}

// Querier is what statements are sent to on pgx itself.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

// NativeConn presents one call on pgx as the driver connection that the rest of
// rowjson expects.
type NativeConn struct {
	Querier Querier // statements go through it, so that a transaction can refuse them
	Conn    *pgx.Conn
	Args    []any
}

// BypassesQuerier reports whether running sql may take statements that go straight to Conn, and not through Querier.
func (c *NativeConn) BypassesQuerier(sql string) bool {
	return !StateOf(c.Conn).types.current || sqltext.MayBeScript(sql) || c.Conn.PgConn().ParameterStatus("client_encoding") != "UTF8"
}

// ExecContext implements [driver.ExecerContext].
func (c *NativeConn) ExecContext(ctx context.Context, sql string, _ []driver.NamedValue) (driver.Result, error) {
	tag, err := c.Querier.Exec(ctx, sql, c.Args...)
	if err != nil {
		return nil, err
	}
	return driver.RowsAffected(tag.RowsAffected()), nil
}

// Prepare is not supported.
func (*NativeConn) Prepare(string) (driver.Stmt, error) { return nil, errors.ErrUnsupported }

// Begin is not supported.
func (*NativeConn) Begin() (driver.Tx, error) { return nil, errors.ErrUnsupported }

// Close is not supported.
func (*NativeConn) Close() error { return errors.ErrUnsupported }
