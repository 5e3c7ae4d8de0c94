package rows

import (
	"context"
	"database/sql/driver"
	"sync"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/rowjson/rowjson/internal/private"
)

// The driver has no public way to the handles that its own mapping package takes. If an
// update changes one of these fields, the driver's rows are used, and the tests of
// streaming and of JSON's digits fail.

// connection is the driver's connection as the C API knows it.
type connection struct {
	handle   mapping.Connection
	id       uint64
	contexts *sync.Map // by id, for the application's own functions
}

func connectionOf(conn driver.Conn) (connection, bool) {
	if _, ok := conn.(*duckdb.Conn); !ok {
		return connection{}, false
	}
	handle, id, contexts := private.Field[mapping.Connection](conn, "conn"), private.Field[uint64](conn, "id"), private.Field[sync.Map](conn, "ctxStore", "m")
	if handle == nil || handle.Ptr == nil || id == nil || contexts == nil {
		return connection{}, false
	}
	return connection{*handle, *id, contexts}, true
}

// CountStatements asks DuckDB's own parser how many statements sql holds. It returns 0 if
// conn is not the driver's own, or sql does not parse.
func CountStatements(conn driver.Conn, sql string) int {
	c, ok := connectionOf(conn)
	if !ok {
		return 0
	}
	var statements mapping.ExtractedStatements
	defer mapping.DestroyExtracted(&statements)
	return int(mapping.ExtractStatements(c.handle, sql, &statements))
}

// lend gives ctx to the functions that the application has registered, as the
// driver does while it runs a statement.
func (c connection) lend(ctx context.Context) (takeBack func()) {
	c.contexts.Store(c.id, ctx)
	return func() { c.contexts.Delete(c.id) }
}

var statementsHaveHandles = preparedOf(new(duckdb.Stmt)) != nil

func preparedOf(stmt *duckdb.Stmt) **mapping.PreparedStatement {
	return private.Field[*mapping.PreparedStatement](stmt, "preparedStmt")
}

// position follows the driver's rows through their result.
type position struct {
	result *mapping.Result
	chunk  *mapping.DataChunk
	values *duckdb.DataChunk // the same chunk, as the driver decodes it
	given  *int              // how many of the chunk's rows the driver has given
}

func positionOf(rows driver.Rows) (position, bool) {
	p := position{
		result: private.Field[mapping.Result](rows, "res"),
		chunk:  private.Field[mapping.DataChunk](rows, "chunk", "chunk"),
		values: private.Field[duckdb.DataChunk](rows, "chunk"),
		given:  private.Field[int](rows, "rowCount"),
	}
	return p, p.result != nil && p.chunk != nil && p.values != nil && p.given != nil
}
