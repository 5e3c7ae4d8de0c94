package rows

import (
	"database/sql/driver"
	"strings"
	"time"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/scalar"
)

// Column lets each cell keep its own type. The declared type gives the word of
// "types", and matters to a cell only where the driver parses it into a time.Time.
func (Engine) Column(databaseType string) cursor.Column {
	c := cursor.Column{DatabaseType: databaseType, Type: declaredType(strings.ToUpper(databaseType)), Encode: appendCell}
	if c.Type == envelope.TypeDate {
		c.Encode = appendDateCell
	}
	return c
}

// declaredType follows SQLite's rules for affinity: https://sqlite.org/datatype3.html.
// A NUMERIC or DECIMAL column holds both integers and floats.
func declaredType(name string) envelope.Type {
	switch name {
	case "", "ANY":
		return envelope.TypeAny
	case "DATE":
		return envelope.TypeDate
	case "DATETIME", "TIMESTAMP":
		return envelope.TypeTimestamp
	case "BOOL", "BOOLEAN":
		return envelope.TypeInteger
	}
	has := func(part string) bool { return strings.Contains(name, part) }
	switch {
	case has("POINT"), has("INTERVAL"): // their affinity is an accident of spelling
		return envelope.TypeAny
	case has("INT"):
		return envelope.TypeInteger
	case has("TEXT"), has("CHAR"), has("CLOB"):
		return envelope.TypeText
	case has("BLOB"):
		return envelope.TypeBinary
	case has("REAL"), has("FLOA"), has("DOUB"): //nolint:misspell // SQLite looks for just these letters
		return envelope.TypeFloat
	}
	return envelope.TypeAny
}

func appendCell(dst []byte, v driver.Value) []byte {
	if t, ok := v.(time.Time); ok {
		return appendTime(dst, t, false, false)
	}
	return encode.Value(dst, v)
}

func appendDateCell(dst []byte, v driver.Value) []byte {
	if t, ok := v.(time.Time); ok {
		return appendTime(dst, t, false, true)
	}
	return encode.Value(dst, v)
}

// appendTime appends a time that was parsed from text. It is an instant if the text names a zone, or
// if the application has chosen one. Otherwise the drivers give it in UTC, and it is written without a zone.
func appendTime(dst []byte, t time.Time, zoned, inDateColumn bool) []byte {
	switch {
	case inDateColumn && isMidnight(t):
		return scalar.AppendDate(dst, t)
	case !zoned && t.Location() == time.UTC:
		return scalar.AppendTimestamp(dst, t)
	}
	return scalar.AppendInstant(dst, t)
}

func isMidnight(t time.Time) bool {
	h, m, s := t.Clock()
	return h|m|s|t.Nanosecond() == 0
}
