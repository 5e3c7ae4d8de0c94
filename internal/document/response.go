package document

import (
	"context"
	"io"

	"github.com/rowjson/rowjson/envelope"
)

// Response is an HTTP response. It sends a document's closing bytes itself, once the
// handler's function has returned, because that function may yet fail.
//
// A document is direct if its io.Writer is the Response itself. Otherwise it finds the
// Response in its call's context, and its io.Writer may either wrap the Response, as an
// io.MultiWriter does, or have nothing to do with it.
type Response interface {
	// Receives reports whether what is written to out arrives at the Response.
	Receives(out io.Writer) bool
	// BeginDocument announces a document. An error refuses it, as a failed write would.
	BeginDocument(Opening) error
	// EndDocument announces the end of a document that was not refused. For a direct
	// document, write is nil. Otherwise it writes e.Text to the document's io.Writer.
	EndDocument(e Ending, write func())
}

// Opening describes a document to a Response before its first byte.
type Opening struct {
	// Context is that of the call which writes the document.
	Context     context.Context
	ContentType string
	Direct      bool
	// Captured asks the Response to send nothing until the handler's function has
	// returned. It is set only for a document that is known to arrive there.
	Captured bool
}

// Ending is the last write of a document.
type Ending struct {
	Options
	// Text is valid only during EndDocument. Its first DataLen bytes are rows, and the
	// rest close the document.
	Text    []byte
	DataLen int
	// Failure is what the document reports, or nil.
	Failure *envelope.Error
	// NoContent says that there is no document, as after an Exec outside the envelope.
	// It is not set for a query without rows, although that may have no bytes either.
	NoContent bool
}

type responseKey struct{}

// WithResponse returns a context under which documents are announced to r.
func WithResponse(ctx context.Context, r Response) context.Context {
	return context.WithValue(ctx, responseKey{}, r)
}

// announce tells the Response of out or of ctx, if there is one, that d begins.
func (d *Writer) announce(ctx context.Context, out io.Writer, captured bool) {
	response, direct := out.(Response)
	if !direct {
		response, _ = ctx.Value(responseKey{}).(Response)
	}
	if response == nil || captured && !direct && !response.Receives(out) {
		return
	}
	d.outErr = response.BeginDocument(Opening{Context: ctx, ContentType: d.ContentType(), Direct: direct, Captured: captured})
	if d.outErr == nil {
		d.response, d.direct = response, direct
	}
}

// handOver gives the closed document's last bytes to its Response. dataLen says how
// many of them are rows.
func (d *Writer) handOver(failure *envelope.Error, dataLen int) {
	e := Ending{Options: d.Options, Text: d.buf, DataLen: dataLen, Failure: failure, NoContent: d.Format.Plain() && !d.hasResult}
	if d.direct {
		d.response.EndDocument(e, nil)
		return
	}
	out, text, err := d.Out, d.buf, d.outErr // a closure over d would move every Writer to the heap
	d.response.EndDocument(e, func() {
		if err == nil {
			err = writeAll(out, text)
		}
	})
	d.outErr = err
}
