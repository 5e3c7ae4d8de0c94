package cursor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/rowjson/rowjson/internal/document"
)

// Copier adds the result sets of a cursor to a document. It is the only loop
// that does, whichever way the query came in.
type Copier struct {
	Doc    *document.Writer
	Plan   *Plan
	Cursor Cursor
	Watch  *Watch
	// RollsBack says that the caller undoes a write whose rows do not fit, so there
	// is no need to let it finish.
	RollsBack bool
	// Conn, if set, is the connection. Copy releases it if the caller's context
	// ends first, once the cursor is closed, and perhaps on another goroutine.
	Conn Releaser

	// These spare most results two allocations.
	columnRoom [16]Column
	nameRoom   [16]string

	mu       sync.Mutex // keeps Close and Fill apart
	closed   bool
	keys     document.Keys
	inResult bool
	answer   error // io.EOF or the statement's failure, once its server has given it
	refusal  error // why the document takes no more rows
	err      error // the result of Close
}

// Releaser is a connection that can be given up. Release may be called twice, even concurrently.
type Releaser interface{ Release() }

// Copy adds all of the rows, and closes the cursor.
func (c *Copier) Copy() (err error) {
	defer func() { // also when the writer panics
		_ = c.Close() // Err reports it
		err = c.Err(err)
	}()
	if c.Fill() != nil {
		return nil
	}
	// A writer that blocks must not keep the statement and its locks past the context's end.
	defer context.AfterFunc(c.Watch.caller, c.closeEarly)()
	for {
		if err := c.Flush(); err != nil {
			return err
		}
		if c.Fill() != nil {
			return c.Watch.caller.Err()
		}
	}
}

func (c *Copier) closeEarly() {
	_ = c.Close() // Err reports it
	if c.Conn != nil {
		c.Conn.Release()
	}
}

// Fill adds rows until it is time to Flush. It returns io.EOF once there are no
// more to add, for whatever reason.
//
//nolint:errorlint // io.EOF ends rows only when it is not wrapped, as in database/sql
func (c *Copier) Fill() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	doc := c.Doc
	for c.answer == nil && c.refusal == nil && !c.closed {
		if c.refusal = doc.Refusal(); c.refusal != nil {
			break
		}
		if doc.Satisfied() {
			doc.EndPartial()
			c.refusal = errSatisfied
			break
		}
		if doc.Full() {
			return nil
		}
		if !c.inResult {
			c.beginResult()
			continue // the document may have refused it
		}
		switch err := c.addRows(); err {
		case nil:
		case io.EOF:
			c.endResult()
			c.answer = c.Cursor.NextResultSet()
		default:
			c.fail(err)
		}
	}
	return io.EOF
}

// errSatisfied is the refusal of a document that has a whole page. It is no failure.
var errSatisfied = errors.New("the document needs no more rows")

func (c *Copier) beginResult() {
	c.Plan.Query.SQL, c.Plan.Query.Syntax = c.Watch.sql, c.Watch.syntax
	c.Plan.room = c.columnRoom[:]
	c.keys, c.inResult = c.Doc.Begin(c.Plan.header(c.Cursor.Columns(c.Plan), c.nameRoom[:])), true
}

// addRows is the hot loop. It returns the cursor's errors, and leaves the document's in c.refusal.
func (c *Copier) addRows() error {
	doc, cursor, plan := c.Doc, c.Cursor, c.Plan
	for !doc.Full() && !doc.Satisfied() {
		row, err := cursor.AppendRow(doc.StartRow(), c.keys)
		if err != nil {
			return err
		}
		if plan.err != nil {
			c.refusal = plan.err
			return nil
		}
		if c.refusal = doc.AddRow(row); c.refusal != nil {
			return nil
		}
	}
	return nil
}

func (c *Copier) endResult() {
	c.inResult, c.refusal = false, c.Plan.err
	if !c.Doc.IsStatement() {
		c.Doc.End(nil)
		return
	}
	c.Doc.EndStatement(OutcomeOf(c.Cursor))
}

func (c *Copier) fail(err error) {
	if large, ok := errors.AsType[*RowTooLargeError](err); ok {
		c.refusal = c.Doc.TooManyBytes(large.Widest)
		return
	}
	c.answer = err
}

// Flush writes what Fill has gathered. It fails if the writer does, or if the
// call's context has ended meanwhile.
func (c *Copier) Flush() error {
	if err := c.Doc.Flush(); err != nil {
		return err
	}
	return c.Watch.caller.Err()
}

// Close ends the statement. It may run on another goroutine during Flush, so it
// leaves the document alone. Only the first call counts.
func (c *Copier) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return c.err
	}
	c.closed = true
	switch {
	case c.answer != nil:
	case c.refusal != nil:
		c.Watch.Abandon(!c.RollsBack)
	default: // the writer has failed, or the context has ended
		c.Watch.Abandon(false)
	}
	c.err = c.Watch.Close(c.Cursor, c.answer)
	return c.err
}

// Err returns the copy's verdict after Close. interruption is what ended the
// caller's loop of Fill and Flush, if anything did.
//
//nolint:errorlint // as in Fill
func (c *Copier) Err(interruption error) error {
	switch {
	case c.refusal != nil && c.Watch.failedByItself():
		return c.err // a write that was left to finish has failed, which matters more
	case c.refusal == errSatisfied:
		if isRejection(c.err) {
			return c.err
		}
		return nil // any other error is the answer to our own cancel, or concerns a later page
	case c.refusal != nil:
		return c.refusal
	case c.answer == io.EOF:
		return c.err
	}
	return cmp.Or(c.answer, interruption, c.err, ErrUnread)
}
