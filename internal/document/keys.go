package document

import (
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/rowjson/rowjson/internal/recordkey"
	"github.com/rowjson/rowjson/internal/scalar"
)

// Keys holds the `"name":` that precedes each cell of a record. It is nil in
// the compact format.
type Keys []string

// separatorKeys put only a separator between cells. They are for a row that the Writer
// takes apart again, to leave out cells, to nest them or to write them as CSV.
var separatorKeys = Keys{}

func (k Keys) areSeparators() bool { return k != nil && len(k) == 0 }

// separator is a byte that JSON never holds.
const separator = 0

// Keys returns the keys for rows that have these columns.
func (o Options) Keys(columns []string) Keys {
	if !o.records() {
		return nil
	}
	keys := recordkey.For(columns)
	size := 0
	for _, key := range keys {
		size += len(key) + len(`"":`)
	}
	var all strings.Builder // the keys share one allocation
	scratch := make([]byte, 0, 96)
	all.Grow(size)
	for i, key := range keys {
		start := all.Len()
		all.Write(append(appendString(scratch, key), ':'))
		keys[i] = all.String()[start:]
	}
	return keys
}

// Cell appends what comes before a row's i'th value.
func (k Keys) Cell(dst []byte, i int) []byte {
	if i > 0 {
		if k.areSeparators() {
			return append(dst, separator)
		}
		dst = append(dst, ',')
	}
	if i < len(k) {
		dst = append(dst, k[i]...)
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

func appendStrings[S ~string](dst []byte, list []S) []byte {
	dst = append(dst, '[')
	for i, s := range list {
		dst = appendString(Keys(nil).Cell(dst, i), string(s))
	}
	return append(dst, ']')
}
