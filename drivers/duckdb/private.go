package duckdb

import (
	"context"
	"database/sql/driver"
	"reflect"
	"sync"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// This file alone reads the driver's private fields. It has no public way to the
// handles that its own mapping package takes. Fields are checked by name and type:
// if an update changes one, the driver's rows are used, and TestPrivateFields fails.

// connection is the driver's connection as the C API knows it.
type connection struct {
	handle   mapping.Connection
	id       uint64
	contexts *sync.Map // by id, for the application's own functions
}

func connectionOf(conn driver.Conn) (connection, bool) {
	handle, id, contexts := field[mapping.Connection](conn, "conn"), field[uint64](conn, "id"), field[sync.Map](conn, "ctxStore", "m")
	if handle == nil || handle.Ptr == nil || id == nil || contexts == nil {
		return connection{}, false
	}
	return connection{*handle, *id, contexts}, true
}

// lend gives ctx to the functions that the application has registered, as the
// driver does while it runs a statement.
func (c connection) lend(ctx context.Context) (takeBack func()) {
	c.contexts.Store(c.id, ctx)
	return func() { c.contexts.Delete(c.id) }
}

func preparedOf(stmt driver.Stmt) (mapping.PreparedStatement, bool) {
	if prepared := field[*mapping.PreparedStatement](stmt, "preparedStmt"); prepared != nil && *prepared != nil {
		return **prepared, true
	}
	return mapping.PreparedStatement{}, false
}

// position follows the driver's rows through their result.
type position struct {
	result *mapping.Result
	chunk  *mapping.DataChunk
	given  *int // how many of the chunk's rows the driver has given
}

func positionOf(rows driver.Rows) (position, bool) {
	p := position{field[mapping.Result](rows, "res"), field[mapping.DataChunk](rows, "chunk", "chunk"), field[int](rows, "rowCount")}
	return p, p.result != nil && p.chunk != nil && p.given != nil
}

// field returns a field of one of the driver's own values, or nil if it has no such T.
func field[T any](owner any, path ...string) *T {
	v := reflect.ValueOf(owner)
	if v.Kind() != reflect.Pointer || v.Type().Elem().PkgPath() != driverPackage {
		return nil
	}
	for _, name := range path {
		if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
			return nil
		}
		v = v.FieldByName(name)
	}
	if !v.IsValid() || v.Type() != reflect.TypeFor[T]() {
		return nil
	}
	return (*T)(v.Addr().UnsafePointer())
}
