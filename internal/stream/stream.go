// Package stream moves a query's rows into a document.
package stream

import (
	"context"
	"database/sql/driver"
	"slices"

	"github.com/rowjson/rowjson/internal/catalog"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/guard"
)

// Key is the context key through which a call asks something of a wrapped
// driver. Its value is a *Job, [Plain], [Stoppable], or a capture.
type Key struct{}

// BelowCapture is the context key for the value that [Key] takes once a capture
// has seen the call.
type BelowCapture struct{}

// Plain is the value of [Key] that asks for the driver's own rows.
type Plain struct{}

// Stoppable is the value of [Key] that asks that the end of the context stop an
// Exec on the server too.
type Stoppable struct{}

// Job is one query on its way into a document. It travels as the query's
// context, so that a wrapped driver can find it and read the rows itself.
type Job struct {
	context.Context
	SQL string
	// Engine, if set, spares the general path from detecting it.
	Engine *engine.Engine
	// Keep says that the caller's connection and transaction must outlive a
	// passed limit, even if that means draining the rows.
	Keep bool
	// Wrapped says that the query is sure to reach a wrapped driver, which needs
	// no cancelable context to stop it.
	Wrapped bool
	// Captured says that the rows must take the ordinary path, for a capture to see.
	Captured bool

	// RollsBack says that the caller undoes a write whose rows pass a limit, so
	// there is no need to let it finish.
	RollsBack bool

	taken bool
	pump
}

// Value implements context.Context.
func (j *Job) Value(key any) any {
	switch {
	case key == (Key{}) && !j.Captured:
		return j
	case key == (BelowCapture{}):
		return Plain{}
	}
	return j.Context.Value(key)
}

// Run adds the query's result sets to doc. It returns the error of the
// database, of a limit or of doc's writer.
func (j *Job) Run(doc *document.Writer, q catalog.Querier, args []any) error {
	j.doc, j.job = doc, j
	var ctx context.Context = j
	cancel := func() {}
	if !j.Wrapped || j.Captured {
		ctx, cancel = context.WithCancel(j)
		defer cancel()
	}
	rows, err := q.QueryContext(ctx, j.SQL, args...)
	if err != nil {
		return err
	}
	if j.cursor == nil {
		if j.Engine == nil {
			j.Engine = engine.Of(rows)
		}
		j.cursor = &sqlCursor{rows: rows, engine: j.Engine, cancel: cancel, keep: j.Keep, doc: doc}
		return j.copy()
	}
	defer rows.Close()
	// Each Next fills the buffer under database/sql's lock; it is written outside it.
	for rows.Next() {
		if err := doc.Flush(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Open starts s for a wrapped driver. The rows that it returns have no columns:
// they only lend the job their Next and Close.
func (j *Job) Open(ctx context.Context, s engine.Statement) (driver.Rows, error) {
	s.Limited, s.Keep = j.doc.Limited(), j.Keep
	j.taken = true
	cursor, err := s.Open(ctx)
	if err != nil {
		j.taken = false // database/sql may try again
		return nil, err
	}
	j.cursor, j.Engine = cursor, s.Conn.Engine
	return &j.pump, nil
}

// Wants reports whether a wrapped driver should hand query to Open. Other
// queries can arrive under the job's context, from hooks and middleware.
func (j *Job) Wants(query string) bool { return !j.taken && query == j.SQL }

// mustFinish reports whether the query is a write. Stopping one would undo it or
// not, depending on how far the server had got.
func (j *Job) mustFinish() bool {
	return j != nil && !j.RollsBack && guard.Statement(slices.Collect(j.Engine.Syntax.Tokens(j.SQL))).ReturnsChanges()
}
