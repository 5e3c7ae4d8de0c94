package rows

import (
	"database/sql/driver"
	"encoding/binary"
	"strconv"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/scalar"
)

// bitWidth is the M of a BIT(M), or 0 if that is not known.
type bitWidth uint32

// ColumnOf implements [cursor.Values].
func (Engine) ColumnOf(rows driver.Rows, i int) (cursor.Column, bool) {
	typed, ok := rows.(driver.RowsColumnTypeDatabaseTypeName)
	if !ok || typed.ColumnTypeDatabaseTypeName(i) != "BIT" {
		return cursor.Column{}, false
	}
	width := bitWidthOf(rows, i)
	return cursor.Column{DatabaseType: "BIT", Type: envelope.TypeBinary, Encode: func(dst []byte, v driver.Value) []byte {
		if cell, ok := v.([]byte); ok {
			return width.append(dst, cell)
		}
		return encode.Value(dst, v)
	}}, true
}

// append writes a BIT as hex. The server may send one that an expression gives, such as
// max(flag), as decimal digits. Such a cell is recognised by not fitting the column's width.
func (w bitWidth) append(dst, cell []byte) []byte {
	size := int(w+7) / 8
	if w == 0 || w > 64 || len(cell) == size && cell[0]>>((w-1)%8+1) == 0 {
		return scalar.AppendHex(dst, cell)
	}
	n, err := strconv.ParseUint(string(cell), 10, int(w))
	if err != nil {
		return scalar.AppendHex(dst, cell)
	}
	var bits [8]byte
	binary.BigEndian.PutUint64(bits[:], n)
	return scalar.AppendHex(dst, bits[8-size:])
}
