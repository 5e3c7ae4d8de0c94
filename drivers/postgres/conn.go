package postgres

import (
	"database/sql/driver"
	"reflect"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// pgxConn returns nil unless c is pgx's own connection.
func pgxConn(c driver.Conn) *pgx.Conn {
	if std, ok := c.(*stdlib.Conn); ok {
		return std.Conn()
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

	baseline baseline // as the latest tool call found it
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

func argumentsOf(named []driver.NamedValue) []any {
	args := make([]any, len(named))
	for i, arg := range named {
		args[i] = arg.Value
	}
	return args
}
