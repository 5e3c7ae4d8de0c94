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

const pgdriverPackage = "github.com/uptrace/bun/driver/pgdriver"

// isPgdriver goes by the name of c's package, which a program need not link.
func isPgdriver(c driver.Conn) bool {
	t := reflect.TypeOf(c)
	return t != nil && t.Kind() == reflect.Pointer && t.Elem().PkgPath() == pgdriverPackage
}

// connState is what is kept from one call on a pgx connection to the next.
type connState struct {
	// These are from its configuration, which is dear to get.
	tracer     pgx.QueryTracer
	maxMessage int

	baseline baseline   // as the latest tool call found it
	types    *userTypes // nil until a call asks for types
}

func stateOf(conn *pgx.Conn) *connState {
	const key = "github.com/rowjson/rowjson"
	data := conn.PgConn().CustomData()
	state, ok := data[key].(*connState)
	if !ok {
		config := conn.Config()
		state = &connState{tracer: config.Tracer, maxMessage: config.MaxProtocolMessageBodyLen}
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
