package private

import (
	"database/sql/driver"
	"iter"
	"reflect"
	"slices"
	"sync"
)

// ImportPath returns the package of v's type, or of the type that v points to. It
// recognises a driver that the program need not link. It is "" for nil.
func ImportPath[T any](v T) string {
	t := reflect.TypeOf(v)
	if t == nil {
		return ""
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath()
}

// ImportPaths yields the package of v's type, and then those of the drivers, connections,
// transactions, rows and results that it wraps. It reads only types.
func ImportPaths[T any](v T) iter.Seq[string] {
	const deepest = 12 // fields can form a loop
	return func(yield func(string) bool) { walk(reflect.ValueOf(v), deepest, yield) }
}

// walk returns false once yield has.
func walk(v reflect.Value, depth int, yield func(string) bool) bool {
	if v = indirect(v); !v.IsValid() || depth == 0 {
		return true
	}
	more := yield(v.Type().PkgPath())
	if more && v.Kind() == reflect.Struct {
		for _, i := range driverFields(v.Type()) {
			more = more && walk(v.Field(i), depth-1, yield)
		}
	}
	return more
}

var driverTypes = []reflect.Type{
	reflect.TypeFor[driver.Driver](),
	reflect.TypeFor[driver.Conn](),
	reflect.TypeFor[driver.Tx](),
	reflect.TypeFor[driver.Rows](),
	reflect.TypeFor[driver.Result](),
}

// knownFields maps a struct's type to its driverFields, since Implements is slow.
var knownFields sync.Map

// driverFields returns the indexes of the fields of t that hold a driver's values.
func driverFields(t reflect.Type) []int {
	if fields, ok := knownFields.Load(t); ok {
		return fields.([]int)
	}
	var fields []int
	for i := range t.NumField() {
		if slices.ContainsFunc(driverTypes, t.Field(i).Type.Implements) {
			fields = append(fields, i)
		}
	}
	knownFields.Store(t, fields)
	return fields
}
