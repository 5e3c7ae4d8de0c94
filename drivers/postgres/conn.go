package postgres

import (
	"database/sql/driver"
	"reflect"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rowjson/rowjson/internal/cursor"
)

// pgxConn returns nil unless c is pgx's own connection.
func pgxConn(c driver.Conn) *pgx.Conn {
	switch c := c.(type) {
	case *stdlib.Conn:
		return c.Conn()
	case *nativeConn:
		return c.conn
	}
	return nil
}

// The other drivers are known by the names of their packages, which a program need not link.
const (
	libpqPackage    = "github.com/lib/pq"
	pgdriverPackage = "github.com/uptrace/bun/driver/pgdriver"
)

// packageOf returns "" unless c is a pointer to a struct.
func packageOf(c driver.Conn) string {
	if t := reflect.TypeOf(c); t != nil && t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct {
		return t.Elem().PkgPath()
	}
	return ""
}

// connState is what is kept from one call on a pgx connection to the next.
type connState struct {
	// These are read once, since pgx copies its whole configuration to give them.
	tracer     pgx.QueryTracer
	maxMessage int

	baseline baseline // as the latest tool call found it
	plans    keptPlans
	types    *userTypes // nil until a call asks for types
}

func stateOf(conn *pgx.Conn) *connState {
	const key = "github.com/rowjson/rowjson"
	data := conn.PgConn().CustomData()
	state, ok := data[key].(*connState)
	if !ok {
		config := conn.Config()
		state = &connState{tracer: config.Tracer, maxMessage: config.MaxProtocolMessageBodyLen}
		if limit := messageLimitOf(conn.PgConn()); limit != nil {
			state.maxMessage = *limit
		}
		data[key] = state
	}
	return state
}

// argumentsOf returns s's arguments as pgx takes them.
func argumentsOf(s cursor.Statement) []any {
	if native, ok := s.Top.(*nativeConn); ok {
		return native.args
	}
	args := make([]any, len(s.Args))
	for i, arg := range s.Args {
		args[i] = arg.Value
	}
	return args
}
