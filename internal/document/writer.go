// Package document writes envelopes. It is the only writer of them, whichever
// way a query came in.
package document

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/rowjson/rowjson/envelope"
)

const (
	// chunk is how much is gathered before a write. A document that ends within
	// it has its verdict first.
	chunk = 32 << 10
	// maxPooled keeps one huge cell or held document from pinning its buffer.
	maxPooled = 1 << 20
)

var buffers = sync.Pool{New: func() any { return new(newBuffer()) }}

func newBuffer() []byte { return make([]byte, 0, chunk+chunk/4) }

// Writer builds one envelope. Its buffer only ever holds whole rows, so that
// Finish can make a valid document at any point. It is not safe for concurrent use.
type Writer struct {
	Options
	// Out is nil for a document that is held until Text. Whoever replaces it with a
	// writer that queues must empty the queue and put Out back before Finish: a Response
	// takes no data after the ending, and knows the ending by when it is written.
	Out    io.Writer
	outErr error
	buf    []byte  // the elements of data that are not yet written
	pooled *[]byte // where buf came from
	sent   int     // bytes written to out
	mark   int     // len(buf) at the last Flush

	response Response // nil unless one has accepted the document
	direct   bool     // response is the writer that Stream was given

	columns    []string // of the latest result
	open       bool     // within a result
	firstRow   bool
	begin, end byte // a row's brackets
	tally
}

// Stream readies d to stream the result of a call under ctx to out.
func (d *Writer) Stream(ctx context.Context, out io.Writer, o Options) {
	d.Hold(o)
	d.Out = out
	d.announce(ctx, out)
}

// Hold readies d to be held in memory until Text.
func (d *Writer) Hold(o Options) {
	pooled := buffers.Get().(*[]byte)
	*d = Writer{Options: o, buf: (*pooled)[:0], pooled: pooled}
}

// Header is what precedes a result's rows.
type Header struct {
	Name    string // "" for none
	Columns []string
	Types   []envelope.Type // nil for none
	// Names, if set, is used for no other Columns than these.
	Names *Names
}

// Names keeps the JSON of one list of columns from one document to the next. The
// zero value is ready to use. It is not safe for concurrent use.
type Names struct {
	list []byte
	keys Keys
}

// Begin starts a result, and returns the keys for its rows.
func (d *Writer) Begin(h Header) Keys {
	if d.results > 0 {
		d.buf = append(d.buf, ',')
	}
	d.buf = append(d.buf, '{')
	if h.Name != "" {
		d.buf = append(appendString(append(d.buf, `"name":`...), h.Name), ',')
	}
	d.buf = h.appendColumns(append(d.buf, `"columns":`...))
	if h.Types != nil {
		d.buf = appendStrings(append(d.buf, `,"types":`...), h.Types)
	}
	d.buf = append(d.buf, `,"rows":[`...)
	d.columns = h.Columns
	d.results++
	d.open, d.firstRow, d.begin, d.end = true, true, '[', ']'
	keys := h.keys(d.Options)
	if keys != nil {
		d.begin, d.end = '{', '}'
	}
	return keys
}

func (h Header) appendColumns(dst []byte) []byte {
	if h.Names == nil {
		return appendStrings(dst, h.Columns)
	}
	if h.Names.list == nil {
		h.Names.list = appendStrings(nil, h.Columns)
	}
	return append(dst, h.Names.list...)
}

func (h Header) keys(o Options) Keys {
	if h.Names == nil || o.RowFormat != envelope.Records {
		return o.Keys(h.Columns)
	}
	if h.Names.keys == nil {
		h.Names.keys = o.Keys(h.Columns)
	}
	return h.Names.keys
}

func appendStrings[S ~string](dst []byte, list []S) []byte {
	dst = append(dst, '[')
	for i, s := range list {
		dst = appendString(Keys(nil).Cell(dst, i), string(s))
	}
	return append(dst, ']')
}

// StartRow returns the buffer to append one row's cells to. The row counts only once
// it is given to AddRow.
func (d *Writer) StartRow() []byte {
	if d.firstRow {
		return append(d.buf, d.begin)
	}
	return append(d.buf, ',', d.begin)
}

// AddRow adds the row begun by StartRow, unless it passes a limit.
func (d *Writer) AddRow(row []byte) error {
	row = append(row, d.end)
	switch {
	case d.MaxRows > 0 && d.rows >= d.MaxRows:
		return d.tooManyRows()
	case d.MaxBytes > 0 && d.sent+len(row) > d.MaxBytes:
		return d.TooManyBytes(widestCell(row[len(d.buf):]))
	}
	d.buf, d.firstRow = row, false
	d.rows++
	return nil
}

// End closes the open result. members are its further keys, each after a comma.
func (d *Writer) End(members []byte) {
	d.buf = append(append(append(d.buf, ']'), members...), '}')
	d.open = false
}

// EndPartial closes the open result as one whose end was not seen.
func (d *Writer) EndPartial() { d.End([]byte(`,"partial":true`)) }

// Discard drops the data of a held document.
func (d *Writer) Discard() {
	d.buf, d.mark, d.open, d.tally = d.buf[:0], 0, false, tally{}
}

// Full reports whether it is time to Flush.
func (d *Writer) Full() bool { return len(d.buf)-d.mark >= chunk }

// CheckSize fails on a document that results without rows have taken past MaxBytes.
func (d *Writer) CheckSize() error {
	if d.MaxBytes > 0 && d.sent+len(d.buf) > d.MaxBytes {
		return d.TooManyBytes(-1)
	}
	return nil
}

// Flush writes what has gathered, if d is Full. It fails as CheckSize does, and on
// the writer's error.
func (d *Writer) Flush() error {
	if err := d.CheckSize(); err != nil {
		return err
	}
	switch {
	case !d.Full():
	case d.Out == nil:
		d.mark = len(d.buf)
	default:
		if d.sent == 0 {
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
	if d.outErr == nil {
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
	if cap(d.buf) <= maxPooled {
		*d.pooled = d.buf
	}
	buffers.Put(d.pooled)
	d.buf, d.pooled = nil, nil
}
