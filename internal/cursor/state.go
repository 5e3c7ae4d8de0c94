package cursor

import (
	"database/sql/driver"
	"reflect"
	"runtime"
	"sync"
	"weak"
)

var states sync.Map // stateKey to *T

type stateKey struct {
	conn weak.Pointer[byte]
	kind reflect.Type
}

// State returns the T that goes with a driver's own connection, which is zero at
// first. It lets an engine ask the server something once for each connection,
// wrapped or not. T must not refer to conn, or neither is ever collected.
func State[T any](conn driver.Conn) *T {
	v := reflect.ValueOf(conn)
	if v.Kind() != reflect.Pointer {
		return new(T)
	}
	address := (*byte)(v.UnsafePointer())
	key := stateKey{weak.Make(address), reflect.TypeFor[T]()}
	if state, ok := states.Load(key); ok {
		return state.(*T)
	}
	state := new(T)
	states.Store(key, state)
	runtime.AddCleanup(address, func(key stateKey) { states.Delete(key) }, key)
	return state
}
