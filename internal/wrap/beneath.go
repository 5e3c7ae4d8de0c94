package wrap

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync"

	"github.com/rowjson/rowjson/internal/cursor"
)

// wrapper is met by every mirror of a conn.
type wrapper interface{ wrapper() *conn }

// Unwrap returns the connection inside any wrappers that have an Unwrap method.
func Unwrap(c driver.Conn) driver.Conn {
	for {
		outer, ok := c.(interface{ Unwrap() driver.Conn })
		if !ok {
			return c
		}
		c = outer.Unwrap()
	}
}

// beneath returns the driver's own connection under any middleware, as far as that
// can be seen through, and the first of our wrappers on the way, or nil.
func beneath(c driver.Conn) (innermost driver.Conn, ours *conn) {
	for {
		if w, ok := c.(wrapper); ok && ours == nil {
			ours = w.wrapper()
		}
		var next driver.Conn
		switch outer := c.(type) {
		case interface{ Unwrap() driver.Conn }:
			next = outer.Unwrap()
		case interface{ Raw() driver.Conn }: // otelsql
			next = outer.Raw()
		default:
			next = wrappedField(c)
		}
		if next == nil {
			return c, ours
		}
		c = next
	}
}

// Link describes top, the connection under a [sql.Conn], to an engine. db is its
// pool, or nil if that is not known.
func Link(top driver.Conn, db *sql.DB) cursor.Conn {
	link, _ := linkOf(top, db)
	return link
}

func linkOf(top driver.Conn, db *sql.DB) (link cursor.Conn, wrapped bool) {
	innermost, ours := beneath(top)
	link = cursor.Conn{Top: top, Driver: innermost}
	switch {
	case ours != nil:
		link.Dial = ours.link.Dial
		if _, ok := top.(wrapper); ok {
			link.Top = ours.bare // so that an engine finds its own connection there
		}
	case db != nil:
		link.Dial = func(ctx context.Context) (driver.Conn, func(), error) { return borrow(ctx, db) }
		link.Borrows = true
	}
	return link, ours != nil
}

// borrow takes a connection from the pool of a driver that is not wrapped.
func borrow(ctx context.Context, db *sql.DB) (driver.Conn, func(), error) {
	borrowed, err := db.Conn(ctx)
	if err != nil {
		return nil, nil, err
	}
	// The connection may be used only within Raw, so a goroutine stays there.
	lent, returned := make(chan driver.Conn), make(chan struct{})
	var holder sync.WaitGroup
	holder.Go(func() {
		defer close(lent)
		defer borrowed.Close()
		_ = borrowed.Raw(func(c any) error { // it fails only without calling this
			innermost, _ := beneath(c.(driver.Conn))
			lent <- innermost
			<-returned
			return nil
		})
	})
	c, ok := <-lent
	if !ok {
		return nil, nil, sql.ErrConnDone
	}
	return c, func() {
		close(returned)
		holder.Wait()
	}, nil
}
