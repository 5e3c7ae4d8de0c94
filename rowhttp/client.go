package rowhttp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"
)

const (
	// stallTimeout is how long one write may stay blocked.
	stallTimeout = 30 * time.Second
	// grace is how long it may stay blocked once its context has ended. It lets a
	// client that is still reading get the verdict.
	grace = 500 * time.Millisecond
	// maxWrite divides a huge row, so that a client is not asked to take it all in one stallTimeout.
	maxWrite = 64 << 10
)

var (
	errStalled      = fmt.Errorf("rowhttp: the client was cut off after it took no data for %v: %w", stallTimeout, os.ErrDeadlineExceeded)
	errHeadAnswered = errors.New("rowhttp: the answer to a HEAD request is complete")
)

// client writes to an http.ResponseWriter, and gives up on a write that stays blocked.
//
// Each write runs in a goroutine, because middleware may hide the connection's
// write deadline. The query then still ends and frees its database connection, and
// only the handler goes on waiting.
type client struct {
	w       http.ResponseWriter
	request *http.Request
	cancel  context.CancelFunc // of the function's context
	// closing says that the server will drop the connection without ending the response.
	closing bool

	started bool             // the status has been sent
	err     error            // why nothing more can be sent
	buf     []byte           // a copy of what is being written, as an abandoned write outlives its caller's buffer
	pending chan writeResult // not nil while a write is running
}

type writeResult struct {
	err      error
	panicked any
}

// stream sends a part of a document whose verdict is not known yet, for a call under ctx.
func (c *client) stream(ctx context.Context, p []byte) error {
	c.start(http.StatusOK)
	if c.request.Method == http.MethodHead {
		c.fail(errHeadAnswered) // nobody will see the other rows
	}
	c.send(ctx, p, true)
	return c.err
}

// sendLast sends the rest of the document, and status if none has been sent.
func (c *client) sendLast(status int, p []byte) {
	streamed := c.started
	if c.closing && !streamed && c.w.Header().Get("Content-Encoding") == "" {
		c.w.Header().Set("Content-Length", strconv.Itoa(len(p)))
		if c.request.ProtoMajor == 1 {
			c.w.Header().Set("Connection", "close")
		}
	}
	c.start(status)
	if streamed || (status != http.StatusNoContent && status != http.StatusResetContent) {
		c.send(c.request.Context(), p, streamed || c.closing)
	}
}

func (c *client) start(status int) {
	if c.started {
		return
	}
	c.started = true
	c.w.Header().Set("Content-Type", "application/json")
	c.w.Header().Set("X-Content-Type-Options", "nosniff") // an envelope does not escape HTML
	c.w.WriteHeader(status)
}

func (c *client) send(ctx context.Context, p []byte, flush bool) {
	for part := range slices.Chunk(p, maxWrite) {
		if c.err != nil {
			return
		}
		c.buf = append(c.buf[:0], part...)
		c.pending = make(chan writeResult, 1)
		go write(c.w, c.buf, flush, c.pending)
		c.fail(c.await(ctx))
	}
}

func write(w http.ResponseWriter, p []byte, flush bool, done chan<- writeResult) {
	var result writeResult
	defer func() {
		result.panicked = recover()
		done <- result
	}()
	_, result.err = w.Write(p)
	if result.err == nil && flush {
		if err := http.NewResponseController(w).Flush(); !errors.Is(err, http.ErrNotSupported) {
			result.err = err
		}
	}
}

// await waits for the pending write, and cuts the client off if that takes too long.
func (c *client) await(ctx context.Context) error {
	timer := time.NewTimer(stallTimeout)
	defer timer.Stop()
	ended, cause := ctx.Done(), errStalled
	for {
		select {
		case result := <-c.pending:
			return c.collect(result)
		case <-ended:
			ended, cause = nil, fmt.Errorf("rowhttp: the client was cut off while a write was blocked: %w", ctx.Err())
			timer.Reset(grace)
		case <-timer.C:
			// Setting a deadline only now leaves the server's WriteTimeout in force.
			if err := http.NewResponseController(c.w).SetWriteDeadline(time.Unix(1, 0)); err != nil {
				return fmt.Errorf("%w; its connection could not be closed, as the ResponseWriter's SetWriteDeadline failed: %w", cause, err)
			}
			return cause
		}
	}
}

// collect raises a write's panic again, on a goroutine where the server can recover it.
func (c *client) collect(result writeResult) error {
	c.pending = nil
	if result.panicked != nil {
		c.fail(errPanicked)
		panic(result.panicked)
	}
	return result.err
}

// wait waits for an abandoned write: a ResponseWriter must not be used once its handler has returned.
func (c *client) wait() {
	if c.pending != nil {
		_ = c.collect(<-c.pending) // c.err already says why it was abandoned
	}
}

func (c *client) fail(err error) {
	if err != nil && c.err == nil {
		c.err = err
		c.cancel()
	}
}
