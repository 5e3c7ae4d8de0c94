// Package rows is the library's half of PostgreSQL: values, errors, the cursor and cancelling.
package rows

import (
	"context"
	"database/sql/driver"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/private"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Syntax is how the server reads SQL while standard_conforming_strings is on.
var Syntax = sqltext.Dialect{
	EscapeStrings: true, UnicodeNames: true, DollarQuotes: true, NestedComments: true, ReturnEndsLine: true, Bodies: sqltext.AtomicBodies,
	Vocabulary: sqltext.NewVocabulary(map[sqltext.Class]string{
		sqltext.SchemaVerb:    "REFRESH REINDEX CLUSTER REASSIGN SECURITY IMPORT NOTIFY",
		sqltext.SessionVerb:   "ABORT RESET DISCARD LOCK FETCH MOVE CLOSE LISTEN UNLISTEN",
		sqltext.ServerVerb:    "COPY LOAD",
		sqltext.CodeVerb:      "DO",
		sqltext.OtherVerb:     "ANALYSE VACUUM CHECKPOINT",
		sqltext.ExplainOption: "ANALYSE VERBOSE",
		sqltext.SessionObject: "pg_temp pg_settings",
	}),
}

// Engine is PostgreSQL on pgx, lib/pq and bun's pgdriver.
type Engine struct {
	engine.Base
	// Offsets writes an instant with the session's offset, where it would be in UTC.
	// It needs results in the text format.
	Offsets bool
}

var _ engine.Engine = Engine{}

// Names implements [engine.Engine].
func (Engine) Names() []string { return []string{"postgres", "postgresql"} }

// Packages implements [engine.Engine].
func (Engine) Packages() []string {
	return []string{"github.com/jackc/pgx", libpqPackage, pgdriverPackage}
}

// Syntax implements [engine.Engine].
func (Engine) Syntax() sqltext.Dialect { return Syntax }

// Diagnose implements [engine.Engine].
func (Engine) Diagnose(err error) (dberror.Diagnosis, bool) { return diagnose(err) }

// Location implements [engine.Engine].
func (Engine) Location() cursor.Location { return cursor.Server }

// CheckBefore refuses COPY with the client. It refuses a script too, where the driver would give only its first result.
func (Engine) CheckBefore(_ context.Context, s engine.Unsent) error {
	if !s.Exec && s.Driver != libpqPackage && Syntax.CountStatements(s.SQL) > 1 {
		return scriptRefused()
	}
	return refuseClientCopy(s.SQL)
}

// Open reads pgx's wire bytes where it can. Under database/sql it fails as pgx's own driver does.
func (Engine) Open(ctx context.Context, s cursor.Statement, p *cursor.Plan) (cursor.Cursor, error) {
	if err := refuseClientCopy(s.SQL); err != nil {
		return nil, err
	}
	conn, script := PgxConn(s.Top), Syntax.CountStatements(s.SQL) > 1
	switch {
	case conn == nil && script && private.ImportPath(s.Driver) != libpqPackage:
		return nil, scriptRefused()
	case conn == nil:
		return s.Open(ctx)
	}
	result, err := query(ctx, conn, s, formatsFor(conn, p.Override != nil))
	if err != nil {
		return nil, err
	}
	if script {
		return openScript(ctx, conn, result)
	}
	c, err := NewCursor(ctx, conn, result)
	if err == nil && c.ahead {
		err = refuseStaleFormats(s.SQL, result)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// query sends s through pgx, and asks for these formats in place of any that the caller
// has asked for: those would change no value, and we may be unable to read them.
func query(ctx context.Context, conn *pgx.Conn, s cursor.Statement, formats pgx.QueryResultFormatsByOID) (pgx.Rows, error) {
	args := append(make([]any, 0, max(4, 2+len(s.Args))), formats)
	if StateOf(conn).applicationEncoding != "" {
		args = append(args, pgx.QueryExecModeDescribeExec) // pgx's caches hold SQL as it was read in that encoding
	}
	for _, arg := range Arguments(s) {
		if !asksForFormats(arg) {
			args = append(args, arg)
		}
	}
	if native, ok := s.Top.(*NativeConn); ok {
		return native.Querier.Query(ctx, s.SQL, args...)
	}
	if conn.IsClosed() {
		return nil, driver.ErrBadConn
	}
	result, err := conn.Query(ctx, s.SQL, args...)
	if pgconn.SafeToRetry(err) {
		return nil, driver.ErrBadConn
	}
	return result, err
}

func asksForFormats(arg any) bool {
	switch arg.(type) {
	case pgx.QueryResultFormatsByOID, pgx.QueryResultFormats:
		return true
	}
	return false
}

// Exec gives an outcome for each statement of a script.
func (Engine) Exec(ctx context.Context, s cursor.Statement) (driver.Result, error) {
	if err := refuseClientCopy(s.SQL); err != nil {
		return nil, err
	}
	if n := Syntax.CountStatements(s.SQL); n > 1 {
		return execScript(ctx, s, n)
	}
	return s.Exec(ctx)
}
