// Package document writes envelopes, and the plain formats that hold only rows. It is
// the only writer of them, whichever way a query came in.
//
// A cursor always appends a row's cells as JSON. Usually it appends them straight to the
// document. For CSV, for nesting and to leave out columns, it appends them to a scratch
// buffer, from which the [Writer] reshapes them.
package document

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/rowjson/rowjson/envelope"
)

const (
	// chunkSize is how much is gathered before a write. An envelope that ends within
	// it has its verdict first.
	chunkSize = 32 << 10
	// maxPooled keeps one huge cell or held document from pinning its buffer.
	maxPooled = 1 << 20
)

// workspace is the memory that one document leaves to the next.
type workspace struct {
	buf    []byte
	row    cells // the row that is being reshaped
	nester nester
}

var workspaces = sync.Pool{New: func() any { return &workspace{buf: make([]byte, 0, chunkSize+chunkSize/4)} }}

// Writer builds one document. Its buffer only ever holds whole rows, so that
// Finish can end the document at any point. It is not safe for concurrent use.
type Writer struct {
	Options
	// Out is nil for a document that is held until Text. If it is replaced by a writer
	// that queues, the queue must be empty before Finish, since a Response takes no data
	// after the ending.
	Out io.Writer
	// Preview, if it is set after Stream, is given the first rows.
	Preview *Preview

	outErr    error
	buf       []byte // the data that is not yet written
	work      *workspace
	sent      int // bytes written to Out
	flushedAt int // len(buf) at the last Flush that wrote nothing

	response Response // nil unless one has accepted the document
	direct   bool     // response is the writer that Stream was given
	page     *pager   // nil unless the rows go into a Page
	stats    []*Stats

	// refusal is why the document takes no more rows and must fail. It is set where
	// no error can be returned, and reported by AddRow, Refusal, Flush and Check.
	refusal   *envelope.Error
	hasResult bool // a plain document has begun its only result

	// These describe the latest result.
	columns           []string // as the query names them
	reshape           *layout  // nil if cursors append straight to buf
	rowsBefore        int      // in earlier results
	maxRows           int
	open              bool
	needsComma        bool
	endsLines         bool // each row ends a line
	rowOpen, rowClose byte // a row's brackets
	tally
}

// Stream readies d to stream the result of a call under ctx to out. If out is a
// [Destination], d.Out becomes the writer within it.
func (d *Writer) Stream(ctx context.Context, out io.Writer, o Options) { d.stream(ctx, out, o, false) }

// StreamCapture is Stream for a Capture. It reports whether the document goes to an
// HTTP client, which a Capture has to know before it records anything.
func (d *Writer) StreamCapture(ctx context.Context, out io.Writer, o Options) (forClient bool) {
	d.stream(ctx, out, o, true)
	return d.response != nil
}

func (d *Writer) stream(ctx context.Context, out io.Writer, o Options, captured bool) {
	d.Hold(o)
	d.Out = d.unwrap(out)
	d.announce(ctx, d.Out, captured)
}

// Limited reports whether a limit or the end of a page can end the document early.
func (d *Writer) Limited() bool {
	return d.MaxRows > 0 || d.MaxBytes > 0 || d.Format == Object || d.page.hasSize()
}

// Full reports whether it is time to Flush.
func (d *Writer) Full() bool { return len(d.buf)-d.flushedAt >= chunkSize }

// Refusal returns why the document takes no more rows, or nil: it has refused a result, or
// results without rows have taken it past MaxBytes.
func (d *Writer) Refusal() error {
	switch {
	case d.refusal != nil:
		return d.refusal
	case d.MaxBytes > 0 && d.Size() > d.MaxBytes:
		return d.TooManyBytes(-1)
	}
	return nil
}

// Flush writes what has gathered, if d is Full. It returns the Refusal, or the writer's error.
func (d *Writer) Flush() error {
	if err := d.Refusal(); err != nil {
		return err
	}
	switch {
	case !d.Full():
	case d.Out == nil, d.Format == Object: // a whole object would parse, though a second row may yet fail it
		d.flushedAt = len(d.buf)
	default:
		if d.sent == 0 && !d.Format.Plain() {
			head := append(appendString([]byte(`{"tool":`), d.Tool), `,"data":[`...)
			d.buf = slices.Insert(d.buf, 0, head...)
		}
		d.write()
	}
	return d.outErr
}

// WriterFailed reports whether the document is cut off.
func (d *Writer) WriterFailed() bool { return d.outErr != nil }

func (d *Writer) write() {
	if d.outErr == nil && len(d.buf) > 0 {
		d.outErr = writeAll(d.Out, d.buf)
	}
	d.sent += len(d.buf)
	d.buf = d.buf[:0]
}

func writeAll(out io.Writer, p []byte) error {
	n, err := out.Write(p)
	if err == nil && n < len(p) {
		return io.ErrShortWrite
	}
	return err
}

func (d *Writer) release() {
	w := d.work
	if cap(d.buf) <= maxPooled {
		w.buf = d.buf
	}
	if cap(w.row.text) > maxPooled {
		w.row = cells{}
	}
	w.nester.release()
	workspaces.Put(w)
	d.buf, d.work = nil, nil
}

// Size returns the length of the document so far.
func (d *Writer) Size() int { return d.sent + len(d.buf) }
