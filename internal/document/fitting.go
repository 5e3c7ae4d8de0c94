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
	// The rows are the first thing that lies three levels deep: result, list, row.
	const rowDepth = 3
	room := d.MaxBytes - len("]}") - len(d.appendTail(d.appendHead(nil, "", ""), "", ""))
	widths := make([]int, len(d.columns))
	for token, err := dec.ReadToken(); err == nil && dec.StackDepth() > 0; token, err = dec.ReadToken() {
		if dec.StackDepth() < rowDepth {
			continue
		}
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
