package trino

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// session reads in a read-only transaction, and writes in autocommit: most
// connectors refuse to write in any other way, and only sending the write can
// tell which.
type session struct {
	conn      *sql.Conn
	write     bool
	err       error // from starting the last statement
	executed  bool  // a statement that returns no rows ran to its end
	committed bool
}

func (trinoEngine) Begin(ctx context.Context, o engine.SessionOptions) (engine.Session, error) {
	conn, write := o.SQLConn, o.Write
	if !write {
		// The header is how a client says that it knows of transactions. BeginTx
		// sends it too, but then nothing bounds the time that its Rollback takes.
		if _, err := conn.ExecContext(ctx, "START TRANSACTION READ ONLY", sql.Named("X-Trino-Transaction-Id", "NONE")); err != nil {
			return nil, err
		}
	}
	return &session{conn: conn, write: write}, nil
}

func (s *session) Syntax() sqltext.Dialect { return syntax }

func (s *session) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return s.conn.QueryContext(ctx, query, args...)
}

func (s *session) Open(ctx context.Context, statement cursor.Statement, _ *cursor.Plan) (cursor.Cursor, error) {
	statement.SQL = withoutTerminator(statement.SQL)
	var r *cursor.Reader
	if r, s.err = statement.OpenPrepared(ctx); s.err != nil {
		return nil, s.err
	}
	return r, nil
}

func (s *session) Exec(ctx context.Context, statement cursor.Statement) (result driver.Result, _ error) {
	statement.SQL = withoutTerminator(statement.SQL)
	result, s.err = statement.ExecPrepared(ctx)
	s.executed = s.err == nil
	return result, s.err
}

func (s *session) Warnings(context.Context) ([]string, int, error) { return nil, 0, nil }

// withoutTerminator cuts off the semicolons after a statement, which Trino
// refuses. What is left keeps its positions.
func withoutTerminator(query string) string {
	end := len(query)
	for t := range syntax.Tokens(query) {
		if t.Is(";") {
			end = min(end, t.Start)
		} else {
			end = len(query)
		}
	}
	return query[:end]
}

func (s *session) Commit(context.Context) error {
	s.committed = true
	return nil
}

func (s *session) End(ctx context.Context, statement guard.Statement) engine.SessionEnd {
	if s.write {
		return engine.SessionEnd{Reusable: true, Caveat: s.caveat(statement)}
	}
	_, err := s.conn.ExecContext(ctx, "ROLLBACK")
	return engine.SessionEnd{Reusable: err == nil}
}

func (s *session) caveat(statement guard.Statement) string {
	switch {
	case s.committed || statement == nil || !policy.Writes(statement):
		return ""
	case s.executed:
		return "The write itself finished and was committed. Do not run it again."
	case refusedUnrun(statement, s.err):
		return "Nothing was written."
	}
	return "Trino ran it in autocommit, and not every connector undoes a failed write. Check before running it again."
}

// refusedUnrun reports whether err came from reading or analysing the statement.
// A procedure can raise any error at any point.
func refusedUnrun(s guard.Statement, err error) bool {
	if err == nil || s.At(0).Is("CALL") {
		return false
	}
	d, _ := diagnose(err)
	return slices.Contains([]envelope.Code{
		envelope.SyntaxError, envelope.DatabaseNotFound, envelope.SchemaNotFound,
		envelope.TableNotFound, envelope.ColumnNotFound, envelope.FunctionNotFound, envelope.PermissionDenied,
	}, d.Code)
}
