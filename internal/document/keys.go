package document

import (
	"database/sql/driver"
	"strconv"
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/scalar"
)

// Keys holds the `"name":` that precedes each cell of a record. It is nil in
// the compact format.
type Keys []string

// Keys returns the keys for rows that have these columns.
func (o Options) Keys(columns []string) Keys {
	if o.RowFormat != envelope.Records {
		return nil
	}
	keys := make(Keys, len(columns))
	taken := make(map[string]bool, len(columns))
	for i, name := range columns {
		keys[i] = strings.ToValidUTF8(name, "\uFFFD")
		taken[keys[i]] = true
	}
	lastSuffix := make(map[string]int, len(columns))
	for i, name := range keys {
		key, n := name, lastSuffix[name]
		for repeated := n > 0; repeated && taken[key]; {
			n++
			key = name + "_" + strconv.Itoa(n)
		}
		taken[key], lastSuffix[name] = true, max(n, 1)
		keys[i] = string(appendString(nil, key)) + ":"
	}
	return keys
}

// Cell appends what comes before a row's i'th value.
func (k Keys) Cell(dst []byte, i int) []byte {
	if i > 0 {
		dst = append(dst, ',')
	}
	if k != nil {
		dst = append(dst, k[i]...)
	}
	return dst
}

// AppendValues appends one row's cells. They may alias the driver's read
// buffer, so none is kept.
func (k Keys) AppendValues(dst []byte, encoders []encode.Func, values []driver.Value) []byte {
	for i, encoder := range encoders {
		dst = encoder(k.Cell(dst, i), values[i])
	}
	return dst
}

// appendString is for names and messages, which must be strings whatever bytes
// they hold: what is not UTF-8 becomes U+FFFD.
func appendString(dst []byte, s string) []byte {
	if out := scalar.AppendText(dst, s); out[len(dst)] == '"' {
		return out
	}
	dst, _ = jsontext.AppendQuote(dst, s)
	return dst
}
