package rows

import (
	"cmp"
	"context"
	"database/sql/driver"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
)

// A script goes to the server whole, since the server runs it as one transaction.

func scriptRefused() error {
	return &envelope.Error{Code: envelope.SQLError,
		Summary: "this connection would give only the first result of several statements. Send one statement in each call, or use Exec."}
}

// scriptRows are the rows of a script's current statement.
type scriptRows struct {
	results *pgconn.MultiResultReader
	owner   pgx.Rows // pgx's tracer and pool take the script for ended when these are closed
	tag     pgconn.CommandTag
	ended   bool
	err     error
}

func (r *scriptRows) FieldDescriptions() []pgconn.FieldDescription {
	return r.results.ResultReader().FieldDescriptions()
}
func (r *scriptRows) RawValues() [][]byte           { return r.results.ResultReader().Values() }
func (r *scriptRows) CommandTag() pgconn.CommandTag { return r.tag }
func (r *scriptRows) Err() error                    { return r.err }

func (r *scriptRows) Next() bool {
	if !r.ended && !r.results.ResultReader().NextRow() {
		r.ended = true
		r.tag, r.err = r.results.ResultReader().Close()
	}
	return !r.ended
}

func (r *scriptRows) Close() {
	r.owner.Close()
	r.ended, r.err = true, cmp.Or(r.err, r.owner.Err())
}

// scriptCursor gives a result set for each statement.
type scriptCursor struct {
	*Cursor
	script *scriptRows
}

// openScript takes rows that have not been read. pgx's own would pass over every result but the first.
func openScript(ctx context.Context, conn *pgx.Conn, first pgx.Rows) (cursor.Cursor, error) {
	results := resultsOf(first)
	if results == nil { // the server refuses a script in any other mode than simple_protocol
		if first.Close(); first.Err() != nil {
			return nil, first.Err()
		}
		return nil, cursor.Rejection{Failure: &envelope.Error{Code: envelope.SQLError,
			Summary: "the results of several statements cannot be read from these rows of pgx. Send one statement in each call."}}
	}
	c := &scriptCursor{script: &scriptRows{results: results, owner: first}}
	if err := c.begin(ctx, conn); err != nil {
		c.script.Close()
		return nil, err
	}
	return c, nil
}

func (c *scriptCursor) begin(ctx context.Context, conn *pgx.Conn) (err error) {
	c.script.ended = false
	c.Cursor, err = NewCursor(ctx, conn, c.script)
	c.inScript = true
	return err
}

func (c *scriptCursor) NextResultSet() error {
	if c.script.results.NextResult() {
		return c.begin(c.ctx, c.conn)
	}
	return cmp.Or(c.script.results.Close(), io.EOF)
}

func execScript(ctx context.Context, s cursor.Statement, statements int) (driver.Result, error) {
	conn := PgxConn(s.Top)
	if conn == nil { // the driver tells only the last statement's count
		result, err := s.Exec(ctx)
		if err != nil {
			return nil, err
		}
		return append(make(engine.Outcomes, statements-1), engine.Outcome(engine.Standard, "", result)), nil
	}
	if len(Arguments(s)) > 0 {
		return execScriptWithArguments(ctx, conn, s)
	}
	if _, native := s.Top.(*NativeConn); !native && conn.IsClosed() {
		return nil, driver.ErrBadConn
	}
	ctx, traced := StateOf(conn).Trace(ctx, conn, s.SQL, nil)
	var outcomes engine.Outcomes
	var last pgconn.CommandTag
	results := conn.PgConn().Exec(ctx, s.SQL)
	for results.NextResult() {
		if tag, err := results.ResultReader().Close(); err == nil {
			last, outcomes = tag, append(outcomes, outcomeOf(tag))
		}
	}
	err := results.Close()
	traced(last, err)
	return outcomes, err
}

// execScriptWithArguments sends s as a query, since only pgx can put arguments into a script.
func execScriptWithArguments(ctx context.Context, conn *pgx.Conn, s cursor.Statement) (driver.Result, error) {
	first, err := query(ctx, conn, s, nil)
	if err != nil {
		return nil, err
	}
	script, err := openScript(ctx, conn, first)
	if err != nil {
		return nil, err
	}
	var outcomes engine.Outcomes
	for err == nil {
		if err = script.SkipRow(); err == io.EOF { //nolint:errorlint // it is never wrapped
			outcomes, err = append(outcomes, script.(cursor.Counter).Outcome()), script.NextResultSet()
		}
	}
	return outcomes, script.Close() // which has any failure
}

func outcomeOf(tag pgconn.CommandTag) document.Outcome {
	return document.Outcome{RowsAffected: tag.RowsAffected(), Counted: tag.RowsAffected() > 0 || tag.Insert() || tag.Update() || tag.Delete()}
}
