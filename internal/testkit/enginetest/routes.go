package enginetest

import (
	"context"
	"io"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/tools"
)

// A route is a way for a statement to come in that has to be stopped.
type route struct {
	name                        string
	writes, inTransaction, tool bool
	// call writes the statement's document to t.writer. It runs on a goroutine of its own.
	call func(t *trial, statement string) error
}

var routes = []route{
	{name: "Query", call: func(t *trial, statement string) error { return t.query(t.ctx, t.db, statement) }},
	{name: "Query with an argument", call: func(t *trial, statement string) error {
		return t.query(t.ctx, t.db, statement+" WHERE n >= "+t.placeholder, 0)
	}},
	{name: "Query in a transaction", inTransaction: true, call: func(t *trial, statement string) error {
		defer func() { go t.tx.Rollback() }() // on a dead link it ends only with the proxy
		return t.query(t.ctx, t.tx, statement)
	}},
	{name: "Query inside Capture", call: func(t *trial, statement string) (err error) {
		_ = rowjson.Capture(t.ctx, io.Discard, func(ctx context.Context) error { // it returns err, as its own failure
			err = t.query(ctx, t.db, statement)
			return err
		})
		return err
	}},
	{name: "Exec", writes: true, call: func(t *trial, statement string) error {
		return rowjson.Exec(t.ctx, t.writer, t.db, statement)
	}},
	{name: "Exec inside Capture", writes: true, call: func(t *trial, statement string) (err error) {
		_ = rowjson.Capture(t.ctx, io.Discard, func(ctx context.Context) error { // as above
			err = rowjson.Exec(ctx, t.writer, t.db, statement)
			return err
		})
		return err
	}},
	{name: "run_query", tool: true, call: func(t *trial, statement string) error { return t.callTool("run_query", statement) }},
	{name: "execute_sql", tool: true, writes: true, call: func(t *trial, statement string) error {
		return t.callTool("execute_sql", statement)
	}},
}

func (t *trial) query(ctx context.Context, q rowjson.Querier, statement string, args ...any) error {
	s, err := rowjson.New(rowjson.Options{MaxRows: t.maxRows})
	if err != nil {
		return err
	}
	return s.Query(ctx, t.writer, q, statement, args...)
}

func (t *trial) callTool(name, statement string) error {
	text, err := newToolbox(t.T, t.db, tools.Options{MaxRows: t.maxRows})[name].Call(t.ctx, sqlInput(statement))
	t.out.WriteString(text)
	return err
}
