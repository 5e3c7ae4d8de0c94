package rows

import (
	"database/sql/driver"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowjson/rowjson/encode"
)

// customCell serves a column that has a program's own encoder, which is promised the
// values that pgx's driver gives to database/sql.
func (c *Cursor) customCell(field pgconn.FieldDescription, encoder encode.Func) wireFunc {
	decode := decoderOf(c.conn.TypeMap(), field)
	return func(dst, src []byte) []byte {
		if src == nil {
			return encoder(dst, nil)
		}
		v, err := decode(src)
		if err != nil {
			c.err = fmt.Errorf("the column %q could not be read: %w", field.Name, err)
			return dst
		}
		return encoder(dst, v)
	}
}

type decoder func(src []byte) (driver.Value, error)

func decoderOf(m *pgtype.Map, f pgconn.FieldDescription) decoder {
	switch f.DataTypeOID {
	case pgtype.BoolOID:
		return scanning(m, f, pgtype.Bool.Value)
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		return scanning(m, f, pgtype.Int8.Value)
	case pgtype.OIDOID, pgtype.XIDOID, pgtype.CIDOID:
		return scanning(m, f, pgtype.Uint32.Value)
	case pgtype.Float4OID:
		return scanning(m, f, func(v float32) (driver.Value, error) { return float64(v), nil })
	case pgtype.Float8OID:
		return scanning(m, f, pgtype.Float8.Value)
	case pgtype.DateOID:
		return scanning(m, f, pgtype.Date.Value)
	case pgtype.TimestampOID:
		return scanning(m, f, pgtype.Timestamp.Value)
	case pgtype.TimestamptzOID:
		return scanning(m, f, pgtype.Timestamptz.Value)
	case pgtype.ByteaOID, pgtype.JSONOID, pgtype.JSONBOID, pgtype.XMLOID:
		return scanning(m, f, func(v []byte) (driver.Value, error) { return v, nil })
	}
	// The driver would have asked for the server's text, which our own codec writes too.
	if c := codecOf(f.DataTypeOID); f.Format == pgx.BinaryFormatCode && c.binary != nil && c.plain {
		var quoted []byte
		return func(src []byte) (driver.Value, error) {
			quoted = c.binary(quoted[:0], src)
			return string(quoted[1 : len(quoted)-1]), nil
		}
	}
	return scanning(m, f, func(v string) (driver.Value, error) { return v, nil })
}

func scanning[T any](m *pgtype.Map, f pgconn.FieldDescription, value func(T) (driver.Value, error)) decoder {
	var target T
	plan := m.PlanScan(f.DataTypeOID, f.Format, &target)
	return func(src []byte) (driver.Value, error) {
		if err := plan.Scan(src, &target); err != nil {
			return nil, err
		}
		return value(target)
	}
}
