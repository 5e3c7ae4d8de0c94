package call

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/wrap"
)

// Querier is rowjson.Querier.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Execer is rowjson.Execer.
type Execer interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// Query adds the result sets of query to the document.
func (c *Call) Query(q Querier, query string, args []any) error {
	c.returnsRows = true
	return c.send(q, query, args)
}

// Exec adds what query has done to the document.
func (c *Call) Exec(e Execer, query string, args []any) error { return c.send(e, query, args) }

// send picks the way from target, which is a Querier or an Execer, to the driver.
func (c *Call) send(target any, query string, args []any) error {
	c.sql, c.args = query, append(c.argsRoom[:0], args...) // a copy, so that the caller's can stay on its stack
	c.plan.Query.Args = c.args
	c.request = wrap.NewRequest(c.ctx)
	c.request.Call, c.request.Plain = nil, true
	target = c.unembed(target)
	if db, ok := target.(*sql.DB); ok {
		return c.onPool(db)
	}
	_, pooled := target.(interface{ Driver() driver.Driver })
	c.inTransaction = !pooled && c.returnsRows && c.doc.Limited()

	l, ok := leaseOf(target)
	if !ok {
		return c.sendThrough(target, c.driverBehind(target))
	}
	link := wrap.Link(l.top, nil)
	// A wrapped connection can serve the call without database/sql's private locks.
	if _, wrapped := wrap.Find(l.top); wrapped || !c.knows(link.Driver) {
		l.release()
		return c.sendThrough(target, driverOf(l.top))
	}
	return c.onLease(l, link)
}

// knows reports whether innermost is a connection of a driver, or of a fork whose engine the
// program has named. Any other may be middleware that hides a wrapped connection, or a mock.
func (c *Call) knows(innermost driver.Conn) bool {
	return engine.IsDriver(innermost) || c.options.Engine != nil && engine.Of(innermost) == engine.Standard
}

// onPool runs the call on one of db's connections, and passes over those that have died.
func (c *Call) onPool(db *sql.DB) error {
	return drivercall.Retry(db, func() (lost bool, err error) {
		c.copier.Watch, c.served, c.unshared = nil, nil, false
		if c.conn, err = db.Conn(c.request); err == nil {
			err = c.onConn(db)
		}
		return c.copier.Cursor == nil && errors.Is(err, driver.ErrBadConn), err
	})
}

func (c *Call) onConn(db *sql.DB) (err error) {
	// Nobody else has c.conn, so its driver's connection is ours beyond Raw, until Release.
	var top driver.Conn
	if err := c.conn.Raw(func(raw any) error { top = raw.(driver.Conn); return nil }); err != nil {
		return err
	}
	c.copier.Conn = c
	err = cursor.ErrPanicked
	defer func() {
		if errors.Is(err, cursor.ErrPanicked) && c.lostToPanic {
			return // database/sql still holds a lock, for which Close would wait for ever
		}
		c.discard(c.conn, err)
		c.Release()
	}()
	if link, e, ok := wrap.Direct(top); ok && !c.request.Recorder.Active() {
		return c.runOn(e, link)
	}
	link := wrap.Link(top, db)
	if _, wrapped := wrap.Find(top); wrapped || !c.knows(link.Driver) {
		return c.sendThrough(c.conn, driverOf(top))
	}
	return c.runOn(engine.Of(link.Driver), link)
}

// discard has database/sql close conn if err says that it is broken.
func (c *Call) discard(conn *sql.Conn, err error) {
	if errors.Is(err, driver.ErrBadConn) || c.copier.Watch.DriverPanicked() {
		c.closePrepared()
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	}
}

// Release implements [cursor.Releaser] for a call on database/sql.
func (c *Call) Release() {
	c.closePrepared()
	if c.lease != nil {
		c.lease.release()
		return
	}
	_ = c.conn.Close() // a second Close does nothing
}

// onLease runs the call on the connection of a *sql.Conn or *sql.Tx that is not wrapped.
func (c *Call) onLease(l *lease, link cursor.Conn) (err error) {
	if l.transaction != nil { // its end has to wait for the lease, so it ends the call
		ctx, cancel := context.WithCancel(c.ctx)
		defer cancel()
		defer context.AfterFunc(l.transaction, cancel)()
		c.request.Context = ctx
	}
	c.lease, c.copier.Conn = l, c
	defer func() {
		c.Release()
		if l.conn != nil {
			c.discard(l.conn, err)
		}
	}()
	return c.runOn(engine.Of(link.Driver), link)
}
