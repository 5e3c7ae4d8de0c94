// Package capture puts the results of overlapping statements into one document,
// each whole, in the order in which they began.
package capture

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
)

const (
	// maxWaiting bounds the bytes that wait for an earlier statement to end.
	// Making their statements wait instead would deadlock nested queries.
	maxWaiting = 64 << 20
	// maxNoted is how many of the latest driver errors are kept for the verdict.
	maxNoted = 32
)

// Recorder is one capture. It is safe for concurrent use, and a nil one does nothing.
type Recorder struct {
	outer    *Recorder // an enclosing capture, which sees all that this one does
	finished atomic.Bool

	mu      sync.Mutex
	doc     document.Writer
	queue   []*Entry // the first writes to doc, and the others wait
	waiting int
	stopped bool
	failure *envelope.Error // the first that fails the document whatever the function returns
	noted   []error
}

// New starts a document on w.
func New(w io.Writer, o document.Options, outer *Recorder) *Recorder {
	r := &Recorder{outer: outer}
	r.doc.Stream(context.TODO(), w, o)
	return r
}

// Active reports whether r, or a capture around it, is still recording.
func (r *Recorder) Active() bool {
	return r != nil && (!r.finished.Load() || r.outer.Active())
}

// Note remembers a driver's error, in case the application returns it as text.
func (r *Recorder) Note(err error) {
	if r == nil || err == nil || errors.Is(err, driver.ErrSkip) {
		return
	}
	r.outer.Note(err)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noted = append(r.noted[max(0, len(r.noted)+1-maxNoted):], err)
}

// Reserve takes the next place in the document for a statement that runs under
// ctx. The entry must be closed.
func (r *Recorder) Reserve(ctx context.Context) *Entry {
	if r == nil {
		return nil
	}
	e := &Entry{recorder: r, ctx: ctx, outer: r.outer.Reserve(ctx)}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.stopped {
		r.queue = append(r.queue, e)
		r.wait(stepSize)
	}
	return e
}

// Finish ends the document with the function's verdict, and returns what
// Capture does. Rows that are still open are marked partial.
func (r *Recorder) Finish(ctx context.Context, verdict error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished.Store(true)
	for len(r.queue) > 0 {
		r.queue[0].close()
	}
	r.stop(nil)
	failure := r.failure
	if verdict != nil {
		failure = r.explain(ctx, verdict)
	}
	return r.doc.Finish(failure)
}

// unseen are the errors that database/sql raises without asking the driver.
var unseen = []error{sql.ErrNoRows, sql.ErrTxDone, sql.ErrConnDone, context.Canceled, context.DeadlineExceeded}

// explain finds the code for the function's error.
func (r *Recorder) explain(ctx context.Context, verdict error) *envelope.Error {
	if failure, ok := dberror.Recognize(ctx, verdict); ok {
		return failure
	}
	for _, cause := range slices.Backward(slices.Concat(unseen, r.noted)) {
		if text := cause.Error(); text != "" && strings.Contains(verdict.Error(), text) {
			failure := dberror.Failure(ctx, cause)
			failure.Err = errors.Join(verdict, cause)
			return failure
		}
	}
	return dberror.New(envelope.InternalError, verdict.Error(), verdict)
}

// advance writes out the entries whose turn has come.
func (r *Recorder) advance() {
	for len(r.queue) > 0 {
		head := r.queue[0]
		for _, s := range head.steps {
			r.waiting -= s.size
			r.write(s.write)
		}
		head.steps = nil
		if r.stopped || !head.closed {
			return
		}
		r.queue[0], r.queue = nil, r.queue[1:]
		r.waiting -= stepSize
	}
}

func (r *Recorder) write(step func(*document.Writer) error) {
	if !r.stopped {
		r.check(step(&r.doc))
	}
}

// check flushes the document, and stops the capture if err or the flush says to.
func (r *Recorder) check(err error) {
	if err == nil {
		err = r.doc.Flush()
	}
	if err != nil {
		r.stop(err)
	}
}

func (r *Recorder) wait(size int) {
	if r.waiting += size; r.waiting > maxWaiting {
		r.stop(&envelope.Error{Code: envelope.ResultTooLarge, Summary: fmt.Sprintf(
			"over %d MiB of results are waiting for an earlier query's rows to be closed", maxWaiting>>20)})
	}
}

// stop ends the recording, though not the application's work.
func (r *Recorder) stop(cause error) {
	for _, e := range r.queue {
		e.steps = nil
	}
	r.stopped, r.queue = true, nil
	r.fail(context.Background(), cause)
}

func (r *Recorder) fail(ctx context.Context, cause error) {
	if r.failure == nil {
		r.failure = dberror.Failure(ctx, cause)
	}
}
