package rows

import (
	"database/sql/driver"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/scalar"
)

func (t dataType) container(zone *time.Location) encode.Func {
	switch {
	case t.name == "ARRAY" && len(t.parts) == 1:
		return arrayOf(t.parts[0].rule(zone))
	case t.name == "MAP" && len(t.parts) == 2:
		return mapOf(t.parts[0].keyRule(zone), t.parts[1].rule(zone))
	}
	fields := make([]encode.Func, len(t.parts))
	for i, part := range t.parts {
		fields[i] = part.rule(zone)
	}
	return rowOf(fields)
}

func arrayOf(element encode.Func) encode.Func {
	return func(dst []byte, v driver.Value) []byte {
		list, ok := v.([]any)
		if !ok {
			return encode.Value(dst, v)
		}
		dst = append(dst, '[')
		for i, e := range list {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = element(dst, e)
		}
		return append(dst, ']')
	}
}

// mapOf sorts the keys, whose order the client loses.
func mapOf(key, value encode.Func) encode.Func {
	return func(dst []byte, v driver.Value) []byte {
		members, ok := v.(map[string]any)
		if !ok {
			return encode.Value(dst, v)
		}
		dst = append(dst, '{')
		for i, k := range slices.Sorted(maps.Keys(members)) {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = value(append(key(dst, k), ':'), members[k])
		}
		return append(dst, '}')
	}
}

// keyRule returns an encoder from the server's text for a map's key to a string.
func (t dataType) keyRule(zone *time.Location) encode.Func {
	switch {
	case t.isTime():
		return t.rule(zone)
	case t.name == "VARBINARY":
		return func(dst []byte, v driver.Value) []byte {
			if b, err := base64.StdEncoding.DecodeString(v.(string)); err == nil {
				return scalar.AppendText(dst, hex.EncodeToString(b))
			}
			return encode.Value(dst, v)
		}
	}
	return encode.Value
}

// rowOf writes an object, as a record is written. The names come from the first
// value, since the type's name has lost their letter case.
func rowOf(fields []encode.Func) encode.Func {
	var keys document.Keys
	return func(dst []byte, v driver.Value) []byte {
		row, ok := v.(rowValue)
		if !ok {
			return encode.Value(dst, v)
		}
		if keys == nil {
			names := make([]string, row.Len())
			for i := range names {
				names[i] = row.Name(i)
			}
			keys = document.Options{RowFormat: envelope.Records}.Keys(names)
			if len(fields) != len(names) { // a type written in a way that we do not know
				fields = slices.Repeat([]encode.Func{encode.Value}, len(names))
			}
		}
		dst = append(dst, '{')
		for i, field := range fields {
			dst = field(keys.Cell(dst, i), row.Value(i))
		}
		return append(dst, '}')
	}
}
