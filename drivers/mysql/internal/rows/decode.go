package rows

import (
	"database/sql/driver"
	"math"
	"strconv"
	"strings"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/scalar"
)

// rowDecoder turns a row's packet into the JSON that the columns' encoders would
// make of the driver's values. A plain query's packet has each cell as text. A
// prepared statement's has numbers and times in binary.
type rowDecoder struct {
	columns []wireColumn
	binary  bool
	scratch []byte
}

// wireColumn is how one column's cells are sent, and how they are written.
type wireColumn struct {
	kind     wireKind
	unsigned bool
	width    int                          // of a number in binary; 0 for cells that begin with their length
	decimals int                          // of a second
	text     func(dst, src []byte) []byte // for a value that the driver gives as bytes
	custom   encode.Func                  // the program's own encoder, if it has one
}

type wireKind uint8

const (
	kindBytes wireKind = iota
	kindInteger
	kindBoolean
	kindFloat
	kindDouble
	kindDate
	kindDateTime
	kindTime
)

var wireTypes = map[string]struct {
	kind  wireKind
	width int
}{
	"TINYINT": {kindInteger, 1}, "SMALLINT": {kindInteger, 2}, "YEAR": {kindInteger, 2}, "MEDIUMINT": {kindInteger, 4},
	"INT": {kindInteger, 4}, "BIGINT": {kindInteger, 8}, "BOOLEAN": {kindBoolean, 1}, "FLOAT": {kindFloat, 4}, "DOUBLE": {kindDouble, 8},
	"DATE": {kindDate, 0}, "DATETIME": {kindDateTime, 0}, "TIMESTAMP": {kindDateTime, 0}, "TIME": {kindTime, 0},
}

// newRowDecoder returns nil if a column's type is one that the driver does not name.
func newRowDecoder(rows driver.Rows, planned []cursor.Column, binary bool) *rowDecoder {
	d := &rowDecoder{columns: make([]wireColumn, len(planned)), binary: binary}
	for i, p := range planned {
		name, unsigned := strings.CutPrefix(p.DatabaseType, "UNSIGNED ")
		c := wireColumn{kind: wireTypes[name].kind, unsigned: unsigned, text: scalar.AppendText[[]byte]}
		switch {
		case name == "":
			return nil
		case name == "JSON":
			c.text = scalar.AppendJSON[[]byte]
		case name == "BIT":
			c.text = bitWidthOf(rows, i).append
		case isBinary(name):
			c.text = scalar.AppendHex
		case c.kind == kindDateTime:
			c.text = scalar.AppendTimestampText[[]byte]
		}
		if d.binary {
			c.width = wireTypes[name].width
		}
		if decimals := decimalsOf(rows, i); decimals <= maxDecimals {
			c.decimals = decimals
		}
		if p.Custom {
			c.custom = p.Encode
		}
		d.columns[i] = c
	}
	return d
}

// These begin a packet or a cell, where a smaller byte would be a cell's length.
const (
	nullCell       = 0xfb
	twoByteLength  = 0xfc
	endOfResultSet = 0xfe // 0xff begins an error
)

// appendRow reports false for a packet that is no row, or is not well formed.
func (d *rowDecoder) appendRow(dst []byte, keys document.Keys, packet []byte) (_ []byte, ok bool) {
	const unusedBits = 2
	var nulls []byte // one bit for each column of a binary row
	start := 1 + (unusedBits+len(d.columns)+7)/8
	switch {
	case len(packet) == 0, packet[0] >= endOfResultSet, d.binary && (packet[0] != 0 || len(packet) < start):
		return nil, false
	case d.binary:
		nulls, packet = packet[1:start], packet[start:]
	}
	for i := range d.columns {
		c := &d.columns[i]
		dst = keys.Cell(dst, i)
		size := c.width
		switch bit := uint(i + unusedBits); {
		case nulls != nil && nulls[bit/8]>>(bit%8)&1 == 1:
			dst = c.appendNull(dst)
			continue
		case size > 0:
		case len(packet) > 0 && packet[0] < nullCell:
			size, packet = int(packet[0]), packet[1:]
		case len(packet) > 0 && packet[0] == nullCell:
			dst, packet = c.appendNull(dst), packet[1:]
			continue
		case len(packet) > 2 && packet[0] == twoByteLength:
			size, packet = int(littleEndian(packet[1:3])), packet[3:]
		default: // a cell of 64 KiB or more
			return nil, false
		}
		if size > len(packet) {
			return nil, false
		}
		cell := packet[:size:size]
		packet = packet[size:]
		if c.kind == kindBytes {
			dst = c.appendBytes(dst, cell)
			continue
		}
		if dst, ok = d.appendCell(dst, c, cell); !ok {
			return nil, false
		}
	}
	return dst, len(packet) == 0
}

