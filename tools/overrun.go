package tools

import (
	"context"
	"time"

	"github.com/rowjson/rowjson/internal/cursor"
)

// overrunTime is how long after its deadline a call waits for an embedded database.
const overrunTime = 3 * time.Second

// runOrGiveUp runs the tool on a database within this process. We can hang up on a server,
// but nothing ends one long SQLite function, such as instr on repetitive text. So the
// tool runs on another goroutine, which is left to roll back when it can.
func (c *call) runOrGiveUp(ctx context.Context) error {
	worker, done := *c, make(chan error, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				done <- panicFailure(p)
			}
		}()
		done <- worker.def.run(&worker, ctx)
	}()
	waiting, cancel := cursor.Outlast(ctx, overrunTime)
	defer cancel()
	select {
	case err := <-done:
		*c = worker
		return err
	case <-waiting.Done():
	}
	c.doc.Hold(c.doc.Options) // the worker keeps the buffer
	switch {
	case c.committing.Load():
		c.postscript = commitInDoubt
	case c.def.writes && c.source.AllowWrites:
		c.postscript = notCommitted
	}
	return unconfirmedError{ctx.Err()}
}
