package document

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/goccy/go-json/jsontext"

	"github.com/rowjson/rowjson/envelope"
)

// LimitError is the cause of a RESULT_TOO_LARGE, for a caller that words its own advice.
type LimitError struct {
	// Limit is the limit that was passed, such as "5 rows" or "1000 bytes".
	Limit string
	// Rows is how many rows fitted.
	Rows int
	// Widest is the column that took the most bytes in the row that did not fit.
	// It is "" for a limit on rows, and where no single row is to blame.
	Widest string
	// Bytes says that the limit is MaxBytes, and not MaxRows.
	Bytes bool
}

func (e *LimitError) Error() string { return "the result is over the limit of " + e.Limit }

func (e *LimitError) failure(advice string) *envelope.Error {
	return &envelope.Error{Code: envelope.ResultTooLarge, Summary: e.Error() + ". " + advice, Err: e}
}

func (d *Writer) tooManyRows() *envelope.Error {
	e := &LimitError{Limit: Count(d.MaxRows, "row"), Rows: d.rows}
	return e.failure("Add a LIMIT or a WHERE clause, or aggregate.")
}

// TooManyBytes returns the failure of a document that has passed MaxBytes. widest
// is the index of the column that is most to blame, or -1.
func (d *Writer) TooManyBytes(widest int) *envelope.Error {
	e := &LimitError{Limit: Count(d.MaxBytes, "byte"), Rows: d.rows, Bytes: true}
	if widest >= 0 && widest < len(d.columns) {
		e.Widest = d.columns[widest]
	}
	return e.failure("Add a LIMIT or a WHERE clause, or select fewer or shorter columns.")
}

func (d *Writer) tooFewRows() *envelope.Error {
	summary := "no row was found"
	if d.MinRows > 1 {
		summary = fmt.Sprintf("found %s, and at least %d are required", Count(d.rows, "row"), d.MinRows)
	}
	return &envelope.Error{Code: envelope.NotFound, Summary: summary}
}

// widestCell returns the index of the longest cell of row, which may follow a comma.
func widestCell(row []byte) int {
	dec := jsontext.NewDecoder(bytes.NewBuffer(bytes.TrimPrefix(row, []byte(","))), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	first, err := dec.ReadToken()
	isRecord := err == nil && first.Kind() == '{'
	var widths []int
	for err == nil {
		if isRecord {
			_, _ = dec.ReadValue() // the key; at the row's end the next read fails too
		}
		var cell jsontext.Value
		if cell, err = dec.ReadValue(); err == nil {
			widths = append(widths, len(cell))
		}
	}
	if widths == nil {
		return -1
	}
	return slices.Index(widths, slices.Max(widths))
}
