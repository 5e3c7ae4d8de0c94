package document

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/rowjson/rowjson/envelope"
)

// Hold readies d to be held in memory until Text.
func (d *Writer) Hold(o Options) {
	work := workspaces.Get().(*workspace)
	*d = Writer{Options: o, buf: work.buf[:0], work: work}
}

// Discard drops the data of a held document.
func (d *Writer) Discard() {
	d.buf, d.flushedAt, d.tally = d.buf[:0], 0, tally{}
	d.open, d.hasResult, d.refusal = false, false, nil
}

// Fitting measures the first result of a held document that has passed MaxBytes.
// It returns how many of its rows a successful document would have room for, and
// the column that takes the most bytes in them, or "" if there are no rows.
func (d *Writer) Fitting() (rows int, widest string) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(d.buf), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, _ = dec.ReadToken() // the result's brace
	for key, err := dec.ReadToken(); err == nil && key.String() != "rows"; key, err = dec.ReadToken() {
		_ = dec.SkipValue()
	}
	_, _ = dec.ReadToken() // the bracket before the rows
	room := d.MaxBytes - len("]}") - d.frameSize("")
	widths := make([]int, len(d.columns))
	var row cells
	for text, err := dec.ReadValue(); err == nil; text, err = dec.ReadValue() {
		row.parse(text)
		for i := range min(len(widths), row.len()) {
			widths[i] += len(row.at(i))
		}
		if int(dec.InputOffset())+len(Count(rows+1, "row")) <= room {
			rows++
		}
	}
	if len(widths) > 0 && slices.Max(widths) > 0 {
		widest = d.columns[slices.Index(widths, slices.Max(widths))]
	}
	return rows, widest
}

// Text ends a held document and returns it. The caller has called Check.
func (d *Writer) Text(summary string, failure *envelope.Error) string {
	defer d.release()
	d.close(summary, failure)
	return string(d.buf)
}

// Failure returns a whole document that reports failure and has no data.
func Failure(tool string, failure *envelope.Error) string {
	var d Writer
	d.Hold(Options{Tool: tool})
	return d.Text("", failure)
}

// UnknownTool returns the document that answers a call to a tool that is not one of known.
func UnknownTool(name string, known []string) string {
	return Failure(name, &envelope.Error{
		Code:    envelope.UnknownTool,
		Summary: fmt.Sprintf("there is no tool %q. The tools are %s.", name, strings.Join(known, ", ")),
	})
}
