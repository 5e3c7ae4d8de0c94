package capture

import (
	"database/sql/driver"
	"io"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/drivercall"
)

// Rows records each row as the application reads it, and never reads ahead.
type Rows struct {
	drivercall.Rows
	entry   *Entry
	query   string
	columns int
}

// Record returns rows that record into e, and close it.
func (e *Entry) Record(query string, args []driver.NamedValue, bare driver.Rows) driver.Rows {
	e.inEachCapture(func(e *Entry) {
		if e.recorder.doc.ChecksSQL() {
			e.plan.Query = document.Query{SQL: query, Syntax: e.engine.Syntax(), Args: document.ArgsOf(args)}
		}
	})
	r := &Rows{Rows: drivercall.Rows{Rows: bare}, entry: e, query: query}
	r.begin()
	return withColumnScanner(r)
}

func (r *Rows) bare() driver.Rows { return r.Rows.Rows }

func (r *Rows) begin() {
	r.columns = len(r.Columns())
	r.entry.begin(r.bare())
}

// Next implements [driver.Rows].
func (r *Rows) Next(dest []driver.Value) error {
	if err := r.Rows.Next(dest); err != nil {
		r.entry.end(err)
		return err
	}
	if len(dest) != r.columns { // the driver learnt its columns only now
		r.begin()
	}
	r.entry.row(func(dst []byte, keys document.Keys, columns []cursor.Column) ([]byte, error) {
		return cursor.AppendValues(dst, keys, columns, dest), nil
	})
	return nil
}

// NextResultSet implements [driver.RowsNextResultSet].
func (r *Rows) NextResultSet() error {
	err := r.Rows.NextResultSet()
	if err == nil {
		r.begin()
	} else if err != io.EOF { //nolint:errorlint // as database/sql compares it
		r.entry.end(err)
	}
	return err
}

// Close implements [driver.Rows].
func (r *Rows) Close() error {
	err := r.Rows.Close()
	if err != nil {
		r.entry.end(err)
	}
	r.entry.closeRows(r.query)
	return err
}
