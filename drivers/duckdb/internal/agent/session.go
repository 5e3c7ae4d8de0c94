package agent

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"regexp"

	"github.com/rowjson/rowjson/drivers/duckdb/internal/rows"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// session begins its transaction in SQL, since the driver's BeginTx refuses ReadOnly.
type session struct {
	*sql.Conn
	open, committed  bool
	holdsCredentials bool
}

func begin(ctx context.Context, o agent.SessionOptions) (agent.Session, error) {
	s := &session{Conn: o.SQLConn}
	if err := s.refuseExternalAccess(ctx, o.Conn.Driver); err != nil {
		return s, err
	}
	start := "BEGIN TRANSACTION READ ONLY"
	if o.Write {
		start = "BEGIN TRANSACTION"
	}
	// An interrupt would leave it unknown whether there is a transaction to end.
	_, err := s.ExecContext(context.WithoutCancel(ctx), start)
	s.open = err == nil
	return s, err
}

// confinement remembers that a connection's database has no external access. DuckDB
// lets nothing turn it on again, so no other server's database can be attached later.
type confinement struct{ confined, holdsCredentials bool }

// confinementQuery also finds whether a setting or the address of an attached database
// holds a credential. Secrets that CREATE SECRET has stored are never readable.
const confinementQuery = `SELECT NOT system.main.current_setting('enable_external_access'),
	EXISTS (FROM system.main.duckdb_settings() WHERE value <> '' AND (
		system.main.regexp_matches(name, 'password|secret_access|token|connection_string') OR system.main.regexp_matches(value, '://[^/]*@')))
	OR EXISTS (FROM system.main.duckdb_databases() WHERE system.main.regexp_matches(path, '(?i)(passw(or)?d|token)\s*=|://[^/]*@'))`

func (s *session) refuseExternalAccess(ctx context.Context, conn driver.Conn) error {
	state := cursor.State[confinement](conn)
	if !state.confined {
		err := s.QueryRowContext(ctx, confinementQuery).Scan(&state.confined, &state.holdsCredentials)
		if err != nil {
			return err
		}
	}
	s.holdsCredentials = state.holdsCredentials
	if !state.confined {
		return dberror.New(envelope.PermissionDenied, "the tools do not run on a DuckDB database whose SQL can read and write files and URLs. "+
			"Its operator has to add enable_external_access=false to the data source name, or run SET enable_external_access = false.", nil)
	}
	return nil
}

func (s *session) Syntax() sqltext.Dialect { return syntax }

func (s *session) Open(ctx context.Context, statement cursor.Statement, p *cursor.Plan) (cursor.Cursor, error) {
	if err := s.check(statement); err != nil {
		return nil, err
	}
	return rows.Engine{}.Open(ctx, statement, p)
}

func (s *session) Exec(ctx context.Context, statement cursor.Statement) (driver.Result, error) {
	if err := s.check(statement); err != nil {
		return nil, err
	}
	return statement.Exec(ctx)
}

// showsSettings matches each function, view and pragma that can show a setting or a
// database's address, and query_table, which can be given one of their names in pieces.
var showsSettings = regexp.MustCompile(`(?i)\b(?:current_setting|duckdb_settings|pg_settings|duckdb_databases|(?:pragma_)?database_list|query_table)\b`)

// check refuses a second statement, and a statement that could show a credential.
func (s *session) check(statement cursor.Statement) error {
	// The driver runs every statement that it is given, so DuckDB's own parser counts them.
	// It also makes several of one PIVOT, so it is asked only if the text has a semicolon.
	if sqltext.MayBeScript(statement.SQL) && rows.CountStatements(statement.Driver, statement.SQL) > 1 {
		return dberror.New(envelope.InvalidArgument, `DuckDB reads "sql" as several statements. Send one in each call, `+
			"and in a PIVOT either list the values with IN or write chr(59) for a semicolon.", nil)
	}
	if s.holdsCredentials && showsSettings.MatchString(statement.SQL) {
		return dberror.New(envelope.PermissionDenied,
			showsSettings.FindString(statement.SQL)+" is not allowed, as this database has a credential in a setting or an address.", nil)
	}
	return nil
}

// Warnings gives none: DuckDB has only a log, which all of its connections share.
func (s *session) Warnings(context.Context) ([]string, int, error) { return nil, 0, nil }

// Commit is not interrupted, so that its outcome is always known.
func (s *session) Commit(ctx context.Context) error {
	_, err := s.ExecContext(context.WithoutCancel(ctx), "COMMIT")
	s.open, s.committed = false, err == nil // a commit that fails rolls back
	return err
}

// End may ask for the connection to be closed. A database in memory survives that, as it
// belongs to the pool.
func (s *session) End(ctx context.Context, statement sqltext.Tokens) agent.SessionEnd {
	if s.open {
		_, err := s.ExecContext(ctx, "ROLLBACK")
		return agent.SessionEnd{Reusable: err == nil}
	}
	return agent.SessionEnd{Reusable: !s.committed || !statement.MayLeaveState()}
}
