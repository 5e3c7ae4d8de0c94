package call

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync/atomic"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/wrap"
)

// standIn is what database/sql gets for the rows of a query that the engine's own cursor
// reads. database/sql thus still owns the pool, the retries and the locks. There are no
// columns, and each Next fills one buffer of the document.
type standIn struct {
	of       *served
	cameBack atomic.Bool // the call has got these rows, so it is the one that reads them
	ended    bool
}

// lendPlan reports whether a served query may use the call's plan and document. One at a time can.
func (c *Call) lendPlan() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.sending || c.planLent {
		return false
	}
	c.planLent = true
	return true
}

func (c *Call) takePlanBack() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.planLent = false
}

// openStandIn opens the query for the call's own plan and document.
func (s *served) openStandIn(ctx context.Context, in wrap.Incoming) (driver.Rows, error) {
	c := s.call
	c.plan.Values, s.copier.Plan, s.copier.Doc = s.values, &c.plan, &c.doc
	var opener engine.Opener = s.engine
	if in.Captured() {
		opener = realRows{ctx, s.engine, in}
	}
	if err := engine.Query(wrap.Plain(ctx), s.engine, opener, in.Statement, &s.copier); err != nil {
		c.takePlanBack()
		return nil, err
	}
	s.standIn = &standIn{of: s}
	return s.standIn, nil
}

func (s *standIn) Columns() []string {
	s.of.announce()
	return nil
}

// Next never returns io.EOF, or a cache in the middleware would keep an empty result.
func (s *standIn) Next([]driver.Value) error {
	if !s.cameBack.Load() {
		return dberror.New(envelope.InternalError, "a Querier or middleware tried to read the rows of rowjson's query itself. "+
			"Put rowjson's wrapper above that middleware, or give the other query a context of its own.", nil)
	}
	s.ended = s.of.copier.Fill() != nil
	return nil
}

func (s *standIn) Close() error {
	defer s.of.call.takePlanBack()
	return forMiddleware(s.of.copier.Close())
}

// copy adds the query's result to the document. rows are database/sql's, above s.
func (s *standIn) copy(rows *sql.Rows) error {
	s.cameBack.Store(true)
	return s.of.copier.Err(s.pump(rows))
}

// pump has each buffer filled under database/sql's lock, and writes it outside that lock.
func (s *standIn) pump(rows *sql.Rows) error {
	defer rows.Close()
	if c := s.of.call; c.copier.Conn != nil {
		defer context.AfterFunc(c.ctx, c.copier.Conn.Release)() // it waits until database/sql has closed rows
	}
	for rows.Next() && !s.ended {
		if err := s.of.copier.Flush(); err != nil {
			return err
		}
	}
	return rows.Err()
}
