package rows

import (
	"context"
	"database/sql/driver"
	"io"
	"math"
	"slices"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
)

// Cursor reads a query's rows, and can tell what a statement without any has done.
type Cursor interface {
	cursor.Cursor
	cursor.Counter
}

// Open starts a query. Only the tools give a report, which gets the query's warnings.
func Open(ctx context.Context, s cursor.Statement, report *Warnings) (Cursor, error) {
	r := &reader{statement: newStatement(ctx, s, report)}
	if err := r.statement.start(true); err != nil {
		return nil, err
	}
	var err error
	if r.Rows, err = r.statement.Query(ctx); err != nil {
		return nil, r.statement.end(err)
	}
	return r, nil
}

// reader encodes rows straight from the driver's buffer. The driver's own Next parses
// and allocates each cell, which is three quarters of a query's work.
//
// It leaves everything else to the driver: errors, the end of a result, and any row that
// it cannot decode.
type reader struct {
	cursor.Reader
	statement statement
	planned   []cursor.Column

	driverRows int // how many rows of this result the driver has read
	inbox      inbox
	decoder    *rowDecoder // nil while the driver reads every row

	hasDates  bool   // this result has a column of dates or times
	parseTime *bool  // the driver's switch, while we have it turned off
	float     string // this result's FLOAT column that comes rounded, or ""
	ended     bool   // the last result has been read to its end
}

// shortResult is the number of rows that is not worth setting up a decoder for.
const shortResult = 2

func (r *reader) Columns(p *cursor.Plan) []cursor.Column {
	r.restoreParseTime()
	r.planned, r.driverRows, r.decoder, r.float = r.Reader.Columns(p), 0, nil, ""
	r.hasDates = slices.ContainsFunc(r.planned, func(c cursor.Column) bool { return isTemporal(c.DatabaseType) })
	hasFloat := false
	for i, c := range r.planned {
		switch {
		case isTemporal(c.DatabaseType):
			// MariaDB gives 39 for a time of unknown precision, as from_unixtime('1') is,
			// and the driver fails on that. MySQL gives 31, which it knows.
			if decimals := decimalsOf(r.Rows, i); decimals > maxDecimals && decimals != 31 {
				setDecimals(r.Rows, i, maxDecimals)
			}
		case isRoundedAsText(r.Rows, i, c.DatabaseType):
			hasFloat = true
			if r.statement.Stmt == nil {
				r.float = c.Name
			}
		case c.DatabaseType == "FLOAT", c.DatabaseType == "DOUBLE" && decimalsOf(r.Rows, i) <= mostFixedDecimals:
			hasFloat = true // text has only the declared decimals, and every run should give the same digits
		}
	}
	r.statement.noteFloat(hasFloat)
	if r.hasDates && !slices.ContainsFunc(r.planned, wantsTime) {
		r.suspendParseTime()
	}
	return r.planned
}

// wantsTime reports whether c has an encoder of the program's own, which expects what its DSN asks for.
func wantsTime(c cursor.Column) bool { return c.Custom && isTemporal(c.DatabaseType) }

// suspendParseTime has the driver give dates as they are stored. A time.Time cannot hold
// the zero date, a date without a day, or a clock time that its zone skips.
func (r *reader) suspendParseTime() {
	if on := parseTimeOf(r.statement.Driver); on != nil && *on {
		*on, r.parseTime = false, on
	}
}

func (r *reader) restoreParseTime() {
	if r.parseTime != nil {
		*r.parseTime, r.parseTime = true, nil
	}
}

// maxDecimals is how many digits of a second a server keeps.
const maxDecimals = 6

func decimalsOf(rows driver.Rows, column int) int {
	var decimals int64
	if scaled, ok := rows.(driver.RowsColumnTypePrecisionScale); ok {
		_, decimals, _ = scaled.ColumnTypePrecisionScale(column)
	}
	return int(min(decimals, math.MaxInt8))
}

func (r *reader) AppendRow(dst []byte, keys document.Keys) ([]byte, error) {
	if r.decoder != nil {
		packet := r.inbox.peek()
		if row, ok := r.decoder.appendRow(dst, keys, packet); ok {
			r.inbox.take(packet)
			return row, nil
		}
	}
	dst, err := r.Reader.AppendRow(dst, keys)
	if err != nil {
		return nil, err
	}
	if r.float != "" {
		return nil, r.statement.refuseFloat(r.float)
	}
	if r.driverRows++; r.driverRows == shortResult {
		r.startDecoding()
	}
	return dst, nil
}

// startDecoding leaves the rows to the driver if middleware may change them, or if it has to parse their dates.
func (r *reader) startDecoding() {
	conn, sent := r.statement.Driver, protocolOf(r.Rows)
	in, ok := inboxOf(conn)
	if !ok || sent == unknownProtocol || r.hasDates && r.parseTime == nil && configOf(conn).ParseTime {
		return
	}
	r.inbox, r.decoder = in, newRowDecoder(r.Rows, r.planned, sent == binaryProtocol)
}

func (r *reader) NextResultSet() error {
	err := r.Reader.NextResultSet()
	r.ended = err == io.EOF //nolint:errorlint // io.EOF ends rows only when it is not wrapped, as in database/sql
	return err
}

// Close judges the warnings of a statement that has run to its end.
func (r *reader) Close() error {
	r.restoreParseTime()
	err := r.Rows.Close()
	if !r.ended {
		_ = r.statement.end(cursor.ErrUnread) // this only cleans up
		return err
	}
	return r.statement.end(err)
}

// Outcome gives no count for a script, whose statements the driver shows as one result.
func (r *reader) Outcome() document.Outcome {
	result := resultOf(r.statement.Driver)
	if result == nil || len(result.AllRowsAffected()) != 1 {
		return document.Outcome{}
	}
	return engine.Outcome(Engine{}, "", result)
}
