package postgres

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/drivers/postgres/internal/rows"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/call"
	"github.com/rowjson/rowjson/internal/cursor"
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
type Streamer call.Streamer

var defaults Streamer

// New checks o, and returns a Streamer that uses it.
func New(o rowjson.Options) (*Streamer, error) {
	s, err := rowjson.New(o)
	return (*Streamer)(s), err
}

// Query is [rowjson.Streamer.Query] on pgx itself.
func (s *Streamer) Query(ctx context.Context, w io.Writer, q Querier, sql string, args ...any) error {
	c := (*call.Streamer)(s).BeginQuery(ctx, w)
	return c.Finish(onConn(ctx, c, q, sql, args, func(statement cursor.Statement) error {
		return c.QueryOn(rows.Engine{}, statement, args)
	}))
}

// Exec is [rowjson.Streamer.Exec] on pgx itself.
func (s *Streamer) Exec(ctx context.Context, w io.Writer, q Querier, sql string, args ...any) error {
	c := (*call.Streamer)(s).BeginExec(ctx, w)
	return c.Finish(onConn(ctx, c, q, sql, args, func(statement cursor.Statement) error {
		statement.InTransaction = false // no limit applies
		return c.ExecOn(rows.Engine{}, statement)
	}))
}

// onConn calls run with q's connection. If q is a pool, it acquires one for that time.
func onConn(ctx context.Context, owner *call.Call, q Querier, sql string, args []any, run func(cursor.Statement) error) error {
	held := &heldConn{NativeConn: rows.NativeConn{Querier: q, Args: args}}
	c := &held.NativeConn
	statement := cursor.Statement{Conn: cursor.Conn{Top: c, Driver: c}, SQL: sql, InTransaction: true}
	switch q := q.(type) {
	case interface{ Conn() *pgx.Conn }:
		c.Conn = q.Conn()
	case *pgx.Conn:
		c.Conn = q
	case interface {
		Acquire(context.Context) (*pgxpool.Conn, error)
	}:
		pooled, err := q.Acquire(ctx)
		if err != nil {
			return err
		}
		held.pooled = pooled
		owner.ReleaseEarly(held)
		defer held.Release()
		c.Querier, c.Conn, statement.InTransaction = pooled, pooled.Conn(), false
	}
	if c.Conn == nil {
		return &envelope.Error{Code: envelope.InvalidArgument,
			Summary: fmt.Sprintf("%T leads to no connection: pass a *pgx.Conn, pgx.Tx, *pgxpool.Pool or *pgxpool.Conn", q)}
	}
	// A transaction that has ended may have given its connection to somebody else.
	if tx, ok := q.(pgx.Tx); ok && (owner.Limited() || c.BypassesQuerier(sql)) {
		if err := tx.SendBatch(ctx, &pgx.Batch{}).Close(); err != nil { // an empty batch is not sent
			return err
		}
	}
	return run(statement)
}

// heldConn is one call's connection, which may have to go back to a pool.
type heldConn struct {
	rows.NativeConn
	pooled   *pgxpool.Conn
	released sync.Once
}

func (h *heldConn) Release() { h.released.Do(h.pooled.Release) }
