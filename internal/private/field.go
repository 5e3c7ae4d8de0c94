// Package private is the one way to a dependency's private fields, for what has no
// public way. An application chooses its dependencies' versions, so every caller has
// to cope with a field that is missing.
package private

import (
	"reflect"
	"strings"
	"sync"
	"unsafe"
)

// Field returns a pointer to the field of v that path leads to, through any pointers
// and interfaces. It returns nil unless there is such a field and its type is T.
func Field[T any](v any, path ...string) *T {
	field := find(v, path)
	if !field.CanAddr() || field.Type() != reflect.TypeFor[T]() {
		return nil
	}
	return (*T)(unsafe.Pointer(field.UnsafeAddr()))
}

// Value is [Field] for a field whose type cannot be named here. The result can be read
// and set, and is the zero Value if there is no such field. v must be a pointer.
func Value(v any, path ...string) reflect.Value {
	if field := find(v, path); field.CanAddr() {
		return exposed(field)
	}
	return reflect.Value{}
}

func find(v any, path []string) reflect.Value {
	field := reflect.ValueOf(v)
	for _, name := range path {
		if field = indirect(field); field.Kind() != reflect.Struct {
			return reflect.Value{}
		}
		index := indexOf(field.Type(), name)
		if index == nil {
			return reflect.Value{}
		}
		field, _ = field.FieldByIndexErr(index) // the zero Value if an embedded pointer is nil
	}
	return field
}

type fieldKey struct {
	of   reflect.Type
	name string
}

// indexes spares each call a search by name. A sync.Map would allocate for every key.
var (
	indexesMu sync.RWMutex
	indexes   = map[fieldKey][]int{}
)

// indexOf returns nil if t has no such field.
func indexOf(t reflect.Type, name string) []int {
	indexesMu.RLock()
	index, known := indexes[fieldKey{t, name}]
	indexesMu.RUnlock()
	if known {
		return index
	}
	field, _ := t.FieldByName(name)
	indexesMu.Lock()
	defer indexesMu.Unlock()
	indexes[fieldKey{t, strings.Clone(name)}] = field.Index // a copy, so that the caller's path can stay on its stack
	return field.Index
}

// Address returns a pointer to a field whose methods are wanted, or nil.
func Address(v any, path ...string) any {
	if field := Value(v, path...); field.IsValid() {
		return field.Addr().Interface()
	}
	return nil
}

// Only returns the field of the struct v whose type is T, or that is an embedded pointer
// with T's methods. It returns the zero T unless there is just one.
func Only[T any](v any) T {
	want := reflect.TypeFor[T]()
	return only[T](v, func(f reflect.StructField, value reflect.Value) bool {
		return f.Type == want || f.Anonymous && value.Kind() == reflect.Pointer && !value.IsNil() && f.Type.Implements(want)
	})
}

// Implementing returns the field of the struct v that has the methods of T, whatever its type.
// It returns nil unless there is just one, or with embedded, just one that is embedded.
func Implementing[T any](v any, embedded bool) T {
	want := reflect.TypeFor[T]()
	return only[T](v, func(f reflect.StructField, _ reflect.Value) bool {
		return (f.Anonymous || !embedded) && (f.Type.Implements(want) || reflect.PointerTo(f.Type).Implements(want))
	})
}

func only[T any](v any, matches func(reflect.StructField, reflect.Value) bool) (none T) {
	s := indirect(reflect.ValueOf(v))
	if s.Kind() != reflect.Struct {
		return none
	}
	if !s.CanAddr() {
		copied := reflect.New(s.Type()).Elem()
		copied.Set(s)
		s = copied
	}
	var match reflect.Value
	for f, value := range s.Fields() {
		if !matches(f, value) {
			continue
		}
		if match.IsValid() {
			return none
		}
		match = value
	}
	if !match.IsValid() || match.Kind() == reflect.Pointer && match.IsNil() {
		return none
	}
	found, _ := exposed(match).Interface().(T) // it may be nil
	return found
}

func indirect(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}

// exposed lifts the ban that reflect puts on reading and setting a private field.
func exposed(field reflect.Value) reflect.Value {
	return reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem()
}
