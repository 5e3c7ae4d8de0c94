package document

import (
	"fmt"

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
	e := &LimitError{Limit: Count(d.rows, "row"), Rows: d.rows}
	if d.Format == Object {
		return e.failure(`The format "object" holds one row. Select by a unique key, or use the format "array".`)
	}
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

// tooFewAffected returns the failure for MinRowsAffected. Nothing is undone, so it says what stays.
func (d *Writer) tooFewAffected() *envelope.Error {
	switch {
	case !d.counted:
		return misuse("MinRowsAffected is set, but the driver gave no count of rows for this statement.")
	case d.omitsUnchanged:
		return misuse("MinRowsAffected is %d, and the statement changed %s. MySQL does not count a row that it finds and leaves as it was, "+
			"so it may have found more. Add clientFoundRows=true to the data source name.", d.MinRowsAffected, Count(d.affected, "row"))
	case d.affected == 0:
		return &envelope.Error{Code: envelope.NotFound, Summary: "no row was found"}
	}
	return &envelope.Error{Code: envelope.NotFound, Summary: fmt.Sprintf(
		"found %s, and at least %d are required. The change to %[1]s was not undone.", Count(d.affected, "row"), d.MinRowsAffected)}
}

// misuse returns a failure that the program has to mend, in its SQL or its options.
// Its code is one that blames neither the database nor an HTTP client.
func misuse(format string, args ...any) *envelope.Error {
	return &envelope.Error{Code: envelope.InternalError, Summary: fmt.Sprintf(format, args...)}
}
