package agent

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"time"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/rowjson/rowjson/drivers/trino/internal/rows"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// session reads in a read-only transaction, and writes in autocommit: most
// connectors refuse to write in any other way, and only sending the write can
// tell which.
type session struct {
	conn      *sql.Conn
	write     bool
	limit     time.Duration   // the query_max_run_time to ask for, or 0
	warnings  *trino.Warnings // of the caller's statement
	err       error           // from starting the last statement
	executed  bool            // a statement that returns no rows ran to its end
	committed bool
}

func begin(ctx context.Context, o agent.SessionOptions) (agent.Session, error) {
	limit, err := runTimeLimit(ctx, o)
	if err != nil {
		return nil, err
	}
	if !o.Write {
		// The header tells the server that the client supports transactions. BeginTx
		// sends it too, but nothing would bound the time that its Rollback takes.
		_, err := o.SQLConn.ExecContext(rows.Uncanceled(ctx), "START TRANSACTION READ ONLY", sql.Named("X-Trino-Transaction-Id", "NONE"))
		if err != nil {
			return nil, err
		}
	}
	return &session{conn: o.SQLConn, write: o.Write, limit: limit, warnings: new(trino.Warnings)}, nil
}

func (s *session) Syntax() sqltext.Dialect { return syntax }

func (s *session) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return s.conn.QueryContext(rows.WithRunTime(ctx, s.limit), query, args...)
}

func (s *session) Open(ctx context.Context, statement cursor.Statement, p *cursor.Plan) (cursor.Cursor, error) {
	if s.err = checkCredentials(statement.SQL); s.err != nil {
		return nil, s.err
	}
	p.Values = rows.Engine{InSessionZone: true}
	r, err := s.forClient(statement).OpenPrepared(rows.WithRunTime(ctx, s.limit))
	if s.err = rows.BlameCatalog(ctx, statement, err); s.err != nil {
		return nil, s.err
	}
	return r, nil
}

func (s *session) Exec(ctx context.Context, statement cursor.Statement) (driver.Result, error) {
	if s.err = checkCredentials(statement.SQL); s.err != nil {
		return nil, s.err
	}
	result, err := s.forClient(statement).ExecPrepared(rows.WithRunTime(ctx, s.limit))
	s.executed, s.err = err == nil, rows.BlameCatalog(ctx, statement, err)
	return result, s.err
}

// forClient readies the caller's statement, and has the client collect its warnings.
func (s *session) forClient(statement cursor.Statement) cursor.Statement {
	s.warnings = new(trino.Warnings)
	collect := driver.NamedValue{Name: "warnings", Ordinal: len(statement.Args) + 1, Value: s.warnings}
	statement.SQL, statement.Args = withoutTerminator(statement.SQL), append(slices.Clip(statement.Args), collect)
	return statement
}

func (s *session) Warnings(context.Context) (messages []string, count int, _ error) {
	for _, warning := range s.warnings.All() {
		messages = append(messages, warning.Message)
	}
	return messages, len(messages), nil
}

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

func (s *session) End(ctx context.Context, statement sqltext.Tokens) agent.SessionEnd {
	if s.write {
		return agent.SessionEnd{Reusable: true, Caveat: s.caveat(statement)}
	}
	_, err := s.conn.ExecContext(rows.Uncanceled(ctx), "ROLLBACK")
	return agent.SessionEnd{Reusable: err == nil}
}

func (s *session) caveat(statement sqltext.Tokens) string {
	switch {
	case s.committed || statement == nil || !policy.Writes(statement):
		return ""
	case s.executed:
		return "The write itself finished and was committed. Do not run it again."
	case failedBeforeRunning(statement, s.err):
		return "Nothing was written."
	}
	return "Trino ran it in autocommit, and not every connector undoes a failed write. Check before running it again."
}

// failedBeforeRunning reports whether err came from reading or analysing the statement.
// A procedure can raise any error at any point.
func failedBeforeRunning(s sqltext.Tokens, err error) bool {
	if err == nil || s.At(0).Is("CALL") {
		return false
	}
	return slices.Contains([]envelope.Code{
		envelope.SyntaxError, envelope.DatabaseNotFound, envelope.SchemaNotFound,
		envelope.TableNotFound, envelope.ColumnNotFound, envelope.FunctionNotFound, envelope.PermissionDenied,
	}, dberror.Failure(context.Background(), err).Code)
}
