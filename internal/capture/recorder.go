// Package capture puts the results of overlapping statements into one document,
// each whole, in the order in which they began.
package capture

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/options"
)

// Recorder is one capture. It is safe for concurrent use, and a nil one does nothing.
type Recorder struct {
	outer    *Recorder // an enclosing capture, which sees all that this one does
	options  *options.Options
	relay    relay
	finished atomic.Bool
	noted    errorLog
	// forClient says that the document goes to an HTTP client. It then gets only the
	// named results, and they stay in memory until the handler's function returns.
	forClient bool

	mu      sync.Mutex
	doc     document.Writer
	queue   []*Entry // the first writes to doc, and the others wait
	waiting int
	scratch []byte
	flushed bool // the latest step has given bytes to the relay
	seen    bool // a statement has begun
	named   bool // a statement with a name has begun
	changed bool // a write without a name has succeeded
	stopped bool
	failure *envelope.Error // the first failure that the function cannot ignore
}

// New starts a document on w, for a capture under ctx.
func New(ctx context.Context, w io.Writer, o *options.Options, outer *Recorder) *Recorder {
	r := &Recorder{outer: outer, options: o}
	r.forClient = r.doc.StreamCapture(ctx, w, o.DocumentFor(options.ExecTool))
	r.relay.out, r.doc.Out = r.doc.Out, &r.relay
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
	r.noted.add(err)
}

// Reserve takes the next place in the document for s. The entry must be closed.
func (r *Recorder) Reserve(s Source) *Entry {
	if r == nil {
		return nil
	}
	e := &Entry{recorder: r, outer: r.outer.Reserve(s), source: s, engine: r.options.EngineFor(s.Engine), plan: r.options.Plan()}
	e.plan.Name, e.plan.Values = s.Name, e.engine
	if e.engine == s.Engine && s.Values != nil {
		e.plan.Values = s.Values
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	e.omitted = r.forClient && s.Name == ""
	if r.stopped {
		return e
	}
	r.seen, r.named = true, r.named || s.Name != ""
	if !e.omitted {
		r.queue = append(r.queue, e)
		r.hold(stepSize)
	}
	return e
}

const (
	sawNothing   = "No statement was seen. Usually the driver is not wrapped (its name should end in +json), or the context was not passed on to the database call."
	namedNothing = "Under rowhttp, Capture sends only the results that have a name, and none has. Run the query that the client should see under rowjson.WithName."
)

// Finish ends the document with the function's verdict, and returns what
// Capture does. Rows that are still open are marked partial. If the writer has
// panicked, so does Finish.
func (r *Recorder) Finish(ctx context.Context, verdict error) error {
	failure := r.seal(ctx, verdict)
	if panicked := r.relay.stop(); panicked != nil {
		defer panic(panicked)
	}
	switch {
	case failure != nil:
	case !r.seen && (r.forClient || r.doc.Format.Plain()):
		failure = dberror.New(envelope.InternalError, sawNothing, nil)
	case r.forClient && !r.named && !r.changed:
		failure = dberror.New(envelope.InternalError, namedNothing, nil)
	case !r.seen:
		r.doc.Note = sawNothing
	}
	if failure == nil {
		failure = r.doc.Check(r.doc.Summary())
		if failure != nil && !r.seen {
			failure.Summary = dberror.Sentences(failure.Summary, sawNothing)
		}
	}
	return r.doc.Finish(failure)
}

// seal ends the recording. The document is then written without the lock, which
// the application's goroutines still take.
func (r *Recorder) seal(ctx context.Context, verdict error) *envelope.Error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished.Store(true)
	for len(r.queue) > 0 {
		r.queue[0].close()
	}
	r.stop(nil)
	if verdict == nil {
		return r.failure
	}
	return r.options.Overrule(verdict, Explain(ctx, verdict, r.noted.latest()))
}

func (r *Recorder) write(step func(*document.Writer) error) {
	if !r.stopped {
		r.check(step(&r.doc))
	}
}

// check flushes the document, and stops the capture if err or the flush says to.
func (r *Recorder) check(err error) {
	if err == nil {
		r.flushed = r.flushed || r.doc.Full()
		err = cmp.Or(r.doc.Flush(), r.checkMemory())
	}
	if err != nil {
		r.stop(err)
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
		r.failure = r.options.Failure(ctx, cause)
	}
}
