package document

import (
	"bytes"
	"context"
	"io"

	"github.com/rowjson/rowjson/envelope"
)

// Response is a destination that sends a document's verdict itself, after the call
// that wrote the document has returned. An HTTP response is one.
//
// A Writer finds it as the writer that it is given, and is then "direct". Otherwise
// it finds it in the call's context, and cannot know whether its writer leads there.
type Response interface {
	// BeginDocument announces the document of a call under ctx. An error refuses
	// the document, as a failed write would.
	BeginDocument(ctx context.Context, direct bool) error
	// EndDocument announces the end of a document that was not refused. A direct
	// Writer leaves e.Text to the Response. Any other writes it when write is called.
	EndDocument(e *Ending, direct bool, write func())
}

type responseKey struct{}

// WithResponse returns a context under which documents are announced to r.
func WithResponse(ctx context.Context, r Response) context.Context {
	return context.WithValue(ctx, responseKey{}, r)
}

// Ending is the last write of a document, which holds its verdict.
type Ending struct {
	Text []byte
	// Failure is what Text reports, or nil.
	Failure *envelope.Error

	tool string
	sent int // bytes of the document before Text
	data int // bytes of Text before the end of the data, if sent > 0
}

// Failed returns what to send in place of e.Text so that the document reports
// failure. If none of the document was sent before, it then has no data.
func (e *Ending) Failed(failure *envelope.Error) []byte {
	if e.sent == 0 {
		return []byte(Failure(e.tool, failure) + "\n")
	}
	d := Writer{Out: io.Discard, sent: e.sent}
	return d.appendTail(e.Text[:e.data:e.data], failure.Summary, failure.Code)
}

// announce tells the Response of out or of ctx, if there is one, that d begins.
func (d *Writer) announce(ctx context.Context, out io.Writer) {
	response, direct := out.(Response)
	if !direct {
		response, _ = ctx.Value(responseKey{}).(Response)
	}
	if response == nil {
		return
	}
	d.outErr = response.BeginDocument(ctx, direct)
	if d.outErr == nil {
		d.response, d.direct = response, direct
	}
}

// handOver gives the closed document's last bytes to its Response. The first data
// of them are data.
func (d *Writer) handOver(failure *envelope.Error, data int) {
	e := &Ending{Text: bytes.Clone(d.buf), Failure: failure, tool: d.Tool, sent: d.sent, data: data}
	out, err := d.Out, d.outErr // a closure over d would move every Writer to the heap
	d.response.EndDocument(e, d.direct, func() {
		if err == nil {
			err = writeAll(out, e.Text)
		}
	})
	d.outErr = err
}
