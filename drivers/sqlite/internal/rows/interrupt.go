package rows

import (
	"context"
	"database/sql/driver"
	"sync"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
	"github.com/rowjson/rowjson/internal/cursor"
)

// Canceler interrupts the statements of modernc, which itself heeds a context only
// up to the first row. Other drivers heed it throughout.
//
// An interrupt does not end a wait for a lock, but the end of the driver's context
// does. We end that context only if a statement has not answered its first interrupt,
// since the driver then reports a failure even for a write that has committed.
func (Engine) Canceler(ctx context.Context, s cursor.Statement) (cursor.Canceler, error) {
	if s.Kept == nil {
		s.Kept = new(cursor.Canceler)
	}
	if s.Kept.Send == nil {
		interrupt := capi.Interrupter(s.Driver)
		if interrupt == nil {
			return cursor.Canceler{}, nil
		}
		i := &interrupter{interrupt: interrupt, endWait: make(chan struct{})}
		*s.Kept = cursor.Canceler{Done: i.done, Send: i.send, Finish: i.finish}
	}
	c := *s.Kept
	if ctx.Done() == nil { // the driver is spared a goroutine
		c.Done = nil
	}
	return c, nil
}

// interrupter serves all of a connection's statements, since an interrupt hits them all.
type interrupter struct {
	interrupt func(context.Context) error

	mu          sync.Mutex
	interrupted bool
	endWait     chan struct{} // the second interrupt closes it, and makes another
}

func (i *interrupter) done() <-chan struct{} {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.endWait
}

func (i *interrupter) send(ctx context.Context) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	err := i.interrupt(ctx)
	if i.interrupted {
		close(i.endWait)
		i.endWait = make(chan struct{})
	}
	i.interrupted = true
	return err
}

func (i *interrupter) finish(context.Context, cursor.Ending) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.interrupted = false
	return nil
}

// RowsCanceler is Canceler for a query that is running already.
func (Engine) RowsCanceler(conn driver.Conn, _ driver.Rows) cursor.Canceler {
	return cursor.Canceler{Send: capi.Interrupter(conn)} // without one, the summary says that a stop is unconfirmed
}
