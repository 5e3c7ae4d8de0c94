package call

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync/atomic"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/wrap"
)

// standIn is what database/sql gets for the rows of a query that the engine's own cursor
// reads. database/sql thus still owns the pool, the retries and the locks. There are no
// columns, and each Next fills one buffer of the document.
type standIn struct {
	call   *Call
	of     *served
	plan   cursor.Plan // not the call's, since these may be the rows of a hook on another goroutine
	wanted atomic.Bool // the call has got these rows, and is waiting for one buffer
	ended  bool
}

// reserveStandIn reports whether a served query may get stand-in rows. One at a time can, so that
// a hook that repeats the call's query, while that is open, gets real ones.
func (c *Call) reserveStandIn() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.sending || c.hasStandIn {
		return false
	}
	c.hasStandIn = true
	return true
}

func (c *Call) releaseStandIn() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hasStandIn = false
}

// openStandIn opens the query s for the call's document.
func (c *Call) openStandIn(ctx context.Context, s *served, in wrap.Incoming) (driver.Rows, error) {
	rows := &standIn{call: c, of: s, plan: c.options.Plan()}
	rows.plan.Values, rows.plan.Query.Args = s.values, c.args
	s.copier.Plan, s.copier.Doc = &rows.plan, &c.doc
	var opener engine.Opener = s.engine
	if in.Captured() {
		opener = realRows{ctx, s.engine, in}
	}
	if err := engine.Query(wrap.Plain(ctx), s.engine, opener, in.Statement, &s.copier); err != nil {
		c.releaseStandIn()
		return nil, err
	}
	s.standIn = rows
	return rows, nil
}

func (s *standIn) Columns() []string {
	s.of.asked.Store(true)
	return nil
}

// Next never returns io.EOF, or a cache in the middleware would keep an empty result. It
// fails unless the call has asked for it, or middleware that reads to the end would never stop.
func (s *standIn) Next([]driver.Value) error {
	if !s.wanted.Swap(false) {
		return dberror.New(envelope.InternalError, "a Querier or middleware tried to read the rows of rowjson's query itself. "+
			"Put rowjson's wrapper above that middleware, or give the other query a context of its own.", nil)
	}
	s.ended = s.of.copier.Fill() != nil
	return nil
}

func (s *standIn) Close() error {
	defer s.call.releaseStandIn()
	return forMiddleware(s.of.copier.Close())
}

// pump adds the query's result to the document, and closes rows, which are database/sql's above s.
// Each buffer is filled under database/sql's lock, and written outside that lock.
func (s *standIn) pump(rows *sql.Rows) error {
	defer rows.Close()
	if c := s.call; c.copier.Conn != nil {
		defer context.AfterFunc(c.ctx, c.copier.Conn.Release)() // it waits until database/sql has closed rows
	}
	for {
		s.wanted.Store(true)
		if !rows.Next() || s.ended {
			return rows.Err()
		}
		if err := s.of.copier.Flush(); err != nil {
			return err
		}
	}
}
