package wrap

import (
	"database/sql"
	"database/sql/driver"
	"reflect"

	"github.com/rowjson/rowjson/internal/engine"
)

// This file reads private fields, where there is no public way to the driver's
// own values. They are found by their types, and used only to stop a statement or to
// read a cell as it is stored. If one is missing, the statement's summary says so.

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

// RowsBeneath returns the driver's own rows under any middleware, as far as that
// can be seen through.
func RowsBeneath(rows driver.Rows) driver.Rows {
	if inner := wrappedField(rows); inner != nil {
		return RowsBeneath(inner)
	}
	return rows
}

// wrappedField returns the connection or the rows that middleware keeps in a field
// of its own, or nil.
func wrappedField[T any](outer T) (none T) {
	v := reflect.Indirect(reflect.ValueOf(outer))
	if v.Kind() != reflect.Struct || engine.IsDriverType(v.Type()) {
		return none
	}
	if !v.CanAddr() {
		copied := reflect.New(v.Type()).Elem()
		copied.Set(v)
		v = copied
	}
	return onlyField[T](v)
}

// onlyField returns the field of the struct v whose type is T, or that is an embedded
// pointer with T's methods, if there is just one.
func onlyField[T any](v reflect.Value) (found T) {
	var none T
	seen := false
	for i := range v.NumField() {
		field := v.Field(i)
		embedded := field.Kind() == reflect.Pointer && !field.IsNil() && v.Type().Field(i).Anonymous
		if field.Type() != reflect.TypeFor[T]() && (!embedded || !field.Type().Implements(reflect.TypeFor[T]())) {
			continue
		}
		if seen {
			return none
		}
		found, _ = reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Interface().(T) // it may be nil
		seen = true
	}
	return found
}
