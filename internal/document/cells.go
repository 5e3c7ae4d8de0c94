package document

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/goccy/go-json/jsontext"
)

// cells is a row taken apart. Each cell is one JSON value.
type cells struct {
	text []byte
	// starts has the offset of each cell in text, and then the offset at which another
	// cell would start. One byte stands between two cells.
	starts []int
}

func (c *cells) len() int { return max(0, len(c.starts)-1) }

func (c *cells) at(i int) []byte { return c.text[c.starts[i] : c.starts[i+1]-1] }

func (c *cells) reset() { c.text, c.starts = c.text[:0], append(c.starts[:0], 0) }

// add appends a copy of cell.
func (c *cells) add(cell []byte) {
	c.text = append(append(c.text, cell...), separator)
	c.starts = append(c.starts, len(c.text))
}

// widest returns the index of the longest cell, or -1 if there is none.
func (c *cells) widest() int {
	widest := -1
	for i := range c.len() {
		if widest < 0 || len(c.at(i)) > len(c.at(widest)) {
			widest = i
		}
	}
	return widest
}

// split finds the cells of a row that was written with separatorKeys. The first known cells
// are the same as in the previous row, so they need not be searched again.
func (c *cells) split(row []byte, known int) {
	starts := append(c.starts[:0], 0)[:known+1]
	at := starts[known]
	// Cells are short, so testing eight bytes at once beats a call of bytes.IndexByte for each.
	for ; at+8 <= len(row); at += 8 {
		for found := zeroBytes(binary.LittleEndian.Uint64(row[at:])); found != 0; found &= found - 1 {
			starts = append(starts, at+bits.TrailingZeros64(found)/8+1)
		}
	}
	for ; at < len(row); at++ {
		if row[at] == separator {
			starts = append(starts, at+1)
		}
	}
	c.text, c.starts = row, append(starts, len(row)+1)
}

// zeroBytes has the high bit set of each byte that is zero in w, and no other bit.
func zeroBytes(w uint64) uint64 {
	const lowBits = 0x7f7f7f7f_7f7f7f7f
	return ^((w&lowBits + lowBits) | w | lowBits)
}

// parse copies the cells of a row that is a JSON array or object, perhaps after a comma.
// A Writer has made the row, so it is valid and has no white space.
func (c *cells) parse(row []byte) {
	c.reset()
	row = bytes.TrimPrefix(row, []byte(","))
	depth, start := 0, 1
	for i := 1; i < len(row); i++ {
		switch b := row[i]; {
		case b == '"': // skip the string
			for i++; row[i] != '"'; i++ {
				if row[i] == '\\' {
					i++
				}
			}
		case b == '[' || b == '{':
			depth++
		case depth > 0 && (b == ']' || b == '}'):
			depth--
		case depth > 0: // within a cell
		case b == ':': // the end of a record's key
			start = i + 1
		case i > start && (b == ',' || i == len(row)-1):
			c.add(row[start:i])
			start = i + 1
		}
	}
}

// isNull needs only the first byte, since no other JSON value begins with an n.
func isNull(cell []byte) bool { return cell[0] == 'n' }

// hexDigits returns the digits of a binary cell, which is {"hex":"ff00"}.
func hexDigits(cell []byte) (digits []byte, ok bool) {
	digits, ok = bytes.CutPrefix(cell, []byte(`{"hex":"`))
	if !ok || bytes.IndexByte(digits, '"') != len(digits)-len(`"}`) {
		return nil, false
	}
	return digits[:len(digits)-len(`"}`)], true
}

// textOf returns a string without its quotes, binary as its hex digits, NULL as "", and
// any other cell as it is.
func textOf(cell []byte) string {
	if digits, ok := hexDigits(cell); ok {
		return string(digits)
	}
	switch {
	case isNull(cell):
		return ""
	case cell[0] == '"':
		cell, _ = jsontext.AppendUnquote(nil, cell) // a lone surrogate becomes U+FFFD
	}
	return string(cell)
}
