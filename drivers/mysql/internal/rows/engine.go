// Package rows is the library's half of MySQL and MariaDB: values, errors, the cursor and cancelling.
package rows

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Engine is MySQL and MariaDB, through go-sql-driver/mysql.
type Engine struct{ engine.Base }

var _ interface {
	engine.Engine
	engine.Checker
	engine.Splitter
} = Engine{}

// Names implements [engine.Engine].
func (Engine) Names() []string { return []string{"mysql", "mariadb"} }

// Packages implements [engine.Engine].
func (Engine) Packages() []string { return []string{"github.com/go-sql-driver/mysql"} }

// Syntax implements [engine.Engine].
func (Engine) Syntax() sqltext.Dialect { return Syntax }

// Location implements [engine.Engine].
func (Engine) Location() cursor.Location { return cursor.Server }

// Open starts a query, and fails it at its end if the server has cut or misread a value.
func (Engine) Open(ctx context.Context, s cursor.Statement, _ *cursor.Plan) (cursor.Cursor, error) {
	return Open(ctx, s, nil)
}

// Exec is Open for a statement whose rows are not wanted.
func (Engine) Exec(ctx context.Context, s cursor.Statement) (driver.Result, error) {
	return Exec(ctx, s, nil)
}

// CheckBefore asks for a query to be prepared, which keeps a FLOAT's digits. It refuses a write
// that compares values, since nothing will see the warnings of an Exec that comes this way.
func (Engine) CheckBefore(ctx context.Context, s engine.Unsent) error {
	if !s.Exec {
		if run := newStatement(ctx, cursor.Statement{SQL: s.SQL}, nil); s.Preparable && run.mayReturnFloats() && !run.isScript() {
			return driver.ErrSkip
		}
		return nil
	}
	for write := range Syntax.Statements(s.SQL) {
		if write.ChangesRows() && write.Has("WHERE", "JOIN", "SELECT") && !ignoresErrors(write) {
			return dberror.New(envelope.InternalError, "MySQL only warns when it misreads a value, and this Execer hides the connection that has the warnings. "+
				`Open the database as "mysql+json", or pass its *sql.DB, *sql.Conn or *sql.Tx.`, nil)
		}
	}
	return nil
}

// CheckAfter judges a query that was started without Open.
func (Engine) CheckAfter(ctx context.Context, s cursor.Statement, rows driver.Rows) error {
	own := driverRows(rows)
	if own == nil || s.Driver == nil {
		return nil
	}
	run := newStatement(ctx, s, nil)
	// The driver takes no other query while rows are open, and its Close may be called twice.
	if err := run.end(own.Close()); err != nil {
		return err
	}
	run.Stmt = nil // the warnings of its prepare are gone
	return run.checkOperands(protocolOf(own) == binaryProtocol)
}

// Column implements [engine.Engine].
func (Engine) Column(databaseType string) cursor.Column {
	word, encoder := rule(databaseType)
	return cursor.Column{DatabaseType: databaseType, Type: word, Encode: encoder}
}

// rule goes by the type's name alone, since text, binary, decimals and dates
// all come as []byte.
func rule(typeName string) (envelope.Type, encode.Func) {
	switch typeName {
	case "JSON":
		return envelope.TypeJSON, encode.JSON
	case "DATE":
		return envelope.TypeDate, encode.Date
	case "DATETIME", "TIMESTAMP": // a TIMESTAMP comes as the session's clock time, with no zone
		return envelope.TypeTimestamp, encode.Timestamp
	case "DECIMAL":
		return envelope.TypeDecimal, encode.Text
	case "FLOAT", "DOUBLE":
		return envelope.TypeFloat, encode.Text
	case "BOOLEAN":
		return envelope.TypeBoolean, encode.Text
	case "NULL", "":
		return envelope.TypeAny, encode.Text
	}
	switch {
	case strings.HasSuffix(typeName, "INT"), typeName == "YEAR":
		return envelope.TypeInteger, encode.Integer
	case isBinary(typeName):
		return envelope.TypeBinary, encode.Value
	}
	return envelope.TypeText, encode.Text
}

func isBinary(typeName string) bool {
	return strings.HasSuffix(typeName, "BLOB") || strings.HasSuffix(typeName, "BINARY") ||
		typeName == "BIT" || typeName == "GEOMETRY" || typeName == "VECTOR"
}

func isTemporal(typeName string) bool {
	return strings.HasPrefix(typeName, "DATE") || strings.HasPrefix(typeName, "TIME")
}
