package call

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/rowjson/rowjson/internal/cursor"
)

// This file finds the call's own statement among those that were served. Its SQL, its arguments
// and its context cannot tell, since middleware may change them and a hook may copy them. So the
// call uses the rows or the result that have come back to it, and sees which statement that reaches.

// announce tells s's call that somebody has asked for its columns or its count.
func (s *served) announce() { s.call.announced.Store(s) }

// reachedBy returns the served statement that ask reaches through any middleware, or nil.
func (c *Call) reachedBy(ask func()) *served {
	c.announced.Store(nil) // a hook may have used another
	ask()
	return c.announced.Load()
}

// ownRows returns the served query that has given rows, or nil if none has.
func (c *Call) ownRows(rows *sql.Rows) *served {
	if own := c.reachedBy(func() { _, _ = rows.Columns() }); own != nil {
		return own
	}
	// Middleware has kept the columns, or database/sql has closed the rows at the context's end.
	// A hook closes its rows, so those that are still open are the call's.
	return c.likeliest(func(s *served) bool {
		return s.values != nil && s.err == nil && (!s.copier.Watch.Finished() || c.ctx.Err() != nil)
	})
}

// ownExec returns the served statement that has given result or err, or nil if none has.
func (c *Call) ownExec(result driver.Result, err error, outside *cursor.Watch) *served {
	if err != nil || result == nil {
		return c.ownFailure(err, outside)
	}
	return c.reachedBy(func() { _, _ = result.RowsAffected() })
}

// ownFailure returns the served statement that err is about, or nil. Middleware may have
// replaced the error. If the call is watched from outside too, its statement may have gone
// to an unwrapped driver, so one with other SQL is not taken for it.
func (c *Call) ownFailure(err error, outside *cursor.Watch) *served {
	if own := c.likeliest(func(s *served) bool { return s.err != nil && errors.Is(err, s.err) }); own != nil {
		return own
	}
	return c.likeliest(func(s *served) bool { return s.sql == c.sql || outside == nil })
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
