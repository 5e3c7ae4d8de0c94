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
	db         *sql.DB
	conn       *sql.Conn
	thread     thread
	statements []*sql.Stmt
	write      bool
	committed  bool
}

func begin(ctx context.Context, db *sql.DB, conn *sql.Conn, write bool) (engine.Session, error) {
	s := &session{db: db, conn: conn, write: write}
	err := engine.WithDriver(conn, func(c driver.Conn) (err error) {
		s.thread, err = identify(ctx, c)
		return err
	})
	if err == nil {
		start := "START TRANSACTION READ ONLY"
		if write {
			start = "START TRANSACTION"
		}
		_, err = conn.ExecContext(ctx, start)
	}
	if err != nil {
		engine.Release(ctx, conn, false)
		return nil, err
	}
	return s, nil
}

func (s *session) Syntax() sqltext.Dialect {
	d, modes := syntax, strings.Split(s.thread.mode, ",")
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

func (s *session) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	switch stmt, err := s.prepare(ctx, query); {
	case err != nil:
		return nil, err
	case stmt != nil:
		return stmt.ExecContext(ctx, args...)
	}
	return s.conn.ExecContext(ctx, query, args...)
}

func (s *session) Commit(ctx context.Context) error {
	_, err := s.conn.ExecContext(ctx, "COMMIT")
	s.committed = err == nil
	return err
}

func (s *session) End(ctx context.Context, e engine.Ending) (caveat string) {
	for _, stmt := range s.statements {
		_ = stmt.Close()
	}
	_, err := s.conn.ExecContext(ctx, "ROLLBACK")
	if s.write && !s.committed && e.Statement != nil {
		caveat = s.doubt(ctx, e.Statement, err == nil)
	}
	keep := err == nil && (!s.write || !e.Statement.MayLeaveState()) && !s.callsStoredFunction(ctx, e.Statement)
	engine.Release(ctx, s.conn, keep)
	if err != nil && e.Stopped { // the driver has hung up, and the server has not noticed
		if other, err := s.db.Conn(ctx); err == nil {
			_ = engine.WithDriver(other, func(c driver.Conn) error { return s.thread.kill(ctx, c) })
			_ = other.Close()
		}
	}
	return caveat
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
	err := s.conn.QueryRowContext(ctx,
		"SELECT count(*) FROM information_schema.routines WHERE routine_type = 'FUNCTION' AND routine_name IN "+in+" LIMIT 1", args...).Scan(&n)
	return err != nil || n > 0
}

// grantee is the current account, as information_schema spells it.
const grantee = `CONCAT('''', LEFT(CURRENT_USER(), CHAR_LENGTH(CURRENT_USER()) - CHAR_LENGTH(SUBSTRING_INDEX(CURRENT_USER(), '@', -1)) - 1),
	'''@''', SUBSTRING_INDEX(CURRENT_USER(), '@', -1), '''')`

func superuser(ctx context.Context, db *sql.DB) (is bool, err error) {
	err = db.QueryRowContext(ctx, `SELECT count(*) > 0 FROM information_schema.user_privileges
		WHERE privilege_type = 'SUPER' AND grantee = `+grantee).Scan(&is)
	return is, err
}