func (d *rowDecoder) appendCell(dst []byte, c *wireColumn, cell []byte) ([]byte, bool) {
	switch {
	case c.kind >= kindDate && d.binary:
		d.scratch = appendBinaryTemporal(d.scratch[:0], c.kind, c.decimals, cell)
		return c.appendBytes(dst, d.scratch), true
	case c.kind >= kindDate:
		return c.appendBytes(dst, cell), true
	case d.binary:
		return c.appendBinaryNumber(dst, littleEndian(cell)), true
	}
	return c.appendTextNumber(dst, cell)
}

func (c *wireColumn) appendBinaryNumber(dst []byte, bits uint64) []byte {
	switch {
	case c.kind == kindDouble:
		return c.appendFloat(dst, math.Float64frombits(bits))
	case c.kind == kindFloat:
		return c.appendFloat(dst, float64(math.Float32frombits(uint32(bits))))
	case !c.unsigned:
		spare := 64 - 8*c.width
		return c.appendInteger(dst, int64(bits<<spare)>>spare)
	case bits > math.MaxInt64:
		return c.appendBytes(dst, strconv.AppendUint(nil, bits, 10))
	}
	return c.appendInteger(dst, int64(bits))
}

func (c *wireColumn) appendTextNumber(dst, cell []byte) ([]byte, bool) {
	digits, scale, short := parseShortDecimal(cell)
	switch {
	case c.kind == kindDouble && short && digits != 0: // -0 keeps its sign below
		return c.appendFloat(dst, float64(digits)/float64(scale)), true // both are exact, so this rounds once
	case c.kind == kindDouble, c.kind == kindFloat:
		f, err := strconv.ParseFloat(string(cell), c.floatBits())
		return c.appendFloat(dst, f), err == nil
	case short:
		return c.appendInteger(dst, digits), scale == 1
	}
	n, err := strconv.ParseInt(string(cell), 10, 64)
	if err != nil {
		return c.appendBytes(dst, cell), c.unsigned
	}
	return c.appendInteger(dst, n), true
}

// parseShortDecimal reads a number of up to 15 digits and no exponent as digits/scale.
func parseShortDecimal(text []byte) (digits, scale int64, ok bool) {
	sign, scale := int64(1), 1
	if len(text) > 0 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	if len(text) == 0 || len(text) > 15 {
		return 0, 0, false
	}
	step := int64(1)
	for _, b := range text {
		switch {
		case b-'0' <= 9:
			digits, scale = digits*10+int64(b-'0'), scale*step
		case b == '.' && step == 1:
			step = 10
		default:
			return 0, 0, false
		}
	}
	return sign * digits, scale, true
}

func littleEndian(b []byte) (n uint64) {
	for i := len(b) - 1; i >= 0; i-- {
		n = n<<8 | uint64(b[i])
	}
	return n
}

// The functions below give a program's encoder the very type that the driver would.

func (c *wireColumn) appendNull(dst []byte) []byte {
	if c.custom != nil {
		return c.custom(dst, nil)
	}
	return append(dst, "null"...)
}

func (c *wireColumn) appendBytes(dst, b []byte) []byte {
	if c.custom != nil {
		return c.custom(dst, b)
	}
	return c.text(dst, b)
}

func (c *wireColumn) appendInteger(dst []byte, n int64) []byte {
	switch {
	case c.custom == nil && c.kind == kindInteger:
		return scalar.AppendInt(dst, n)
	case c.custom == nil:
		return strconv.AppendBool(dst, n != 0)
	case c.kind == kindInteger:
		return c.custom(dst, n)
	}
	return c.custom(dst, n != 0)
}

func (c *wireColumn) appendFloat(dst []byte, f float64) []byte {
	switch {
	case c.custom == nil:
		return scalar.AppendFloat(dst, f, c.floatBits())
	case c.kind == kindFloat:
		return c.custom(dst, float32(f))
	}
	return c.custom(dst, f)
}

func (c *wireColumn) floatBits() int {
	if c.kind == kindFloat {
		return 32
	}
	return 64
}
