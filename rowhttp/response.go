package rowhttp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
)

var (
	errNoDocument   = errors.New("rowhttp: the function returned nil without writing a document; pass its writer to Query, Exec or Capture")
	errTwoDocuments = errors.New("rowhttp: the function wrote a second document; use Capture to put several results in one")
	errForeignWrite = errors.New("rowhttp: the function's writer takes only what Query, Exec or Capture writes under the function's context, " +
		"unbuffered and unchanged; to compress or buffer, wrap the http.ResponseWriter instead")
	errCutOff   = errors.New("rowhttp: the end of the document did not reach the function's writer")
	errFinished = errors.New("rowhttp: write after Respond has returned")
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// maxPooled keeps the buffer of a huge Capture from staying in memory.
const maxPooled = 2 * defaultBuffer

// response is the writer that the function is given. It holds a document until that
// passes the limit, and then streams all but its end.
type response struct {
	client      client
	limit       int
	pooled      *[]byte      // where buf came from
	emptyWrites atomic.Int64 // for Receives

	mu  sync.Mutex
	buf []byte // what has not been sent
	// opening describes the document that is being written.
	opening document.Opening
	// direct says that a document which was given this very writer is open.
	direct bool
	// indirect counts the open documents that were given another writer, which may wrap this one.
	indirect int
	// arriving is the ending that an indirect document is writing at this moment. Write
	// knows by its bytes whether it has come here.
	arriving *document.Ending
	// ending is valid if ended is set. Its Text is in buf, and its DataLen counts from the start of buf.
	ending document.Ending
	ended  bool
	misuse error
	closed bool // the function has returned, and only Respond uses the response
}

var _ document.Response = (*response)(nil)

func newResponse(c client, limit int) *response {
	pooled := buffers.Get().(*[]byte)
	return &response{client: c, limit: limit, pooled: pooled, buf: (*pooled)[:0]}
}

// Receives implements document.Response. It makes an empty write to out, and sees whether
// that arrives. If out drops it and passes later writes on, they get errForeignWrite.
func (r *response) Receives(out io.Writer) bool {
	before := r.emptyWrites.Load()
	_, _ = out.Write(nil) // a writer that fails will do so again
	return r.emptyWrites.Load() != before
}

// BeginDocument implements document.Response.
func (r *response) BeginDocument(o document.Opening) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case o.Direct || o.Captured: // it is known to arrive here
		if r.direct || r.opening.Captured {
			return r.refuse(errTwoDocuments)
		}
		if err := r.checkWritable(); err != nil {
			return err
		}
		r.opening = o
	case r.opening.Context == nil: // it may arrive here, and no other is open
		r.opening = o
	}
	if o.Direct {
		r.direct = true
	} else {
		r.indirect++
	}
	return nil
}

// EndDocument implements document.Response.
func (r *response) EndDocument(e document.Ending, write func()) {
	if write != nil {
		r.mu.Lock()
		r.arriving = new(e)
		r.mu.Unlock()
		write()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.closed:
		return
	case write == nil:
		r.direct = false
		r.end(e)
	default:
		r.indirect--
		r.arriving = nil
	}
	if r.direct || r.indirect > 0 {
		return
	}
	r.opening = document.Opening{}
	if !r.ended && (len(r.buf) > 0 || r.client.streaming) && r.client.err == nil {
		_ = r.refuse(errCutOff) // verdict reports it
	}
}

func (r *response) end(e document.Ending) {
	e.DataLen += len(r.buf)
	r.buf, e.Text = append(r.buf, e.Text...), nil
	r.ending, r.ended, r.opening.Captured = e, true, false
}

// Write takes a part of a long document, or an ending that comes through a wrapper.
func (r *response) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isEnding := r.arriving != nil && bytes.Equal(p, r.arriving.Text)
	switch {
	case len(p) == 0 && !isEnding:
		r.emptyWrites.Add(1)
		return 0, nil
	case r.opening.Context == nil: // no document is open
		return 0, r.refuse(errForeignWrite)
	}
	if err := r.checkWritable(); err != nil {
		return 0, err
	}
	switch {
	case isEnding && r.direct:
		return 0, r.refuse(errTwoDocuments)
	case isEnding:
		r.end(*r.arriving)
	case r.arriving != nil && !r.direct:
		return 0, r.refuse(errForeignWrite)
	case r.opening.Captured || !r.client.streaming && len(r.buf)+len(p) <= r.limit:
		r.buf = append(r.buf, p...)
	default:
		r.client.startStream(r.opening.ContentType)
		r.client.send(r.opening.Context, r.buf)
		r.client.send(r.opening.Context, p)
		r.buf = r.buf[:0]
		if r.client.err != nil {
			return 0, r.client.err
		}
	}
	return len(p), nil
}

// checkWritable fails unless the response can take more of a document. It drops a document
// that has ended if another may replace it: one that failed before any of it was sent, or
// one without content.
func (r *response) checkWritable() error {
	switch {
	case r.closed:
		return errFinished
	case r.misuse != nil:
		return r.misuse
	case !r.ended:
		return nil
	case r.ending.Failure == nil && !r.ending.NoContent, r.client.streaming:
		return r.refuse(errTwoDocuments)
	}
	r.buf, r.ended = r.buf[:0], false
	return nil
}

// refuse makes the response fail with err, even if the function ignores it.
func (r *response) refuse(err error) error {
	if r.closed {
		return errFinished
	}
	if r.misuse == nil {
		r.misuse = err
	}
	return err
}

// close refuses all later writes, which may come from a goroutine that the function has left behind.
func (r *response) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
}

func (r *response) release() {
	if cap(r.buf) <= maxPooled {
		*r.pooled = r.buf
	}
	buffers.Put(r.pooled)
	r.buf = nil
}

// verdict returns the failure to send, or nil, and the error for the log. err is what
// the function returned under ctx.
func (r *response) verdict(ctx context.Context, err error) (*envelope.Error, error) {
	switch {
	case r.misuse != nil:
		return &envelope.Error{Code: envelope.InternalError}, joinOnce(err, r.misuse)
	case err != nil:
	case !r.ended:
		err = errNoDocument
	case r.ending.Failure != nil:
		err = r.ending.Failure
	default:
		return nil, nil
	}
	return failureOf(ctx, err), err
}
