package capture

import (
	"cmp"
	"context"
	"database/sql/driver"
	"io"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Source is what a capture is told of a statement before it runs.
type Source struct {
	// The end of Context or of TxContext makes database/sql close the statement's
	// rows, without telling the driver why. TxContext is never nil.
	Context, TxContext context.Context
	Name               string
	Engine             engine.Engine // as detected
	// Values, if set, replace the engine's value rules. They know the database's own types.
	Values cursor.Values
	// Conn is the driver's own connection, which is ours until the statement's call returns.
	Conn driver.Conn
}

// try runs a query of our own. It goes beneath any middleware, which should see only the
// application's queries.
func (s *Source) try(sql string) error {
	return cursor.Statement{Conn: cursor.Conn{Top: s.Conn}, SQL: sql}.Try(context.WithoutCancel(s.Context))
}

// Entry is one statement's place in a document.
type Entry struct {
	recorder *Recorder
	outer    *Entry // the same statement's entry in an enclosing capture
	source   Source
	engine   engine.Engine
	omitted  bool // its results stay out of the document, though its failure counts

	// The recorder's lock guards the rest.
	plan    cursor.Plan
	keys    document.Keys
	columns []cursor.Column
	open    bool // within a result set
	closed  bool

	// These hold the entry's output until all earlier entries have been written.
	steps   []func(*document.Writer) error
	batch   *[]byte // the rows of the last step, each after its length
	waiting int     // the bytes that they take
}

// inEachCapture runs fn under the lock of every capture that still records e's statement.
// It then waits for that capture's writer, for as long as the statement may run.
func (e *Entry) inEachCapture(fn func(*Entry)) {
	for ; e != nil; e = e.outer {
		if e.locked(fn) {
			e.recorder.relay.wait(e.source.Context.Done(), e.source.TxContext.Done())
		}
	}
}

func (e *Entry) locked(fn func(*Entry)) (flushed bool) {
	r := e.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flushed = false
	if !r.stopped && !e.closed {
		fn(e)
	}
	return r.flushed
}

// Result records what query, which returned no rows, has done.
func (e *Entry) Result(query string, result driver.Result) {
	e.inEachCapture(func(e *Entry) {
		if e.omitted {
			e.noteSuccess(query, true)
			return
		}
		header, outcome := e.plan.Header(nil), engine.CheckedOutcome(e.engine, query, result, e.source.try)
		e.inTurn(0, func(d *document.Writer) error {
			d.Begin(header)
			d.EndStatement(outcome)
			return nil
		})
	})
}

// noteSuccess is called when an omitted statement succeeds, and tells the recorder if it was a
// write. Anything that is sent as an Exec counts as one, except for statements such as SET and BEGIN.
func (e *Entry) noteSuccess(query string, isExec bool) {
	if e.recorder.changed {
		return
	}
	for s := range e.engine.Syntax().Statements(query) {
		if s.ChangesRows() || s.WritesBesideItsRows() || (isExec || !s.ReturnsRows()) && !sqltext.IsSessionVerb(s.Verb()) {
			e.recorder.changed = true
		}
	}
}

// begin starts a result set. One that is still open becomes partial.
func (e *Entry) begin(rows driver.Rows) {
	e.inEachCapture(func(e *Entry) {
		e.endResult(false)
		if e.omitted {
			e.open = true
			return
		}
		columns := e.plan.Columns(rows)
		header := e.plan.Header(columns)
		size := 0
		for _, name := range header.Columns {
			size += len(name) + 16
		}
		e.keys, e.columns, e.open = e.recorder.doc.Prepare(&header), columns, true
		e.inTurn(size, func(d *document.Writer) error { d.Begin(header); return nil })
		if err := e.plan.Err(); err != nil {
			e.recorder.stop(err)
		}
	})
}

// row records the row whose cells appendCells appends, before it returns.
func (e *Entry) row(appendCells func([]byte, document.Keys, []cursor.Column) ([]byte, error)) {
	e.inEachCapture(func(e *Entry) {
		if !e.open || e.omitted {
			return
		}
		r, direct := e.recorder, e.isFirst()
		dst := r.scratch[:0]
		if direct {
			dst = r.doc.StartRow()
		}
		switch row, err := appendCells(dst, e.keys, e.columns); {
		case err != nil:
			e.fail(err)
		case e.plan.Err() != nil:
			r.stop(e.plan.Err())
		case direct:
			r.check(r.doc.AddRow(row))
		default:
			r.scratch = row
			e.holdRow(row)
		}
	})
}

// end ends a result set with what the driver returned: io.EOF, or a failure,
// which fails the document.
func (e *Entry) end(err error) {
	if err == io.EOF { //nolint:errorlint // as database/sql compares it
		e.inEachCapture(func(e *Entry) { e.endResult(true) })
		return
	}
	e.recorder.Note(err)
	e.inEachCapture(func(e *Entry) { e.fail(err) })
}

// closeRows is Close for a statement that has returned rows.
func (e *Entry) closeRows(query string) {
	e.inEachCapture(func(e *Entry) {
		if e.omitted {
			e.noteSuccess(query, false) // a failure among its rows has already failed the document
		}
		e.close()
	})
}

// Close lets the next statement's results be written.
func (e *Entry) Close() { e.inEachCapture((*Entry).close) }

func (e *Entry) close() {
	if err := cmp.Or(e.source.Context.Err(), e.source.TxContext.Err()); e.open && err != nil {
		e.fail(err)
	}
	e.endResult(false)
	e.closed = true
	e.recorder.advance()
}

func (e *Entry) fail(err error) {
	e.recorder.fail(e.source.Context, err)
	e.endResult(false)
}

func (e *Entry) endResult(whole bool) {
	if !e.open {
		return
	}
	e.open = false
	if e.omitted {
		return
	}
	e.inTurn(0, func(d *document.Writer) error {
		switch {
		case !whole:
			d.EndPartial()
		case d.IsStatement():
			d.EndStatement(document.Outcome{})
		default:
			d.End(nil)
		}
		return nil
	})
}
