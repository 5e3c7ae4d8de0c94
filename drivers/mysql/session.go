package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson/internal/catalog"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Server error numbers.
const (
	notRolledBack = 1196
	unpreparable  = 1295
)

type session struct {
	conn       *sql.Conn
	mode       string // sql_mode
	statements []*sql.Stmt
	write      bool
	committed  bool
}

func (mysqlEngine) Begin(ctx context.Context, o engine.SessionOptions) (engine.Session, error) {
	s := &session{conn: o.SQLConn, write: o.Write}
	if err := catalog.Scan(ctx, s.conn, "SELECT @@sql_mode LIMIT 1", nil, func() {}, &s.mode); err != nil {
		return nil, err
	}
	start := "START TRANSACTION READ ONLY"
	if o.Write {
		start = "START TRANSACTION"
	}
	if _, err := s.conn.ExecContext(ctx, start); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *session) Syntax() sqltext.Dialect {
	d, modes := syntax, strings.Split(s.mode, ",")
	d.BackslashEscapes = !slices.Contains(modes, "NO_BACKSLASH_ESCAPES")
	d.DoubleQuotedStrings = !slices.Contains(modes, "ANSI_QUOTES")
	d.Brackets = slices.Contains(modes, "MSSQL")
	return d
}

// prepare returns nil for the few statements that cannot be prepared. A prepared
// one is a single statement even under multiStatements, and keeps every digit
// of a FLOAT.
func (s *session) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	stmt, err := s.conn.PrepareContext(ctx, query)
	if errors.Is(err, &mysql.MySQLError{Number: unpreparable}) {
		return nil, nil
	}
	if err == nil {
		s.statements = append(s.statements, stmt)
	}
	return stmt, err
}

func (s *session) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	switch stmt, err := s.prepare(ctx, query); {
	case err != nil:
		return nil, err
	case stmt != nil:
		return stmt.QueryContext(ctx, args...)
	}
	return s.conn.QueryContext(ctx, query, args...)
}

func (s *session) Open(ctx context.Context, statement cursor.Statement, p *cursor.Plan) (cursor.Cursor, error) {
	r, err := statement.OpenPrepared(ctx)
	switch {
	case errors.Is(err, &mysql.MySQLError{Number: unpreparable}):
		return mysqlEngine{}.Open(ctx, statement, p)
	case err != nil:
		return nil, err
	}
	return newReader(*r), nil
}

func (s *session) Exec(ctx context.Context, statement cursor.Statement) (driver.Result, error) {
	result, err := statement.ExecPrepared(ctx)
	if errors.Is(err, &mysql.MySQLError{Number: unpreparable}) {
		return statement.Exec(ctx)
	}
	return result, err
}

func (s *session) Warnings(context.Context) ([]string, int, error) { return nil, 0, nil }

func (s *session) Commit(ctx context.Context) error {
	_, err := s.conn.ExecContext(ctx, "COMMIT")
	s.committed = err == nil
	return err
}

func (s *session) End(ctx context.Context, statement guard.Statement) (end engine.SessionEnd) {
	for _, stmt := range s.statements {
		_ = stmt.Close()
	}
	_, err := s.conn.ExecContext(ctx, "ROLLBACK")
	if s.write && !s.committed && statement != nil {
		end.Caveat = s.doubt(ctx, statement, err == nil)
	}
	end.Reusable = err == nil && (!s.write || !statement.MayLeaveState()) && !s.callsStoredFunction(ctx, statement)
	return end
}

// doubt says why a failed write may not have been undone, or returns "".
func (s *session) doubt(ctx context.Context, statement guard.Statement, rolledBack bool) string {
	if !statement.ChangesRows() && !statement.IsQuery() {
		return "MySQL and MariaDB cannot roll back DDL or what a procedure commits, so part of it may have taken effect."
	}
	var level, message string
	var code int
	incomplete := false
	if !rolledBack || catalog.Scan(ctx, s.conn, "SHOW WARNINGS", nil,
		func() { incomplete = incomplete || code == notRolledBack }, &level, &code, &message) != nil {
		return "It was not committed, but any change to a table without transactions (such as MyISAM) stays."
	}
	if incomplete {
		return "Its changes to a table without transactions (such as MyISAM) could not be rolled back."
	}
	return ""
}

// callsStoredFunction reports whether the statement may have run code that can
// leave a lock or a variable on the connection, where no query can list them.
func (s *session) callsStoredFunction(ctx context.Context, statement guard.Statement) bool {
	names := statement.Calls()
	if names == nil {
		return false
	}
	in, args := inList(names)
	var n int
	err := catalog.Scan(ctx, s.conn,
		"SELECT count(*) FROM information_schema.routines WHERE routine_type = 'FUNCTION' AND routine_name IN "+in+" LIMIT 1", args, func() {}, &n)
	return err != nil || n > 0
}

// grantee is the current account, as information_schema spells it.
const grantee = `CONCAT('''', LEFT(CURRENT_USER(), CHAR_LENGTH(CURRENT_USER()) - CHAR_LENGTH(SUBSTRING_INDEX(CURRENT_USER(), '@', -1)) - 1),
	'''@''', SUBSTRING_INDEX(CURRENT_USER(), '@', -1), '''')`

func (mysqlEngine) Superuser(ctx context.Context, db *sql.DB) (is bool, err error) {
	err = db.QueryRowContext(ctx, `SELECT count(*) > 0 FROM information_schema.user_privileges
		WHERE privilege_type = 'SUPER' AND grantee = `+grantee).Scan(&is)
	return is, err
}
