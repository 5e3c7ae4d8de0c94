package document

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/scalar"
)

// csvEncoder writes JSON cells as CSV fields, so that every format has the same values.
// encoding/csv cannot do it: it writes NULL and the empty string alike.
type csvEncoder struct {
	forSpreadsheets bool
	columns         []int           // the index of each field in the cursor's row
	types           []envelope.Type // of each field
	scratch         []byte          // a string without its escapes
}

func (e *csvEncoder) appendHeader(dst []byte, names []string) []byte {
	if e.forSpreadsheets {
		dst = append(dst, "\uFEFF"...) // without it, Excel does not read UTF-8
	}
	for i, name := range names {
		dst = e.appendText(Keys(nil).Cell(dst, i), []byte(strings.ToValidUTF8(name, "\uFFFD")), envelope.TypeText)
	}
	if e.forSpreadsheets {
		dst = append(dst, '\r')
	}
	return append(dst, '\n')
}

// appendRow appends a line without its final line feed.
func (e *csvEncoder) appendRow(dst []byte, row *cells) []byte {
	start := len(dst)
	for i, column := range e.columns {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch cell := row.at(column); cell[0] {
		case 'n': // null
		case '"':
			dst = e.appendString(dst, cell, e.types[i])
		case '[', '{':
			dst = appendContainer(dst, cell, e.types[i])
		default:
			dst = append(dst, cell...)
		}
	}
	if !e.forSpreadsheets {
		return dst
	}
	if len(dst) == start { // readers skip a blank line
		dst = append(dst, `""`...)
	}
	return append(dst, '\r')
}

func (e *csvEncoder) appendString(dst, cell []byte, kind envelope.Type) []byte {
	text := cell[1 : len(cell)-1]
	escaped := bytes.IndexByte(text, '\\') >= 0
	// JSON escapes quotes and line ends, so text without an escape or a comma needs no quotes.
	plain := !escaped && len(text) > 0 && bytes.IndexByte(text, ',') < 0
	if plain && kind != envelope.TypeJSON && (!e.forSpreadsheets || !isFormula(text, kind)) {
		return append(dst, text...)
	}
	if escaped {
		e.scratch, _ = jsontext.AppendUnquote(e.scratch[:0], cell) // a lone surrogate becomes U+FFFD
		text = e.scratch
	}
	// In a JSON column a string keeps its quotes, unless it stands for JSON that was too deep to embed.
	if kind == envelope.TypeJSON && !scalar.TooDeep(text) {
		return appendField(dst, cell)
	}
	return e.appendText(dst, text, kind)
}

func appendContainer(dst, cell []byte, kind envelope.Type) []byte {
	if digits, ok := hexDigits(cell); ok && kind != envelope.TypeJSON {
		return appendField(dst, digits)
	}
	return appendField(dst, cell)
}

func (e *csvEncoder) appendText(dst, text []byte, kind envelope.Type) []byte {
	if e.forSpreadsheets && isFormula(text, kind) {
		e.scratch = slices.Insert(append(e.scratch[:0], text...), 0, '\'') // text may be in scratch already
		text = e.scratch
	}
	return appendField(dst, text)
}

var (
	negativeTime = regexp.MustCompile(`^-(\d+-\d\d-\d\d(T[\d:.]+Z?)?|infinity)$`)
	// An integer is a string only from 16 digits on.
	negativeLargeInteger = regexp.MustCompile(`^-\d{16,}$`)
)

// isFormula reports whether a spreadsheet would run text as a formula. A negative number or
// time in a column of that type is safe. The type alone does not prove it, since SQLite can
// store any text in any column.
func isFormula(text []byte, kind envelope.Type) bool {
	if len(text) == 0 || text[0] != '-' {
		return len(text) > 0 && strings.IndexByte("=+@\t\r", text[0]) >= 0
	}
	switch kind {
	case envelope.TypeInteger, envelope.TypeDecimal, envelope.TypeFloat:
		return !scalar.IsNumber(text) && string(text) != "-Infinity"
	case envelope.TypeDate, envelope.TypeTimestamp, envelope.TypeInstant:
		return !negativeTime.Match(text)
	case envelope.TypeAny:
		return !negativeLargeInteger.Match(text)
	}
	return true
}

// needsQuotes marks the bytes that only a quoted field can hold.
var needsQuotes = [256]bool{',': true, '"': true, '\r': true, '\n': true}

// appendField quotes text if it has to. Unquoted, the empty string would be NULL, and
// \. would end the data for PostgreSQL's COPY.
func appendField(dst, text []byte) []byte {
	plain := 0
	for plain < len(text) && !needsQuotes[text[plain]] {
		plain++
	}
	if plain == len(text) && plain > 0 && string(text) != `\.` {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for {
		quote := bytes.IndexByte(text, '"')
		if quote < 0 {
			return append(append(dst, text...), '"')
		}
		dst, text = append(append(dst, text[:quote+1]...), '"'), text[quote+1:]
	}
}
