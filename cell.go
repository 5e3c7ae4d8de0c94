package rowjson

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"reflect"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/stream"
)

// maxCell bounds the document that a +envelope connection holds in memory.
const maxCell = 64 << 20

// queryIntoCell answers a query on a +envelope connection. err is the failure
// of preparing s, if any.
func queryIntoCell(ctx context.Context, s engine.Statement, err error) (driver.Rows, error) {
	var cursor engine.Cursor
	if err == nil {
		// Not Keep, whose savepoints would change what a transaction may do.
		s.Limited = true
		cursor, err = s.Open(ctx)
	}
	if err != nil && !answerable(ctx, err) {
		return nil, err
	}
	var doc document.Writer
	doc.Hold(document.Options{Tool: queryTool, MaxBytes: maxCell})
	if err == nil {
		err = stream.Copy(&doc, cursor)
	}
	if err != nil && ctx.Err() != nil {
		return nil, err
	}
	failure := dberror.Failure(ctx, err)
	if failure == nil {
		failure = doc.Check(doc.Summary())
	}
	if failure != nil && failure.Code == envelope.ResultTooLarge {
		doc.Discard()
	}
	return &cell{text: doc.Text(doc.Summary(), failure)}, nil
}

// answerable reports whether a failure to start a query can become an envelope.
// database/sql must see those that make it try another way, and it closes the
// rows of a done context, sometimes before they are read.
func answerable(ctx context.Context, err error) bool {
	return ctx.Err() == nil && !errors.Is(err, driver.ErrSkip) && !errors.Is(err, driver.ErrBadConn)
}

// cell is a result of one row and one text column.
type cell struct {
	text string
	read bool
}

func (*cell) Columns() []string                     { return []string{"envelope"} }
func (*cell) ColumnTypeDatabaseTypeName(int) string { return "TEXT" }
func (*cell) ColumnTypeScanType(int) reflect.Type   { return reflect.TypeFor[string]() }
func (*cell) Close() error                          { return nil }

func (c *cell) Next(dest []driver.Value) error {
	if c.read {
		return io.EOF
	}
	dest[0], c.read = c.text, true
	return nil
}
