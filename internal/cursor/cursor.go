// Package cursor moves the rows of one statement into a document, and stops the
// statement when it has to end early.
//
// A [Plan] picks each column's encoder. A [Cursor] reads rows as JSON. A [Copier]
// is the loop between a cursor and a document. A [Watch] follows the statement
// from before it is sent until its server has answered, and cancels it if need be.
package cursor

import (
	"errors"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
)

// Rows has the methods that end a query, without looking at its values.
type Rows interface {
	// SkipRow passes over one row. It returns io.EOF at the end of the result set.
	SkipRow() error
	// NextResultSet returns io.EOF when there is no other.
	NextResultSet() error
	// Close is called once, whether or not all the rows were read.
	Close() error
}

// Cursor reads a query's rows as JSON.
type Cursor interface {
	Rows
	// Columns is called once at the start of each result set. It gets each
	// column from p.
	Columns(p *Plan) []Column
	// AppendRow appends the cells of the next row, each after keys.Cell. It
	// returns io.EOF at the end of the result set. On error the buffer is dropped.
	AppendRow(dst []byte, keys document.Keys) ([]byte, error)
}

// Counter is a cursor that can tell what a statement without columns has done.
// It is asked after AppendRow has returned io.EOF.
type Counter interface {
	Outcome() document.Outcome
}

// OutcomeOf returns what c can tell, if it is a [Counter].
func OutcomeOf(c Cursor) document.Outcome {
	if counter, ok := c.(Counter); ok {
		return counter.Outcome()
	}
	return document.Outcome{}
}

// Rejection is the error of an engine that refuses the result of a statement which has
// run to its end. The call's summary then says that what it wrote was not undone.
type Rejection struct{ Failure *envelope.Error }

func (r Rejection) Error() string { return r.Failure.Error() }
func (r Rejection) Unwrap() error { return r.Failure }

func isRejection(err error) bool {
	_, ok := errors.AsType[Rejection](err)
	return ok
}
