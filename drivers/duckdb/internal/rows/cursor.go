package rows

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"io"
	"time"

	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/drivercall"
)

// Open streams a result a chunk at a time. The driver's own rows hold the whole
// result in memory before they give the first, and allocate for every cell.
func (Engine) Open(ctx context.Context, s cursor.Statement, _ *cursor.Plan) (cursor.Cursor, error) {
	conn, ok := connectionOf(s.Top)
	if _, own := s.Stmt.(*duckdb.Stmt); !ok || !statementsHaveHandles || s.Stmt != nil && !own {
		return s.Open(ctx)
	}
	c := &chunkCursor{ctx: ctx, conn: conn.handle, takeBack: conn.lend(ctx), stopInterrupts: interruptOnEnd(ctx, conn.handle)}
	if err := c.open(s); err != nil {
		_ = c.Close() // err says more
		return nil, err
	}
	return c, nil
}

// interruptOnEnd interrupts conn from the end of ctx until stop is called. One
// interrupt is not enough, as DuckDB forgets it when a statement starts.
func interruptOnEnd(ctx context.Context, conn mapping.Connection) (stop func()) {
	stopped := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		for {
			mapping.Interrupt(conn)
			select {
			case <-stopped:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	return func() {
		if !unwatch() {
			stopped <- struct{}{}
		}
	}
}

// chunkCursor reads the vectors of a result's chunks.
type chunkCursor struct {
	ctx                      context.Context
	conn                     mapping.Connection
	takeBack, stopInterrupts func()
	ownStmt                  driver.Stmt // nil if the statement is the caller's

	result   *mapping.Result
	running  bool // DuckDB is still working on the result
	hasRows  bool // the result has rows, and not only a count
	names    []string
	vectors  []vector
	columns  []cursor.Column
	maxBytes int // of a row

	chunk     mapping.DataChunk
	row, rows int // the next row in the chunk, and how many it has
}

func (c *chunkCursor) open(s cursor.Statement) (err error) {
	if s.Stmt == nil {
		if s.Stmt, err = drivercall.Prepare(c.ctx, s.Top, s.SQL); err != nil {
			return err
		}
		c.ownStmt = s.Stmt
	}
	stmt := s.Stmt.(*duckdb.Stmt)
	if err := cmp.Or(stmt.BindWithCtx(c.ctx, s.Args), c.ctx.Err()); err != nil {
		return err
	}
	prepared := **preparedOf(stmt)
	// A write that streamed its rows would not commit until the last was read.
	execute := bindings.ExecutePrepared
	if kind := mapping.PreparedStatementType(prepared); kind == mapping.StatementTypeSelect || kind == mapping.StatementTypeCall {
		execute = bindings.ExecutePreparedStreaming // deprecated, but the C API has no other way to stream
	}
	c.result = new(mapping.Result)
	if execute(prepared, c.result) == mapping.StateError {
		return cmp.Or(c.failure(), error(&duckdb.Error{Msg: "DuckDB could not run the statement, and gave no reason"}))
	}
	c.running = bindings.ResultIsStreaming(*c.result)
	c.hasRows = mapping.ResultReturnType(*c.result) == mapping.ResultTypeQueryResult
	return c.readTypes()
}

func (c *chunkCursor) readTypes() error {
	if !c.hasRows {
		return nil
	}
	for i := range uint64(mapping.ColumnCount(c.result)) {
		name, t := mapping.ColumnName(c.result, mapping.IdxT(i)), typeOf(mapping.ColumnLogicalType(c.result, mapping.IdxT(i)))
		if t.has(hasNoRule) {
			message := fmt.Sprintf("the column %q is %s, which DuckDB's C API cannot read. Cast it to JSON or VARCHAR.", name, cmp.Or(t.String(), "of a type"))
			if !c.running {
				message += " The statement itself has run."
			}
			return dberror.New(envelope.SQLError, message, nil)
		}
		c.names, c.vectors = append(c.names, name), append(c.vectors, newVector(&t))
	}
	return nil
}

const lostFailure = "the query failed after its first rows, and DuckDB did not keep the reason. " +
	"To see it, run the query with Exec, or with threads=1."

// failure returns the result's error as the driver would, or nil.
func (c *chunkCursor) failure() error {
	message := mapping.ResultError(c.result)
	if message == "" {
		return nil
	}
	kind := duckdb.ErrorType(mapping.ResultErrorType(c.result))
	if kind == duckdb.ErrorTypeInterrupt && c.ctx.Err() == nil {
		// A thread that fails interrupts the others, and a stream may notice that first.
		return &duckdb.Error{Type: duckdb.ErrorTypeExecutor, Msg: lostFailure}
	}
	return &duckdb.Error{Type: kind, Msg: message}
}

func (c *chunkCursor) Columns(p *cursor.Plan) []cursor.Column {
	c.columns, c.maxBytes = make([]cursor.Column, len(c.vectors)), p.MaxRowBytes
	for i := range c.columns {
		c.columns[i] = p.Column(c.names[i], c.vectors[i].String())
	}
	return c.columns
}

func (c *chunkCursor) AppendRow(dst []byte, keys document.Keys) ([]byte, error) {
	if err := c.SkipRow(); err != nil {
		return nil, err
	}
	row := c.row - 1
	if c.maxBytes > 0 {
		if err := cursor.CheckRowSize(c.vectors, c.maxBytes, func(v vector) int { return v.size(row) }); err != nil {
			return nil, err
		}
	}
	for i := range c.vectors {
		dst = keys.Cell(dst, i)
		if !c.columns[i].Custom {
			dst = c.vectors[i].appendCell(dst, row)
			continue
		}
		value, err := c.vectors[i].columnValue(row)
		if err != nil {
			return nil, fmt.Errorf("the column %q: %w", c.names[i], err)
		}
		dst = c.columns[i].Encode(dst, value)
	}
	return dst, nil
}

func (c *chunkCursor) SkipRow() error {
	for c.row == c.rows {
		if err := c.fetch(); err != nil {
			return err
		}
	}
	c.row++
	return nil
}

func (c *chunkCursor) fetch() error {
	if !c.hasRows {
		return io.EOF
	}
	mapping.DestroyDataChunk(&c.chunk)
	if c.chunk = mapping.FetchChunk(*c.result); c.chunk.Ptr == nil {
		err := c.failure()
		if c.running { // an interrupt must never pass for the end of the rows
			err = cmp.Or(err, c.ctx.Err())
		}
		c.running = c.running && err != nil
		return cmp.Or(err, io.EOF)
	}
	c.row, c.rows = 0, int(mapping.DataChunkGetSize(c.chunk))
	for i := range c.vectors {
		c.vectors[i].load(mapping.DataChunkGetVector(c.chunk, mapping.IdxT(i)))
	}
	return nil
}

func (c *chunkCursor) NextResultSet() error { return io.EOF }

func (c *chunkCursor) Outcome() document.Outcome {
	return document.Outcome{RowsAffected: int64(mapping.RowsChanged(c.result)), Counted: true}
}

func (c *chunkCursor) Close() error {
	defer c.takeBack()
	c.stopInterrupts()
	mapping.DestroyDataChunk(&c.chunk)
	if c.result != nil {
		mapping.DestroyResult(c.result)
	}
	if c.running {
		c.endQuery()
	}
	if c.ownStmt != nil {
		return c.ownStmt.Close()
	}
	return nil
}

// endQuery stops a query whose rows are not wanted. DuckDB's threads go on with it,
// and keep its snapshot, until the connection prepares another query. Preparing waits for
// those threads, so they are interrupted first. A transaction survives, as nothing fetches the error.
func (c *chunkCursor) endQuery() {
	mapping.Interrupt(c.conn)
	var next mapping.PreparedStatement
	mapping.Prepare(c.conn, "SELECT 1", &next)
	mapping.DestroyPrepare(&next)
}
