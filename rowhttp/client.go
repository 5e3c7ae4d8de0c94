package rowhttp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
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
// Each write of a long response runs in a goroutine, because middleware may hide the
// connection's write deadline. The query then still ends and frees its database
// connection, and only the handler goes on waiting.
type client struct {
	w       http.ResponseWriter
	request *http.Request
	cancel  context.CancelFunc // of the function's context
	// panicking says that the server will drop the connection without ending the response.
	panicking bool

	streaming bool             // the status was sent before the verdict was known
	broken    bool             // no write can succeed any more
	err       error            // why nothing more can be sent
	buf       []byte           // a copy of what is being written, as an abandoned write outlives its caller's buffer
	pending   chan writeResult // not nil while a write is running
}

type writeResult struct {
	err      error
	panicked any
}

// sendWhole sends a response that has not begun to stream.
func (c *client) sendWhole(status int, contentType string, body []byte) {
	h := c.w.Header()
	if h["Content-Encoding"] == nil && h["Trailer"] == nil {
		h["Content-Length"] = []string{strconv.Itoa(len(body))}
	}
	if c.panicking && c.request.ProtoMajor == 1 {
		h.Set("Connection", "close")
	}
	c.writeHeader(status, contentType)
	if len(body) > maxWrite || c.panicking {
		c.send(c.request.Context(), body)
		return
	}
	// The query is over, and a socket's buffer takes this much without blocking.
	if _, err := c.w.Write(body); err != nil {
		c.broken = true
		c.fail(err)
	}
}

// startStream sends the header of a response whose verdict is not known yet.
func (c *client) startStream(contentType string) {
	if c.streaming {
		return
	}
	c.streaming = true
	c.writeHeader(http.StatusOK, contentType)
	if c.request.Method == http.MethodHead {
		c.fail(errHeadAnswered) // nobody will see the other rows
	}
}

// writeHeader keeps a content type that the handler has set.
func (c *client) writeHeader(status int, contentType string) {
	h := c.w.Header()
	if h["Content-Type"] == nil {
		h["Content-Type"] = []string{contentType}
	}
	h["X-Content-Type-Options"] = []string{"nosniff"} // a document does not escape HTML
	c.w.WriteHeader(status)
}

// send writes and flushes p, for a call under ctx. A failure is left in c.err.
func (c *client) send(ctx context.Context, p []byte) {
	for part := range slices.Chunk(p, maxWrite) {
		if c.err != nil {
			return
		}
		c.buf = append(c.buf[:0], part...)
		c.pending = make(chan writeResult, 1)
		go writeAndFlush(c.w, c.buf, c.pending)
		c.fail(c.await(ctx))
	}
}

// breakConnection keeps a response that has failed with cause from ending cleanly.
func (c *client) breakConnection(cause error) {
	if c.broken || c.expireWrites() == nil || c.panicking {
		return // it is broken, or the panic will break it
	}
	// Middleware hides the connection, so only a panic can break it. Without a server,
	// as in a test, there is no connection, and nobody would recover the panic.
	c.wait()
	server, _ := c.request.Context().Value(http.ServerContextKey).(*http.Server)
	if server == nil || c.broken {
		return
	}
	cmp.Or(server.ErrorLog, log.Default()).Printf("rowhttp: aborting the response to %s %q: %q", c.request.Method, c.request.URL.Path, cause)
	panic(http.ErrAbortHandler)
}

// expireWrites makes a blocked write fail, and all later ones. Setting a deadline
// only now leaves the server's WriteTimeout in force until then.
func (c *client) expireWrites() error {
	err := http.NewResponseController(c.w).SetWriteDeadline(time.Unix(1, 0))
	c.broken = c.broken || err == nil
	return err
}

func writeAndFlush(w http.ResponseWriter, p []byte, done chan<- writeResult) {
	var result writeResult
	defer func() {
		result.panicked = recover()
		done <- result
	}()
	_, result.err = w.Write(p)
	if result.err == nil {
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
			if err := c.expireWrites(); err != nil {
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
	c.broken = c.broken || result.err != nil
	return result.err
}

// wait waits for an abandoned write: a ResponseWriter must not be used once its handler has returned.
func (c *client) wait() {
	if c.pending != nil {
		_ = c.collect(<-c.pending) // c.err already says why it was abandoned
	}
}

// fail keeps the first error, and ends the function's context.
func (c *client) fail(err error) {
	if err != nil && c.err == nil {
		c.err = err
		c.cancel()
	}
}
