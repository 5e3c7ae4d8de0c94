package wrap

import (
	"database/sql"
	"database/sql/driver"
	"reflect"

	"github.com/rowjson/rowjson/internal/engine"
)

// This file reads private fields, where there is no public way to the driver's
// own values. They are found by their types, and used only to stop a statement. If
// one is missing, the statement's summary says that the stop is unconfirmed.

// driverValues returns the driver's connection and rows under rows, or nil for
// either. database/sql gives no way to them, or to the connection of a [sql.Tx].
func driverValues(rows *sql.Rows) (driver.Conn, driver.Rows) {
	v := reflect.ValueOf(rows).Elem()
	var conn driver.Conn
	if pooled := v.FieldByName("dc"); pooled.Kind() == reflect.Pointer && !pooled.IsNil() {
		conn = onlyField[driver.Conn](pooled.Elem())
	}
	if conn != nil {
		conn, _ = beneath(conn)
	}
	return conn, onlyField[driver.Rows](v)
}

// wrappedConnField returns the connection that middleware without an Unwrap
// method keeps in a field, or nil.
func wrappedConnField(c driver.Conn) driver.Conn {
	v := reflect.Indirect(reflect.ValueOf(c))
	if v.Kind() != reflect.Struct || engine.IsDriverType(v.Type()) {
		return nil
	}
	if !v.CanAddr() {
		copied := reflect.New(v.Type()).Elem()
		copied.Set(v)
		v = copied
	}
	return onlyField[driver.Conn](v)
}

// onlyField returns the field of the struct v whose type is T, if there is just one.
func onlyField[T any](v reflect.Value) (found T) {
	var none T
	seen := false
	for i := range v.NumField() {
		field := v.Field(i)
		if field.Type() != reflect.TypeFor[T]() {
			continue
		}
		if seen {
			return none
		}
		found, seen = *(*T)(field.Addr().UnsafePointer()), true
	}
	return found
}
