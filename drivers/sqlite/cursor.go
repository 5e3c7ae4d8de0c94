package sqlite

import (
	"cmp"
	"context"
	"database/sql/driver"
	"io"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/scalar"
)

// Open has the driver start s, so that arguments, hooks, locks and middleware work as
// they always do. Only the reading of the rows is taken over.
func (sqliteEngine) Open(ctx context.Context, s cursor.Statement, _ *cursor.Plan) (cursor.Cursor, error) {
	rows, err := s.Query(ctx)
	if err != nil {
		return nil, err
	}
	if c, ok := compiledOf(s.Driver, rows); ok && c.canStep() {
		if zone, ok := zoneOf(s.Driver); ok {
			return &stepper{compiled: c, rows: rows, parsesDates: true, dates: dateParser{zone: zone}}, nil
		}
	}
	if h, ok := handleOf(s.Driver); ok && len(rows.Columns()) == 0 {
		return &countingReader{cursor.Reader{Rows: rows}, h, s.SQL}, nil
	}
	return &cursor.Reader{Rows: rows}, nil
}

// canStep reports whether c is a query that the driver has stepped to its first row.
// A write stays with the driver: its last step may wait for a lock in order to
// commit, and only the driver can end that wait.
func (c compiled) canStep() bool {
	return c.hasRow() && sqlite3.Xsqlite3_stmt_readonly(c.tls, c.stmt) != 0
}

func (c compiled) hasRow() bool { return sqlite3.Xsqlite3_data_count(c.tls, c.stmt) > 0 }

// stepper steps a statement of modernc's through the lib package, and encodes each
// cell from SQLite's own memory.
type stepper struct {
	compiled
	rows        driver.Rows // they give the columns, and end the statement
	parsesDates bool        // otherwise date columns give their stored text
	dates       dateParser

	columns     []steppedColumn
	maxRowBytes int
	started     bool // the row that the driver stepped to has been read
	closed      bool
}

type steppedColumn struct {
	index          int32
	holdsTimes     bool // its text is parsed
	declaredAsDate bool
	custom         encode.Func // the program's own encoder, or nil
}

func (s *stepper) Columns(p *cursor.Plan) []cursor.Column {
	columns := p.Columns(s.rows)
	s.columns, s.maxRowBytes = make([]steppedColumn, len(columns)), p.MaxRowBytes
	if !s.parsesDates && p.Override == nil {
		s.maxRowBytes = p.MaxVerbatimBytes()
	}
	for i, c := range columns {
		stepped := steppedColumn{index: int32(i), declaredAsDate: c.DatabaseType == "DATE"} //nolint:gosec // SQLite counts columns in an int32
		stepped.holdsTimes = s.parsesDates && (stepped.declaredAsDate || c.DatabaseType == "DATETIME" || c.DatabaseType == "TIMESTAMP")
		if c.Custom {
			stepped.custom = c.Encode
		}
		s.columns[i] = stepped
	}
	return columns
}

func (s *stepper) AppendRow(dst []byte, keys document.Keys) (_ []byte, err error) {
	if err := s.SkipRow(); err != nil {
		return nil, err
	}
	if s.maxRowBytes > 0 {
		if err := cursor.CheckRowSize(s.columns, s.maxRowBytes, s.sizeOf); err != nil {
			return nil, err
		}
	}
	tls := s.tls
	for i := range s.columns {
		c := &s.columns[i]
		dst = keys.Cell(dst, i)
		if c.custom != nil {
			if dst, err = s.appendCustom(dst, c); err != nil {
				return nil, err
			}
			continue
		}
		switch value := sqlite3.Xsqlite3_column_value(tls, s.stmt, c.index); sqlite3.Xsqlite3_value_type(tls, value) {
		case sqlite3.SQLITE_INTEGER:
			dst = scalar.AppendInt(dst, sqlite3.Xsqlite3_value_int64(tls, value))
		case sqlite3.SQLITE_FLOAT:
			dst = scalar.AppendFloat(dst, sqlite3.Xsqlite3_value_double(tls, value), 64)
		case sqlite3.SQLITE_TEXT:
			text, ok := s.text(value)
			if !ok {
				return nil, outOfMemory()
			}
			dst = s.appendText(dst, c, text)
		case sqlite3.SQLITE_BLOB:
			blob, ok := s.blob(value)
			if !ok {
				return nil, outOfMemory()
			}
			dst = scalar.AppendHex(dst, blob)
		default:
			dst = append(dst, "null"...)
		}
	}
	return dst, nil
}

func (s *stepper) appendText(dst []byte, c *steppedColumn, text []byte) []byte {
	if c.holdsTimes {
		if t, ok := s.dates.parse(text); ok {
			return appendTime(dst, t, c.declaredAsDate)
		}
	}
	return scalar.AppendText(dst, text)
}

// appendCustom gives the program's encoder what the driver's rows would have.
func (s *stepper) appendCustom(dst []byte, c *steppedColumn) ([]byte, error) {
	v, err := s.cell(c.index)
	if err != nil {
		return nil, err
	}
	if text, ok := v.(string); ok && c.holdsTimes {
		if t, ok := s.dates.parseAny(text); ok {
			v = t
		}
	}
	return c.custom(dst, v), nil
}

// sizeOf does not build the bytes of a zeroblob.
func (s *stepper) sizeOf(c steppedColumn) int {
	switch sqlite3.Xsqlite3_column_type(s.tls, s.stmt, c.index) {
	case sqlite3.SQLITE_TEXT, sqlite3.SQLITE_BLOB:
		return int(sqlite3.Xsqlite3_column_bytes(s.tls, s.stmt, c.index))
	}
	return 0
}

func (s *stepper) SkipRow() error {
	if !s.started {
		s.started = true
		return nil
	}
	switch code := sqlite3.Xsqlite3_step(s.tls, s.stmt); code {
	case sqlite3.SQLITE_ROW:
		return nil
	case sqlite3.SQLITE_DONE:
		return io.EOF
	default:
		// SQLite repeats the failure when the statement is ended, and so the
		// application gets it as an error of the driver's own type.
		return cmp.Or[error](s.Close(), &envelope.Error{Code: envelope.SQLError, Summary: s.describe(code)})
	}
}

func (*stepper) NextResultSet() error { return io.EOF }

func (s *stepper) Close() error {
	if s.closed {
		return nil
	}
	s.closed = true
	return s.rows.Close()
}
