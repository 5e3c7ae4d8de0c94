package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// setUp makes the server read SQL as the lexer does. Its row count is the number
// of advisory locks that the application holds on this connection.
const setUp = `; SET LOCAL standard_conforming_strings = on; SET LOCAL client_encoding = 'UTF8';
	SELECT FROM pg_catalog.pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()`

type session struct {
	*sql.Conn
	isPgx     bool
	hadLocks  bool
	committed bool
}

func (postgresEngine) Begin(ctx context.Context, o engine.SessionOptions) (engine.Session, error) {
	s := &session{Conn: o.SQLConn, isPgx: pgxConn(o.Conn.Driver) != nil}
	start := "BEGIN READ ONLY"
	if o.Write {
		start = "BEGIN"
	}
	result, err := s.ExecContext(ctx, start+setUp)
	if err != nil {
		return nil, err
	}
	locks, err := result.RowsAffected()
	s.hadLocks = err != nil || locks > 0
	return s, nil
}

// QueryContext has pgx use an unnamed statement. The server then takes only one
// statement, and no cached plan stays behind to fail after an ALTER TABLE.
func (s *session) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if s.isPgx {
		args = append([]any{pgx.QueryExecModeDescribeExec}, args...)
	}
	return s.Conn.QueryContext(ctx, query, args...)
}

func (s *session) Open(ctx context.Context, statement cursor.Statement, p *cursor.Plan) (cursor.Cursor, error) {
	if s.isPgx {
		statement.Args = append([]driver.NamedValue{{Value: pgx.QueryExecModeDescribeExec}}, statement.Args...)
	}
	return postgresEngine{}.Open(ctx, statement, p)
}

// Exec goes through pgx's Query, since its Exec sends a statement without
// arguments in the protocol that takes several.
func (s *session) Exec(ctx context.Context, statement cursor.Statement) (driver.Result, error) {
	if !s.isPgx {
		return statement.Exec(ctx)
	}
	args := []any{pgx.QueryExecModeDescribeExec}
	for _, arg := range statement.Args {
		args = append(args, arg.Value)
	}
	rows, _ := pgxConn(statement.Driver).Query(ctx, statement.SQL, args...)
	rows.Close()
	return driver.RowsAffected(rows.CommandTag().RowsAffected()), rows.Err()
}

func (s *session) Warnings(context.Context) ([]string, int, error) { return nil, 0, nil }

func (s *session) Syntax() sqltext.Dialect { return syntax }

func (s *session) Commit(ctx context.Context) error {
	_, err := s.Conn.ExecContext(ctx, "COMMIT")
	s.committed = err == nil
	return err
}

func (s *session) End(ctx context.Context, statement guard.Statement) engine.SessionEnd {
	tidy := "ROLLBACK;"
	if s.committed {
		tidy = ";"
	}
	if !s.hadLocks { // a stored function may have taken one, and a rollback keeps it
		tidy += "SELECT pg_advisory_unlock_all()"
	}
	keep := !s.committed || !statement.MayLeaveState() && !s.callsStoredFunction(ctx, statement)
	_, err := s.ExecContext(ctx, tidy)
	return engine.SessionEnd{Reusable: keep && err == nil}
}

// callsStoredFunction reports whether the statement may have run code that
// changes the session's settings, which a commit keeps.
func (s *session) callsStoredFunction(ctx context.Context, statement guard.Statement) bool {
	calls := statement.Calls()
	if calls == nil {
		return false
	}
	names, err := json.Marshal(calls)
	var found bool
	return err != nil || s.QueryRowContext(ctx, `
		SELECT EXISTS (SELECT FROM pg_catalog.pg_proc, json_array_elements_text($1::text::json) name
		WHERE proname IN (name::name, lower(name)::name) AND pronamespace <> 'pg_catalog'::regnamespace)`, string(names)).Scan(&found) != nil || found
}

func (postgresEngine) Superuser(ctx context.Context, db *sql.DB) (is bool, err error) {
	err = db.QueryRowContext(ctx, "SELECT rolsuper FROM pg_catalog.pg_roles WHERE rolname = current_user").Scan(&is)
	return is, err
}
