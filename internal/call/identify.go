package call

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/private"
)

// This file finds the call's own statement among those that were served. Its SQL, its arguments
// and its context cannot tell, since middleware may change them and a hook may copy them. So the
// call uses the rows or the result that have come back to it, and sees which statement that reaches.

// reachedBy returns the served statement that ask reaches through any middleware, or nil.
// A hook on another goroutine may be using its own at the same moment.
func (c *Call) reachedBy(ask func()) *served {
	for _, s := range c.served {
		s.asked.Store(false)
	}
	ask()
	return c.likeliest(func(s *served) bool { return s.asked.Load() })
}

// ownRows returns the served query that has given rows, or nil if none has.
func (c *Call) ownRows(rows *sql.Rows) *served {
	if c.served == nil || isUnserved(rows) {
		return nil
	}
	if own := c.reachedBy(func() { _, _ = rows.Columns() }); own != nil {
		return own
	}
	// Middleware has kept the columns, or database/sql has closed the rows at a context's end.
	// A hook usually closes its rows, so those that are still open are the call's.
	return c.likeliest(func(s *served) bool {
		return s.values != nil && s.err == nil && (!s.copier.Watch.Finished() || rows.Err() != nil)
	})
}

// isUnserved reports whether rows can be seen to come from a driver that is not wrapped.
func isUnserved(rows *sql.Rows) bool {
	for layer := rowsBeneath(rows); layer != nil; layer = private.Only[driver.Rows](layer) {
		if _, ours := layer.(*servedRows); ours {
			return false
		}
		if engine.IsDriver(layer) {
			return true
		}
	}
	return false
}

// ownExec returns the served statement that has given result or err, or nil if none has.
func (c *Call) ownExec(result driver.Result, err error, outside *cursor.Watch) *served {
	if err != nil || result == nil {
		return c.ownFailure(err, outside)
	}
	return c.reachedBy(func() { _, _ = result.RowsAffected() })
}

// ownFailure returns the call's served statement after err, or nil. Middleware may have
// replaced the error, or returned that of a hook. If the call is watched from outside too, its
// statement may have gone to an unwrapped driver, so one with other SQL must have caused err.
func (c *Call) ownFailure(err error, outside *cursor.Watch) *served {
	caused := func(s *served) bool { return s.err != nil && errors.Is(err, s.err) }
	return cmp.Or(
		c.likeliest(func(s *served) bool { return s.sql == c.sql && caused(s) }),
		c.likeliest(func(s *served) bool { return s.sql == c.sql || caused(s) }),
		c.likeliest(func(*served) bool { return outside == nil }),
	)
}

// likeliest returns the last statement that matches, and prefers those with the call's SQL.
func (c *Call) likeliest(matches func(*served) bool) (other *served) {
	for _, s := range slices.Backward(c.served) { // nothing is added once the call has been sent
		switch {
		case !matches(s):
		case s.sql == c.sql:
			return s
		case other == nil:
			other = s
		}
	}
	return other
}
