package cursor

import (
	"database/sql/driver"
	"reflect"
	"runtime"
	"sync"
	"weak"
)

// states is keyed by address and not by weak pointer, since making a weak pointer takes a lock in the runtime.
var states = struct {
	sync.RWMutex
	of map[stateKey]*state
}{of: map[stateKey]*state{}}

type stateKey struct {
	address uintptr
	kind    reflect.Type
}

type state struct {
	conn  weak.Pointer[byte] // a later connection can have the same address
	value any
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
	key := stateKey{v.Pointer(), reflect.TypeFor[T]()}
	states.RLock()
	s := states.of[key]
	states.RUnlock()
	if s != nil && s.conn.Value() == address {
		return s.value.(*T)
	}
	s = &state{weak.Make(address), new(T)}
	states.Lock()
	defer states.Unlock()
	states.of[key] = s
	runtime.AddCleanup(address, func(s *state) {
		states.Lock()
		defer states.Unlock()
		if states.of[key] == s {
			delete(states.of, key)
		}
	}, s)
	return s.value.(*T)
}
