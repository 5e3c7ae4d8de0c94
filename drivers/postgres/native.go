package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/wrap"
)

// Querier is a *pgx.Conn, pgx.Tx, *pgxpool.Pool or *pgxpool.Conn, or a type that
// embeds one of the last three. Any other fails with INVALID_ARGUMENT, since stopping a statement
// takes its connection.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

// Query is [rowjson.Query] on pgx itself, with no database/sql in between. It writes
// the same bytes, and stops a query in the same way. args are as for pgx's Query.
func Query(ctx context.Context, w io.Writer, q Querier, sql string, args ...any) error {
	return defaults.Query(ctx, w, q, sql, args...)
}

// Exec is [rowjson.Exec] on pgx itself.
func Exec(ctx context.Context, w io.Writer, q Querier, sql string, args ...any) error {
	return defaults.Exec(ctx, w, q, sql, args...)
}

// Streamer writes documents with one set of options. It is safe for concurrent use.
type Streamer wrap.Streamer

var defaults Streamer

// New checks o, and returns a Streamer that uses it.
func New(o rowjson.Options) (*Streamer, error) {
	s, err := rowjson.New(o)
	return (*Streamer)(s), err
}

// Query is [rowjson.Streamer.Query] on pgx itself.
func (s *Streamer) Query(ctx context.Context, w io.Writer, q Querier, sql string, args ...any) error {
	call := (*wrap.Streamer)(s).BeginQuery(ctx, w)
	o := (*wrap.Streamer)(s).Options()
	limited := o.Document.MaxRows > 0 || o.Document.MaxBytes > 0
	return call.Finish(onConn(ctx, call, q, args, func(c *nativeConn) error {
		// A limit or a look-up of types uses the connection ahead of the query, and a
		// transaction that has ended may have given that to somebody else.
		if tx, ok := q.(pgx.Tx); ok && (limited || o.Types) {
			if err := tx.SendBatch(ctx, &pgx.Batch{}).Close(); err != nil { // an empty batch is not sent
				return err
			}
		}
		return call.QueryOn(postgresEngine{}, c.statement(sql))
	}))
}

// Exec is [rowjson.Streamer.Exec] on pgx itself.
func (s *Streamer) Exec(ctx context.Context, w io.Writer, q Querier, sql string, args ...any) error {
	call := (*wrap.Streamer)(s).BeginExec(ctx, w)
	return call.Finish(onConn(ctx, call, q, args, func(c *nativeConn) error {
		statement := c.statement(sql)
		statement.InTransaction = false // no limit applies
		return call.ExecOn(postgresEngine{}, statement)
	}))
}

// onConn calls run with q's connection, which it holds meanwhile if q is a pool.
func onConn(ctx context.Context, call *wrap.Call, q Querier, args []any, run func(*nativeConn) error) error {
	c := &nativeConn{querier: q, args: args}
	switch q := q.(type) {
	case interface{ Conn() *pgx.Conn }:
		c.conn = q.Conn()
	case *pgx.Conn:
		c.conn = q
	case interface {
		Acquire(context.Context) (*pgxpool.Conn, error)
	}:
		pooled, err := q.Acquire(ctx)
		if err != nil {
			return err
		}
		release := sync.OnceFunc(pooled.Release)
		call.ReleaseEarly(release)
		defer release()
		c.querier, c.conn, c.acquired = pooled, pooled.Conn(), true
	}
	if c.conn == nil {
		return &envelope.Error{Code: envelope.InvalidArgument,
			Summary: fmt.Sprintf("%T leads to no connection: pass a *pgx.Conn, pgx.Tx, *pgxpool.Pool or *pgxpool.Conn", q)}
	}
	return run(c)
}

// nativeConn presents one call on pgx as the driver connection that the rest of
// rowjson expects.
type nativeConn struct {
	querier  Querier // statements go through it, so that a transaction can refuse them
	conn     *pgx.Conn
	args     []any
	acquired bool // from a pool, for this call alone
}

func (c *nativeConn) statement(sql string) cursor.Statement {
	return cursor.Statement{Conn: cursor.Conn{Top: c, Driver: c}, SQL: sql, InTransaction: !c.acquired}
}

func (c *nativeConn) ExecContext(ctx context.Context, sql string, _ []driver.NamedValue) (driver.Result, error) {
	if err := refuseClientCopy(sql); err != nil {
		return nil, err
	}
	tag, err := c.querier.Exec(ctx, sql, c.args...)
	if err != nil {
		return nil, err
	}
	return driver.RowsAffected(tag.RowsAffected()), nil
}

func (*nativeConn) Prepare(string) (driver.Stmt, error) { return nil, errors.ErrUnsupported }
func (*nativeConn) Begin() (driver.Tx, error)           { return nil, errors.ErrUnsupported }
func (*nativeConn) Close() error                        { return errors.ErrUnsupported }
