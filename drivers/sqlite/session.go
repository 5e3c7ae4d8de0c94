package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// session enforces read-only with PRAGMA query_only, since SQLite has no
// read-only transactions. An authorizer would replace the application's own.
type session struct {
	*sql.Conn
	madeReadOnly bool
}

func (sqliteEngine) Begin(ctx context.Context, o engine.SessionOptions) (engine.Session, error) {
	s := &session{Conn: o.SQLConn}
	var queryOnly bool
	err := s.QueryRowContext(ctx, "PRAGMA query_only").Scan(&queryOnly)
	if err == nil && !o.Write && !queryOnly {
		s.madeReadOnly = true
		_, err = s.ExecContext(ctx, "PRAGMA query_only = ON")
	}
	if err == nil {
		_, err = s.ExecContext(ctx, "BEGIN")
	}
	return s, err
}

func (s *session) Syntax() sqltext.Dialect { return syntax }

func (s *session) Open(ctx context.Context, statement cursor.Statement, _ *cursor.Plan) (cursor.Cursor, error) {
	return statement.Open(ctx)
}

func (s *session) Exec(ctx context.Context, statement cursor.Statement) (driver.Result, error) {
	return statement.Exec(ctx)
}

func (s *session) Warnings(context.Context) ([]string, int, error) { return nil, 0, nil }

func (s *session) Commit(ctx context.Context) error {
	_, err := s.ExecContext(ctx, "COMMIT")
	return err
}

// End keeps the connection whenever it can: an in-memory database dies with it.
func (s *session) End(ctx context.Context, _ guard.Statement) engine.SessionEnd {
	_, _ = s.ExecContext(ctx, "ROLLBACK") // fails if a commit or an interrupt has ended the transaction
	var err error
	if s.madeReadOnly {
		_, err = s.ExecContext(ctx, "PRAGMA query_only = OFF")
	}
	return engine.SessionEnd{Reusable: err == nil}
}
