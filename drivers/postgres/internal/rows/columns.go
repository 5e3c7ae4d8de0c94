package rows

import (
	"database/sql/driver"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/wrap"
)

// This file has the rules for values that have been through a driver's own rows.

// Column picks a rule by the type's name alone, for rows that [Engine.ColumnOf] cannot see into.
func (Engine) Column(databaseType string) cursor.Column {
	if databaseType == "" { // pgdriver names no type, and lib/pq only those that are built in
		return cursor.Column{Type: envelope.TypeAny, Encode: encode.Text, Check: refuseUntyped}
	}
	oid, ok := builtInOIDs[databaseType]
	if !ok {
		oid = parseOID(databaseType) // as pgx names a type that it does not know
	}
	if oid >= firstUserOID {
		return unknownColumn(databaseType)
	}
	return codecOf(oid).column(databaseType)
}

// refuseUntyped refuses the values whose JSON depends on a type that the driver does not name.
func refuseUntyped(v driver.Value) error {
	switch v := v.(type) {
	case []byte:
		if !arrayStart.Match(v) {
			return nil
		}
	case time.Time, float64:
	default:
		return nil
	}
	return errors.New("has a type that this driver does not tell. Cast it to text, or use pgx")
}

// ColumnOf picks a rule by the OID that the server gave for the column.
func (e Engine) ColumnOf(rows driver.Rows, i int) (cursor.Column, bool) {
	rows = wrap.RowsBeneath(rows)
	if result := pgxRowsOf(rows); result != nil {
		return e.columnOfPgxRows(result, i)
	}
	conn, oid := columnTypeOf(rows, i)
	if conn == nil {
		return cursor.Column{}, false
	}
	name, ok := builtInNames[oid]
	if !ok {
		name = strconv.FormatUint(uint64(oid), 10)
	}
	return e.columnFor(typesOf(conn), oid, name), true
}

func (e Engine) columnFor(types *userTypes, oid uint32, name string) cursor.Column {
	if !types.knows(oid) {
		return unknownColumn(name)
	}
	return types.codecOf(oid, e.Offsets).column(name)
}

// pgxTypeName returns what pgx's driver calls a type.
func pgxTypeName(conn *pgx.Conn, oid uint32) string {
	t, ok := conn.TypeMap().TypeForOID(oid)
	switch {
	case !ok:
		return strconv.FormatUint(uint64(oid), 10)
	case strings.EqualFold(t.Name, builtInNames[oid]): // which saves an allocation
		return builtInNames[oid]
	}
	return strings.ToUpper(t.Name)
}

func (e Engine) columnOfField(conn *pgx.Conn, types *userTypes, f pgconn.FieldDescription) cursor.Column {
	name := pgxTypeName(conn, f.DataTypeOID)
	if !mayBeArray(f) && f.DataTypeOID >= firstUserOID { // such as an enum, which need not be looked up
		return textCodec.column(name)
	}
	return e.columnFor(types, f.DataTypeOID, name)
}

func (e Engine) columnOfPgxRows(result pgx.Rows, i int) (cursor.Column, bool) {
	conn, fields := result.Conn(), result.FieldDescriptions()
	if conn == nil || i >= len(fields) {
		return cursor.Column{}, false
	}
	oid := fields[i].DataTypeOID
	types := &StateOf(conn).types
	if mayBeArray(fields[i]) && !types.knows(oid) {
		types.loadOnSecondConn(conn)
	}
	c := e.columnOfField(conn, types, fields[i])
	if e.Offsets && oid == pgtype.TimestamptzOID && fields[i].Format == pgx.TextFormatCode {
		// pgx moves the time into the process's zone, so the offset is only in the server's text.
		c.Encode = func(dst []byte, v driver.Value) []byte {
			if v == nil {
				return encode.Value(dst, nil)
			}
			return offsetCodec.text(dst, result.RawValues()[i])
		}
	}
	if oid != pgtype.ByteaOID {
		c.Encode = convertingToUTF8(conn.PgConn().ParameterStatus("client_encoding"), c.Encode)
	}
	return c, true
}
