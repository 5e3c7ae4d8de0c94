package stream

import (
	"cmp"
	"database/sql/driver"
	"io"

	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
)

// Copy adds all of cursor's result sets to doc, and closes it.
func Copy(doc *document.Writer, cursor engine.Cursor) error {
	return (&pump{doc: doc, cursor: cursor}).copy()
}

func (p *pump) copy() (err error) {
	defer func() {
		if closeErr := p.Close(); err == nil {
			err = closeErr
		}
	}()
	for err == nil {
		if err = p.Next(nil); err == nil {
			err = p.doc.Flush()
		}
	}
	if p.finished {
		return nil
	}
	return err
}

// pump is a cursor in the shape of driver.Rows, whose every "row" is one
// buffer's worth of the document.
type pump struct {
	job      *Job // nil in Copy
	doc      *document.Writer
	cursor   engine.Cursor
	keys     document.Keys
	inResult bool
	finished bool
}

func (p *pump) Columns() []string { return nil }

//nolint:errorlint // io.EOF ends rows only when it is not wrapped, as in database/sql
func (p *pump) Next([]driver.Value) error {
	for !p.doc.Full() {
		if !p.inResult {
			p.keys, p.inResult = p.doc.Begin(document.Header{Columns: p.cursor.Columns()}), true
		}
		row, err := p.cursor.AppendRow(p.doc.StartRow(), p.keys)
		switch err {
		case nil:
			if err = p.doc.AddRow(row); err != nil && p.job.mustFinish() {
				return cmp.Or(p.skipRows(), err)
			}
		case io.EOF:
			p.doc.End(nil)
			err = p.cursor.NextResultSet()
			p.inResult, p.finished = false, err == io.EOF
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// skipRows reads the result set to its end, and returns any failure on the way.
func (p *pump) skipRows() (err error) {
	for row := []byte(nil); err == nil; {
		row, err = p.cursor.AppendRow(row[:0], nil)
	}
	if err == io.EOF { //nolint:errorlint // as in Next
		return nil
	}
	return err
}

// Close may run on another goroutine, during a Flush, so it leaves doc alone.
func (p *pump) Close() error {
	if p.finished {
		return p.cursor.Close()
	}
	p.cursor.Abandon()
	return nil
}
