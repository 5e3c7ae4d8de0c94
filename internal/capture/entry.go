package capture

import (
	"context"
	"io"
	"slices"

	"github.com/rowjson/rowjson/internal/document"
)

// Entry is one statement's place in a document.
type Entry struct {
	recorder *Recorder
	outer    *Entry
	ctx      context.Context

	// The recorder's lock guards the rest.
	keys   document.Keys
	steps  []step // what waits for this entry's turn
	open   bool   // within a result set
	closed bool
}

type step struct {
	write func(*document.Writer) error
	size  int
}

// stepSize is about what a waiting step or entry takes, besides its text.
const stepSize = 96

// each runs fn under the lock of every capture that still records e's statement.
func (e *Entry) each(fn func(*Entry)) {
	for ; e != nil; e = e.outer {
		e.locked(fn)
	}
}

func (e *Entry) locked(fn func(*Entry)) {
	e.recorder.mu.Lock()
	defer e.recorder.mu.Unlock()
	if !e.recorder.stopped && !e.closed {
		fn(e)
	}
}

func (e *Entry) first() bool { return len(e.recorder.queue) > 0 && e.recorder.queue[0] == e }

// do writes now if it is e's turn, and otherwise later.
func (e *Entry) do(size int, write func(*document.Writer) error) {
	if e.first() {
		e.recorder.write(write)
		return
	}
	e.steps = append(e.steps, step{write, size + stepSize})
	e.recorder.wait(size + stepSize)
}

// Statement records what a statement without rows has done.
func (e *Entry) Statement(o document.Outcome) {
	e.each(func(e *Entry) {
		e.do(0, func(d *document.Writer) error { d.Statement(o); return nil })
	})
}

// Begin starts a result set. One that is still open becomes partial.
func (e *Entry) Begin(columns []string) {
	columns = slices.Clone(columns) // the application may change the driver's slice
	size := 0
	for _, name := range columns {
		size += len(name) + 16
	}
	e.each(func(e *Entry) {
		e.end(false)
		e.keys, e.open = e.recorder.doc.Keys(columns), true
		e.do(size, func(d *document.Writer) error { d.Begin(document.Header{Columns: columns}); return nil })
	})
}

// Row records the row whose cells appendCells appends, before it returns.
func (e *Entry) Row(appendCells func([]byte, document.Keys) ([]byte, error)) {
	e.each(func(e *Entry) {
		if !e.open {
			return
		}
		r, direct := e.recorder, e.first()
		var dst []byte
		if direct {
			dst = r.doc.StartRow()
		}
		switch row, err := appendCells(dst, e.keys); {
		case err != nil:
			e.fail(err)
		case direct:
			r.check(r.doc.AddRow(row))
		default:
			e.do(cap(row), func(d *document.Writer) error { return d.AddRow(append(d.StartRow(), row...)) })
		}
	})
}

// End ends a result set with what the driver returned: io.EOF, or a failure,
// which fails the document.
func (e *Entry) End(err error) {
	if err == io.EOF { //nolint:errorlint // as database/sql compares it
		e.each(func(e *Entry) { e.end(true) })
		return
	}
	e.recorder.Note(err)
	e.each(func(e *Entry) { e.fail(err) })
}

// Close gives the turn to the next statement.
func (e *Entry) Close() { e.each((*Entry).close) }

func (e *Entry) close() {
	if err := e.ctx.Err(); e.open && err != nil {
		e.fail(err) // database/sql closes the rows of a done context without telling the driver why
	}
	e.end(false)
	e.closed = true
	e.recorder.advance()
}

func (e *Entry) fail(err error) {
	e.recorder.fail(e.ctx, err)
	e.end(false)
}

func (e *Entry) end(whole bool) {
	if !e.open {
		return
	}
	e.open = false
	e.do(0, func(d *document.Writer) error {
		if whole {
			d.End(nil)
		} else {
			d.EndPartial()
		}
		return nil
	})
}
