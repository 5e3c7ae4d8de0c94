package rows

import (
	"cmp"
	"database/sql/driver"
	"io"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/scalar"
)

// newStepper returns nil unless rows are those of a query that modernc has stepped to its
// first row. A write stays with the driver: its last step may wait for a lock in order to
// commit, and only the driver can end that wait.
func newStepper(conn capi.Conn, own driver.Conn, rows driver.Rows) *stepper {
	stmt, ok := conn.StmtOf(rows)
	if !ok || !stmt.HasRow() || sqlite3.Xsqlite3_stmt_readonly(stmt.TLS, stmt.Handle) == 0 {
		return nil
	}
	zone, ok := capi.ZoneOf(own)
	if !ok {
		return nil
	}
	return &stepper{Stmt: stmt, rows: rows, parsesDates: true, dates: dateParser{zone: zone}}
}

// stepper steps a statement of modernc's through the lib package, and encodes each
// cell from SQLite's own memory.
type stepper struct {
	capi.Stmt
	rows        driver.Rows // the driver's, which give the columns and close the statement
	parsesDates bool        // otherwise date columns give their stored text
	dates       dateParser
	strict      strictNames

	columns     []steppedColumn
	room        [12]steppedColumn // for columns, to spare most queries an allocation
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
	names, typed := s.rows.Columns(), s.rows.(driver.RowsColumnTypeDatabaseTypeName)
	columns := p.NewColumns(len(names))
	for i, name := range names {
		columns[i] = cursor.Column{Name: name, DatabaseType: typed.ColumnTypeDatabaseTypeName(i)}
		if p.Types || p.Override != nil { // otherwise nothing reads the column's rule
			columns[i] = p.Column(name, columns[i].DatabaseType)
		}
	}
	s.columns, s.maxRowBytes = s.room[:0], p.MaxRowBytes
	if !s.parsesDates && p.Override == nil {
		s.maxRowBytes = p.MaxVerbatimBytes()
	}
	for i, c := range columns {
		stepped := steppedColumn{index: int32(i), declaredAsDate: c.DatabaseType == "DATE"} //nolint:gosec // SQLite counts columns in an int32
		stepped.holdsTimes = s.parsesDates && (stepped.declaredAsDate || c.DatabaseType == "DATETIME" || c.DatabaseType == "TIMESTAMP")
		if c.Custom {
			stepped.custom = c.Encode
		}
		s.columns = append(s.columns, stepped)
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
	tls := s.TLS
	for i := range s.columns {
		c := &s.columns[i]
		dst = keys.Cell(dst, i)
		if c.custom != nil {
			if dst, err = s.appendCustom(dst, c); err != nil {
				return nil, err
			}
			continue
		}
		switch value := sqlite3.Xsqlite3_column_value(tls, s.Handle, c.index); sqlite3.Xsqlite3_value_type(tls, value) {
		case sqlite3.SQLITE_INTEGER:
			dst = scalar.AppendInt(dst, sqlite3.Xsqlite3_value_int64(tls, value))
		case sqlite3.SQLITE_FLOAT:
			dst = scalar.AppendFloat(dst, sqlite3.Xsqlite3_value_double(tls, value), 64)
		case sqlite3.SQLITE_TEXT:
			text, ok := capi.Text(tls, value)
			if !ok {
				return nil, outOfMemory()
			}
			dst = s.appendText(dst, c, text)
		case sqlite3.SQLITE_BLOB:
			blob, ok := capi.Blob(tls, value)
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
		if t, zoned, ok := s.dates.parse(text); ok {
			return appendTime(dst, t, zoned, c.declaredAsDate)
		}
	}
	return scalar.AppendText(dst, text)
}

// appendCustom gives the program's encoder what the driver's rows would have.
func (s *stepper) appendCustom(dst []byte, c *steppedColumn) ([]byte, error) {
	v, ok := s.Cell(int(c.index))
	if !ok {
		return nil, outOfMemory()
	}
	if text, ok := v.(string); ok && c.holdsTimes {
		if t, _, ok := s.dates.parseAny(text); ok {
			v = t
		}
	}
	return c.custom(dst, v), nil
}

// sizeOf does not build the bytes of a zeroblob.
func (s *stepper) sizeOf(c steppedColumn) int {
	switch sqlite3.Xsqlite3_column_type(s.TLS, s.Handle, c.index) {
	case sqlite3.SQLITE_TEXT, sqlite3.SQLITE_BLOB:
		return int(sqlite3.Xsqlite3_column_bytes(s.TLS, s.Handle, c.index))
	}
	return 0
}

func (s *stepper) SkipRow() error {
	if !s.started {
		s.started = true
		return nil
	}
	switch code := sqlite3.Xsqlite3_step(s.TLS, s.Handle); code {
	case sqlite3.SQLITE_ROW:
		return nil
	case sqlite3.SQLITE_DONE:
		return io.EOF
	default:
		// SQLite repeats the failure when the statement is ended, and so the
		// application gets it as an error of the driver's own type.
		return cmp.Or[error](explainLaterRow(s.Close()), &envelope.Error{Code: envelope.SQLError, Summary: libc.GoString(sqlite3.Xsqlite3_errstr(s.TLS, code))})
	}
}

func (*stepper) NextResultSet() error { return io.EOF }

func (s *stepper) Close() error {
	if s.closed {
		return nil
	}
	s.closed = true
	defer s.strict.end()
	return s.rows.Close()
}
