package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"time"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/drivercall"
)

// StopTimeout bounds the work of stopping a statement and tidying up after it.
const StopTimeout = 5 * time.Second

// Cursor reads a query's rows as JSON.
type Cursor interface {
	// Columns is called once at the start of each result set.
	Columns() []string
	// AppendRow appends the cells of the next row, each after keys.Cell. It
	// returns io.EOF at the end of the result set. On error the buffer is dropped.
	AppendRow(dst []byte, keys document.Keys) ([]byte, error)
	// NextResultSet returns io.EOF when there is no other.
	NextResultSet() error
	// Close ends a cursor that was read to its end.
	Close() error
	// Abandon ends a cursor early, stopping the query rather than draining it
	// where [Statement.Keep] allows.
	Abandon()
}

// Conn is a connection of a wrapped driver.
type Conn struct {
	Bare   driver.Conn
	Engine *Engine
	// Connector opens another connection like this one.
	Connector driver.Connector
	// Interrupt stops the running statement from another goroutine. An engine
	// that has to ask the server how to do that keeps the answer here.
	Interrupt func() error
}

// StopOrphan stops the statement that failed with err, if the driver left it
// running on the server by hanging up at the end of ctx.
func (c *Conn) StopOrphan(ctx context.Context, err error) {
	if cause := ctx.Err(); cause == nil || !errors.Is(err, cause) || c.Interrupt == nil {
		return
	}
	// A connection that is still valid never sent it, and would keep the interrupt.
	if v, ok := c.Bare.(driver.Validator); !ok || !v.IsValid() {
		_ = c.Interrupt()
	}
}

// Statement is a query that is about to run on a wrapped connection.
type Statement struct {
	Conn     *Conn
	SQL      string
	Args     []driver.NamedValue
	Prepared driver.Stmt // nil if the query goes straight to the connection
	// Limited says that a limit may stop the query, so Abandon is to be expected.
	Limited bool
	// Keep says that the connection and its transaction must outlive Abandon.
	Keep bool
}

// Open starts s in the best way that its engine has. Errors are the driver's
// own, as database/sql needs them to retry.
func (s Statement) Open(ctx context.Context) (Cursor, error) {
	if open := s.Conn.Engine.Open; open != nil {
		return open(ctx, s)
	}
	return s.Cursor(ctx)
}

// Run starts s as an ordinary call would.
func (s Statement) Run(ctx context.Context) (driver.Rows, error) {
	if s.Prepared != nil {
		return drivercall.StmtQuery(ctx, s.Prepared, s.Args)
	}
	return drivercall.Query(ctx, s.Conn.Bare, s.SQL, s.Args)
}

// Exec runs s, which returns no rows, as an ordinary call would.
func (s Statement) Exec(ctx context.Context) (driver.Result, error) {
	if s.Prepared != nil {
		return drivercall.StmtExec(ctx, s.Prepared, s.Args)
	}
	return drivercall.Exec(ctx, s.Conn.Bare, s.SQL, s.Args)
}

// ExecStoppably is Exec, except that the end of ctx stops s on the server too.
// Left running, it would commit after being reported as canceled.
func (s Statement) ExecStoppably(ctx context.Context) (driver.Result, error) {
	if arm := s.Conn.Engine.Arm; arm != nil {
		arm(ctx, s.Conn, s.SQL)
	}
	result, err := s.Exec(ctx)
	s.Conn.StopOrphan(ctx, err)
	return result, err
}

// Cursor starts s in the way that suits any driver: a context stops it.
func (s Statement) Cursor(ctx context.Context) (Cursor, error) {
	ctx, cancel := context.WithCancel(ctx)
	rows, err := s.Run(ctx)
	if err != nil {
		cancel()
		return nil, err
	}
	return &cancelCursor{Reader{Engine: s.Conn.Engine, Rows: rows}, cancel, s.Keep}, nil
}

type cancelCursor struct {
	Reader
	cancel context.CancelFunc
	keep   bool
}

func (c *cancelCursor) Close() error {
	defer c.cancel()
	return c.Rows.Close()
}

func (c *cancelCursor) Abandon() {
	c.Engine.Abandon(c.keep, c.cancel, c.Drain)
	_ = c.Close()
	if stop := c.Engine.Stop; stop != nil {
		stop(c.Rows)
	}
}

// Abandon prepares rows for an early Close when all that can stop them is
// cancel, which may cost the connection.
func (e *Engine) Abandon(keep bool, cancel, drain func()) {
	switch {
	case keep && e.Drains:
		drain()
	case e.Drains:
		Drain(drain, cancel)
	case !keep || e.Stop != nil:
		cancel()
	}
}

// Drain calls drain, and interrupt too if that takes more than a moment: most
// results have all but arrived, and reading them is cheaper than stopping them.
// It returns when both have.
func Drain(drain, interrupt func()) {
	const moment = 5 * time.Millisecond
	done := make(chan struct{})
	timer := time.AfterFunc(moment, func() {
		defer close(done)
		interrupt()
	})
	drain()
	if !timer.Stop() {
		<-done
	}
}

// Reader is the reading half of a [Cursor] over a driver's own rows.
type Reader struct {
	Engine *Engine
	Rows   driver.Rows
	rules  []encode.Func
	values []driver.Value
}

// Columns implements [Cursor].
func (r *Reader) Columns() []string {
	columns := r.Rows.Columns()
	r.rules, r.values = r.Engine.Rules(r.Rows, len(columns)), make([]driver.Value, len(columns))
	return columns
}

// AppendRow implements [Cursor].
func (r *Reader) AppendRow(dst []byte, keys document.Keys) ([]byte, error) {
	if err := r.Rows.Next(r.values); err != nil {
		return nil, err
	}
	return keys.AppendValues(dst, r.rules, r.values), nil
}

// NextResultSet implements [Cursor].
func (r *Reader) NextResultSet() error {
	if sets, ok := r.Rows.(driver.RowsNextResultSet); ok && sets.HasNextResultSet() {
		return sets.NextResultSet()
	}
	return io.EOF
}

// Drain reads all that is left. Unlike Close on some drivers, it heeds the
// query's context.
func (r *Reader) Drain() {
	for {
		values := make([]driver.Value, len(r.Rows.Columns()))
		var err error
		for err == nil {
			err = r.Rows.Next(values)
		}
		if err != io.EOF || r.NextResultSet() != nil { //nolint:errorlint // as database/sql compares it
			return
		}
	}
}
