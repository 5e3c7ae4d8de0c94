package rowhttp

import (
	"bytes"
	"context"
	"errors"
	"sync"

	"github.com/rowjson/rowjson/internal/document"
)

var (
	errNoDocument   = errors.New("rowhttp: the function returned nil without writing an envelope; pass its writer to Query, Exec or Capture")
	errTwoDocuments = errors.New("rowhttp: the function wrote a second envelope; use Capture to put several results in one")
	errForeignWrite = errors.New("rowhttp: the function's writer takes only what Query, Exec or Capture writes under the function's context, " +
		"unbuffered and unchanged; to compress or buffer, wrap the http.ResponseWriter instead")
	errFinished = errors.New("rowhttp: write after Respond has returned")
)

// response is the writer that the function is given. It passes a document's data on
// to the client, and keeps its ending.
type response struct {
	mu     sync.Mutex
	client client
	// call is the context of the document that is being written, if that is known.
	call context.Context
	// direct says that a document which was given this very writer is open.
	direct bool
	// indirect counts the open documents that were given another writer, which may wrap this one.
	indirect int
	// expected is the ending that one of those is writing at this moment.
	expected *document.Ending
	ending   *document.Ending
	misuse   error
	finished bool
}

var _ document.Response = (*response)(nil)

// BeginDocument implements document.Response.
func (r *response) BeginDocument(ctx context.Context, direct bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !direct {
		r.indirect++
		if r.call == nil {
			r.call = ctx
		}
		return nil
	}
	if r.direct {
		return r.refuse(errTwoDocuments)
	}
	if err := r.makeRoom(); err != nil {
		return err
	}
	r.direct, r.call = true, ctx
	return nil
}

// EndDocument implements document.Response.
func (r *response) EndDocument(e *document.Ending, direct bool, write func()) {
	if !direct {
		r.mu.Lock()
		r.expected = e
		r.mu.Unlock()
		write()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if direct {
		r.direct, r.ending = false, e
	} else {
		r.indirect--
		r.expected = nil
	}
	if !r.direct && r.indirect == 0 {
		r.call = nil
	}
}

// Write sends a part of a long document. It keeps an ending that comes through a wrapper.
func (r *response) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.call == nil {
		return 0, r.refuse(errForeignWrite)
	}
	if err := r.makeRoom(); err != nil {
		return 0, err
	}
	switch isEnding := r.expected != nil && bytes.Equal(p, r.expected.Text); {
	case isEnding && r.direct:
		return 0, r.refuse(errTwoDocuments)
	case isEnding:
		r.ending = r.expected
	case r.expected != nil && !r.direct:
		return 0, r.refuse(errForeignWrite)
	default:
		if err := r.client.stream(r.call, p); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// makeRoom fails unless the response can take more of a document. A failed one
// that the client has seen nothing of gives way to the next.
func (r *response) makeRoom() error {
	switch {
	case r.finished:
		return errFinished
	case r.ending == nil:
	case r.ending.Failure == nil || r.client.started:
		return r.refuse(errTwoDocuments)
	}
	r.ending = nil
	return nil
}

// refuse makes the response fail with err, even if the function ignores it.
func (r *response) refuse(err error) error {
	if r.misuse == nil {
		r.misuse = err
	}
	return err
}
