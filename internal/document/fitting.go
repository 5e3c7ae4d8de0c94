package document

import (
	"bytes"
	"slices"

	"github.com/goccy/go-json/jsontext"
)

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
	room := d.MaxBytes - len("]}") - len(d.appendTail(d.appendHead(nil, "", ""), "", ""))
	widths := make([]int, len(d.columns))
	for token, err := dec.ReadToken(); err == nil && token.Kind() != ']'; token, err = dec.ReadToken() {
		isRecord := token.Kind() == '{'
		for i := range widths {
			if isRecord {
				_ = dec.SkipValue() // the key
			}
			cell, _ := dec.ReadValue() // the buffer holds only whole rows
			widths[i] += len(cell)
		}
		_, _ = dec.ReadToken()
		if int(dec.InputOffset())+len(Count(rows+1, "row")) <= room {
			rows++
		}
	}
	if len(widths) > 0 && slices.Max(widths) > 0 {
		widest = d.columns[slices.Index(widths, slices.Max(widths))]
	}
	return rows, widest
}
