package document

import (
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
)

// Format is rowjson.Format. The empty format is the envelope.
type Format string

// The formats.
const (
	Envelope Format = "envelope"
	Array    Format = "array"
	Object   Format = "object"
	NDJSON   Format = "ndjson"
	CSV      Format = "csv"
	RawCSV   Format = "raw-csv"
)

var formats = []Format{Envelope, Array, Object, NDJSON, CSV, RawCSV}

// Plain reports whether f holds only rows, with no envelope and so no verdict.
func (f Format) Plain() bool { return f != "" && f != Envelope }

// IsCSV reports whether f is CSV or RawCSV. Their results need [Header.Types].
func (f Format) IsCSV() bool { return f == CSV || f == RawCSV }

// ContentType returns the media type of a successful document.
func (o Options) ContentType() string {
	switch {
	case o.Format == NDJSON:
		return "application/x-ndjson"
	case o.Format.IsCSV():
		return "text/csv; charset=utf-8"
	}
	return "application/json"
}

// AppendFailedEnd ends a document that has failed after a part of it was sent. It
// follows the last whole row. A plain format has no place for the failure, so it ends
// in a way that no reader can parse. An array just stays open.
func (o Options) AppendFailedEnd(dst []byte, failure *envelope.Error) []byte {
	switch {
	case !o.Format.Plain():
		return append(appendVerdictLast(dst, failure.Summary, failure.Code), '\n')
	case o.Format == NDJSON:
		return append(dst, '{')
	case o.Format.IsCSV():
		return append(dst, '"')
	}
	return dst
}

// beginPlain writes what precedes the rows of a plain document's only result.
func (d *Writer) beginPlain(l *layout) {
	d.hasResult = true
	if d.page != nil {
		d.buf = append(d.buf, d.page.opening...)
	}
	switch {
	case d.Format == Array:
		d.buf = append(d.buf, '[')
	case d.Format.IsCSV():
		d.buf = l.csv.appendHeader(d.buf, l.columns)
	}
}

// markBareRow is given the buffer with a document's first row. In NDJSON or as an Object,
// the compact row [[1,2]] would be the same bytes as an Array of the row [1,2]. A tab after
// its bracket, which JSON readers ignore, lets envelope.DecodeStream tell them apart.
func (d *Writer) markBareRow(buf []byte) []byte {
	isBare := d.Format == NDJSON || d.Format == Object && d.page == nil
	if isBare && buf[0] == '[' && strings.IndexByte("[{]", buf[1]) >= 0 {
		return slices.Insert(buf, 1, '\t')
	}
	return buf
}

// appendPlainEnd ends a successful plain document.
func (d *Writer) appendPlainEnd(dst []byte) []byte {
	if !d.hasResult || d.Format != Array && d.Format != Object {
		return dst
	}
	if d.Format == Array {
		dst = append(dst, ']')
	}
	if d.page != nil {
		dst = append(dst, d.page.closing...)
	}
	return append(dst, '\n')
}
