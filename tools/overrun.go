package tools

import (
	"context"
	"time"

	"github.com/rowjson/rowjson/internal/cursor"
)

// overrunTime is how long after its deadline a call waits for an embedded database.
const overrunTime = 3 * time.Second

// runOrGiveUp is runTool for a database within this process. A server can be hung up
// on, but nothing ends one long SQLite function, such as instr on repetitive text. So
// the tool runs on another goroutine, which is left to roll back when it can.
func (c *call) runOrGiveUp(ctx context.Context) (summary string, err error) {
	var result struct {
		summary string
		err     error
	}
	worker, done := *c, make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if p := recover(); p != nil {
				result.err = panicFailure(p)
			}
		}()
		result.summary, result.err = worker.runTool(ctx)
	}()
	waiting, cancel := cursor.Outlast(ctx, overrunTime)
	defer cancel()
	select {
	case <-done:
		*c = worker
		return result.summary, result.err
	case <-waiting.Done():
	}
	c.doc.Hold(c.doc.Options) // the worker keeps the buffer
	switch {
	case c.committing.Load():
		c.postscript = commitInDoubt
	case c.def.writes && c.source.AllowWrites:
		c.postscript = notCommitted
	}
	return "", unconfirmedError{ctx.Err()}
}
