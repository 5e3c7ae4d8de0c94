package sqlite

import (
	"database/sql/driver"
	"strings"
	"time"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/scalar"
)

func (e sqliteEngine) ForDriver(importPath string) engine.Engine {
	switch importPath {
	case mattn:
		return mattnEngine{}
	case ncruces:
		return ncrucesEngine{}
	}
	return e
}

// mattnEngine is for a driver that makes a boolean of any integer in a BOOLEAN column.
type mattnEngine struct{ sqliteEngine }

func (e mattnEngine) Column(databaseType string) cursor.Column {
	c := e.sqliteEngine.Column(databaseType)
	if strings.EqualFold(databaseType, "BOOLEAN") {
		c.Type = envelope.TypeBoolean
	}
	return c
}

// ncrucesEngine undoes the conversions that its driver makes and modernc does not.
type ncrucesEngine struct{ sqliteEngine }

func (e ncrucesEngine) Column(databaseType string) cursor.Column {
	c := e.sqliteEngine.Column(databaseType)
	switch {
	case databaseType == "TIME":
		c.Encode = appendNcrucesTimeOfDay
	case c.Type != envelope.TypeDate && c.Type != envelope.TypeTimestamp:
		c.Encode = appendNcrucesCell
	}
	return c
}

// appendNcrucesCell loses nothing: outside date columns the driver converts only 0
// and 1, and text that is exactly what RFC3339Nano gives.
func appendNcrucesCell(dst []byte, v driver.Value) []byte {
	switch v := v.(type) {
	case time.Time:
		return append(v.AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
	case bool:
		if v {
			return append(dst, '1')
		}
		return append(dst, '0')
	}
	return encode.Value(dst, v)
}

// appendNcrucesTimeOfDay drops the date that the driver gives to text without one.
func appendNcrucesTimeOfDay(dst []byte, v driver.Value) []byte {
	t, ok := v.(time.Time)
	if !ok || t.Year() != 2000 || t.YearDay() != 1 {
		return appendCell(dst, v)
	}
	layout := "15:04:05.999999999"
	if t.Location() != time.UTC {
		layout += "-07:00"
	}
	return scalar.AppendText(dst, t.Format(layout))
}
