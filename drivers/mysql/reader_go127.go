//go:build go1.27

package mysql

import (
	"database/sql"
	"database/sql/driver"
	"strings"
	"time"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/scalar"
)

// reader scans each column into a variable of its own type, which spares the
// allocation that Next makes for every cell.
type reader struct {
	cursor.Reader
	scanner driver.RowsColumnScanner // nil under middleware that hides it
	columns []column

	int     int64
	uint    uint64
	float32 float32
	float64 float64
	bytes   sql.RawBytes
	time    time.Time
	value   any
}

type column struct {
	kind kind
	date bool                         // for kindTime
	text func(dst, src []byte) []byte // for kindBytes
	rule encode.Func
}

type kind uint8

const (
	kindAny kind = iota
	kindInt
	kindUint
	kindFloat32
	kindFloat64
	kindBytes
	kindTime
	kindTimeOrBytes // until a value shows whether parseTime is set
)

func newReader(r cursor.Reader) cursor.Cursor { return &reader{Reader: r} }

func (r *reader) Columns(p *cursor.Plan) []cursor.Column {
	planned := r.Reader.Columns(p)
	r.scanner, _ = r.Rows.(driver.RowsColumnScanner)
	r.columns = make([]column, len(planned))
	for i, c := range planned {
		r.columns[i] = columnOf(c)
	}
	return planned
}

func columnOf(planned cursor.Column) column {
	c, typeName := column{kind: kindBytes, text: scalar.AppendText[[]byte], rule: planned.Encode}, planned.DatabaseType
	switch {
	case planned.Custom, typeName == "":
		c.kind = kindAny
	case typeName == "UNSIGNED BIGINT":
		c.kind = kindUint
	case isInteger(typeName):
		c.kind = kindInt
	case typeName == "FLOAT":
		c.kind = kindFloat32
	case typeName == "DOUBLE":
		c.kind = kindFloat64
	case typeName == "BOOLEAN":
		c.kind = kindAny
	case typeName == "JSON":
		c.text = scalar.AppendJSON[[]byte]
	case strings.HasPrefix(typeName, "DATE") || typeName == "TIMESTAMP":
		c.kind, c.date, c.text = kindTimeOrBytes, typeName == "DATE", scalar.AppendTimestampText[[]byte]
	case isBinary(typeName):
		c.text = scalar.AppendHex
	}
	return c
}

func (r *reader) AppendRow(dst []byte, keys document.Keys) ([]byte, error) {
	if r.scanner == nil {
		return r.Reader.AppendRow(dst, keys)
	}
	if err := r.scanner.NextRow(); err != nil {
		return nil, err
	}
	for i := range r.columns {
		c := &r.columns[i]
		dst = keys.Cell(dst, i)
		switch {
		case c.kind == kindBytes && r.scan(i, &r.bytes):
			if r.bytes == nil {
				dst = append(dst, "null"...)
			} else {
				dst = c.text(dst, r.bytes)
			}
		case c.kind == kindInt && r.scan(i, &r.int):
			dst = scalar.AppendInt(dst, r.int)
		case c.kind == kindFloat64 && r.scan(i, &r.float64):
			dst = scalar.AppendFloat(dst, r.float64, 64)
		case c.kind == kindTime && r.scan(i, &r.time):
			dst = c.appendTime(dst, r.time)
		case c.kind == kindFloat32 && r.scan(i, &r.float32):
			dst = scalar.AppendFloat(dst, float64(r.float32), 32)
		case c.kind == kindUint && r.scan(i, &r.uint) && int64(r.uint) >= 0:
			dst = scalar.AppendInt(dst, int64(r.uint))
		default:
			if err := r.scanner.ScanColumn(driver.ScanContext{}, i, &r.value); err != nil {
				return nil, err
			}
			c.learn(r.value)
			dst = c.rule(dst, r.value)
		}
	}
	return dst, nil
}

func (r *reader) scan(i int, dest any) bool {
	return r.scanner.ScanColumn(driver.ScanContext{}, i, dest) == nil
}

// learn picks the way to scan c from now on, given a value that had to be boxed.
// The driver tells of a NULL number or time only by an error, which costs more
// than the box, so such a column stays boxed once it has shown one.
func (c *column) learn(v driver.Value) {
	if c.kind != kindTimeOrBytes {
		c.kind = kindAny
		return
	}
	switch v.(type) {
	case []byte:
		c.kind = kindBytes
	case time.Time:
		c.kind = kindTime
	}
}

// appendTime does what c.rule would, without the box.
func (c *column) appendTime(dst []byte, t time.Time) []byte {
	if !c.date {
		return scalar.AppendTimestamp(dst, t)
	}
	if h, m, s := t.Clock(); h|m|s == 0 {
		return scalar.AppendDate(dst, t)
	}
	return c.rule(dst, t) // the zone skipped that midnight
}
