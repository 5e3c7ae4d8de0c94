package capture

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

// relay calls a capture's writer on a goroutine of its own. Rows are recorded under
// database/sql's locks. A writer that blocked there would keep a deadline from freeing
// the connection, and one that panicked would leak the connection.
type relay struct {
	out io.Writer

	mu       sync.Mutex
	queue    [][]byte
	idle     chan struct{} // nil unless the goroutine is running, which closes it when it ends
	err      error
	panicked any
	direct   bool // the recording has ended, so writes need no goroutine
}

var errWriterPanicked = errors.New("the writer panicked")

// Write queues p, and returns the failure of any earlier write.
func (r *relay) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.err != nil:
		return 0, r.err
	case r.direct:
		return r.out.Write(p)
	case r.idle == nil:
		r.idle = make(chan struct{})
		go r.run()
	}
	r.queue = append(r.queue, bytes.Clone(p))
	return len(p), nil
}

func (r *relay) run() {
	for r.writeNext() {
	}
}

// writeNext reports whether there is more to write.
func (r *relay) writeNext() (more bool) {
	r.mu.Lock()
	p := r.queue[0]
	r.queue[0], r.queue = nil, r.queue[1:]
	r.mu.Unlock()

	err := errWriterPanicked
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.err, r.panicked = err, recover()
		more = err == nil && len(r.queue) > 0
		if !more {
			close(r.idle)
			r.idle, r.queue = nil, nil
		}
	}()
	n, err := r.out.Write(p) // sets the err above, unless it panics
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	return false // the deferred function decides
}

// wait returns when all is written, or when either channel is closed.
func (r *relay) wait(done, alsoDone <-chan struct{}) {
	r.mu.Lock()
	idle := r.idle
	r.mu.Unlock()
	if idle == nil {
		return
	}
	select {
	case <-idle:
	case <-done:
	case <-alsoDone:
	}
}

// stop waits until all is written, and has later writes go straight to the
// writer. It returns what the writer panicked with, if it did.
func (r *relay) stop() (panicked any) {
	r.wait(nil, nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.direct = true
	return r.panicked
}
