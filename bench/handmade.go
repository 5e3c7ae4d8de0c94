package main

import (
	"database/sql"
	"encoding/binary"
	"encoding/hex"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// handMade is the best that a person can write with the standard library: it
// appends each cell to one reused buffer, allocates nothing, and checks nothing.
// Text may be invalid UTF-8, JSON is passed through, and NaN spoils the document.
type handMade struct{ buf []byte }

// A spelling is the way in which the loops write the cells of one column.
type spelling int

const (
	escaped spelling = iota
	quoted           // text that never needs an escape
	verbatim
	hexBytes
	boolText
	instantText
	boolBinary
	int32Binary
	int64Binary
	floatBinary
	dateBinary
	instantBinary
	int64sBinary
	textsBinary
)

// inBinary asks for the types that are cheap to read in PostgreSQL's binary format.
// inText leaves all the formatting to the server, except that of arrays.
var (
	inText   = pgx.QueryResultFormatsByOID{pgtype.ByteaOID: 1, pgtype.Int8ArrayOID: 1, pgtype.TextArrayOID: 1}
	inBinary = pgx.QueryResultFormatsByOID{
		pgtype.ByteaOID: 1, pgtype.Int8ArrayOID: 1, pgtype.TextArrayOID: 1,
		pgtype.BoolOID: 1, pgtype.Int4OID: 1, pgtype.Int8OID: 1, pgtype.Float8OID: 1, pgtype.DateOID: 1, pgtype.TimestamptzOID: 1,
	}
)

// wireSpellings are by a type's OID, and then by its format.
var wireSpellings = map[uint32][2]spelling{
	pgtype.BoolOID: {boolText, boolBinary}, pgtype.Int2OID: {verbatim}, pgtype.Int4OID: {verbatim, int32Binary},
	pgtype.Int8OID: {verbatim, int64Binary}, pgtype.Float4OID: {verbatim}, pgtype.Float8OID: {verbatim, floatBinary},
	pgtype.DateOID: {quoted, dateBinary}, pgtype.TimestamptzOID: {instantText, instantBinary},
	pgtype.JSONOID: {verbatim}, pgtype.JSONBOID: {verbatim}, pgtype.ByteaOID: {escaped, hexBytes},
	pgtype.Int8ArrayOID: {escaped, int64sBinary}, pgtype.TextArrayOID: {escaped, textsBinary},
	pgtype.NumericOID: {quoted}, pgtype.UUIDOID: {quoted}, pgtype.IntervalOID: {quoted}, pgtype.InetOID: {quoted},
}

// namedSpellings are by the name that a driver gives a type.
var namedSpellings = map[string]spelling{
	"INT": verbatim, "INT2": verbatim, "INT4": verbatim, "INT8": verbatim, "TINYINT": verbatim, "SMALLINT": verbatim, "INTEGER": verbatim,
	"BIGINT": verbatim, "FLOAT": verbatim, "FLOAT4": verbatim, "FLOAT8": verbatim, "DOUBLE": verbatim, "DOUBLE PRECISION": verbatim,
	"BOOL": verbatim, "BOOLEAN": verbatim, "JSON": verbatim, "JSONB": verbatim, "BYTEA": hexBytes, "BLOB": hexBytes,
	"NUMERIC": quoted, "DECIMAL": quoted, "DATE": quoted, "DATETIME": quoted, "TIMESTAMP": quoted, "TIMESTAMPTZ": quoted,
	"UUID": quoted, "INTERVAL": quoted, "INET": quoted,
}

func (h *handMade) rawValues(w io.Writer, conn *pgx.Conn, query string, formats pgx.QueryResultFormatsByOID) error {
	rows, err := conn.Query(background, query, formats)
	if err != nil {
		return err
	}
	defer rows.Close()
	fields := rows.FieldDescriptions()
	spellings := make([]spelling, len(fields))
	for i, f := range fields {
		spellings[i] = wireSpellings[f.DataTypeOID][f.Format]
	}
	buf := append(h.buf[:0], '[')
	for opening := "["; rows.Next(); opening = ",[" {
		if buf, err = flushIfFull(w, appendCells(append(buf, opening...), spellings, rows.RawValues())); err != nil {
			return err
		}
	}
	return h.finish(w, buf, rows.Err())
}

func (h *handMade) rawBytes(w io.Writer, d *database, query string) error {
	rows, err := d.bare.QueryContext(background, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	spellings, cells, targets := make([]spelling, len(types)), make([]sql.RawBytes, len(types)), make([]any, len(types))
	for i, t := range types {
		name, _, _ := strings.Cut(t.DatabaseTypeName(), "(")
		spellings[i], targets[i] = namedSpellings[name], &cells[i]
	}
	if err := d.adapt(rows, targets); err != nil {
		return err
	}
	buf := append(h.buf[:0], '[')
	for opening := "["; rows.Next(); opening = ",[" {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if buf, err = flushIfFull(w, appendCells(append(buf, opening...), spellings, cells)); err != nil {
			return err
		}
	}
	return h.finish(w, buf, rows.Err())
}

func flushIfFull(w io.Writer, buf []byte) ([]byte, error) {
	if len(buf) < 32<<10 {
		return buf, nil
	}
	_, err := w.Write(buf)
	return buf[:0], err
}

func (h *handMade) finish(w io.Writer, buf []byte, err error) error {
	h.buf = append(buf, ']')
	if err == nil {
		_, err = w.Write(h.buf)
	}
	return err
}

// appendCells appends a row's cells and its closing bracket.
func appendCells[Cell ~[]byte](buf []byte, spellings []spelling, cells []Cell) []byte {
	const epoch = 946_684_800 // 2000-01-01, from which PostgreSQL counts
	for i, cell := range cells {
		if i > 0 {
			buf = append(buf, ',')
		}
		if cell == nil {
			buf = append(buf, "null"...)
			continue
		}
		switch spellings[i] {
		case escaped:
			buf = appendEscaped(buf, cell)
		case quoted:
			buf = append(append(append(buf, '"'), cell...), '"')
		case verbatim:
			buf = append(buf, cell...)
		case hexBytes:
			buf = append(hex.AppendEncode(append(buf, '"'), cell), '"')
		case boolText:
			buf = strconv.AppendBool(buf, cell[0] == 't')
		case instantText: // from 2024-03-05 01:02:03+00
			start := len(buf) + 1
			if buf = append(append(buf, '"'), cell...); len(cell) > 20 && cell[len(cell)-3] != ':' {
				buf[start+len("2024-03-05")] = 'T'
				buf = append(buf, ":00"...)
			}
			buf = append(buf, '"')
		case boolBinary:
			buf = strconv.AppendBool(buf, cell[0] != 0)
		case int32Binary:
			buf = strconv.AppendInt(buf, int64(int32At(cell)), 10)
		case int64Binary:
			buf = strconv.AppendInt(buf, int64At(cell), 10)
		case floatBinary:
			buf = strconv.AppendFloat(buf, math.Float64frombits(uint64(int64At(cell))), 'f', -1, 64)
		case dateBinary:
			buf = append(time.Unix(epoch+int64(int32At(cell))*86400, 0).UTC().AppendFormat(append(buf, '"'), time.DateOnly), '"')
		case instantBinary:
			buf = append(time.UnixMicro(epoch*1e6+int64At(cell)).UTC().AppendFormat(append(buf, '"'), time.RFC3339Nano), '"')
		case int64sBinary, textsBinary:
			buf = appendElements(buf, cell, spellings[i])
		}
	}
	return append(buf, ']')
}

// appendElements appends a binary array as if it had one dimension.
func appendElements(buf, array []byte, s spelling) []byte {
	buf = append(buf, '[')
	for rest, separator := array[12+8*int32At(array):], ""; len(rest) > 0; separator = "," {
		size := int32At(rest)
		element := rest[4 : 4+max(0, size)]
		switch buf, rest = append(buf, separator...), rest[4+len(element):]; {
		case size < 0:
			buf = append(buf, "null"...)
		case s == textsBinary:
			buf = appendEscaped(buf, element)
		default:
			buf = strconv.AppendInt(buf, int64At(element), 10)
		}
	}
	return append(buf, ']')
}

var needsEscape = func() (table [256]bool) {
	copy(table[:], slices.Repeat([]bool{true}, ' '))
	table['"'], table['\\'] = true, true
	return table
}()

func appendEscaped(buf, text []byte) []byte {
	const digits = "0123456789abcdef"
	buf = append(buf, '"')
	start := 0
	for i, c := range text {
		if !needsEscape[c] {
			continue
		}
		if buf, start = append(buf, text[start:i]...), i+1; c < ' ' {
			buf = append(buf, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		} else {
			buf = append(buf, '\\', c)
		}
	}
	return append(append(buf, text[start:]...), '"')
}

func int32At(b []byte) int32 { return int32(binary.BigEndian.Uint32(b)) }
func int64At(b []byte) int64 { return int64(binary.BigEndian.Uint64(b)) }
