package agent

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
	"github.com/rowjson/rowjson/drivers/sqlite/internal/rows"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// session enforces read-only with PRAGMA query_only, since SQLite has no
// read-only transactions.
type session struct {
	*sql.Conn
	madeReadOnly bool
	handle       capi.Conn     // zero on other drivers than modernc
	hidden       *hiddenSchema // nil if nothing is hidden
	maxRowBytes  int

	// These are read before a write.
	lastTemporary  int64 // the rowid of the application's last temporary object
	earlierChanges int64

	// These are for the caller's statement.
	judge     *statementJudge
	refusal   error // of a function that a view calls
	limits    limits
	undo      []func()
	verb      sqltext.Token
	unlimited bool // modernc's limits could not be reached
	// convertedCell is set if the driver has made a time or a boolean of a cell,
	// and its stored value could not be reached.
	convertedCell bool
}

func begin(ctx context.Context, o agent.SessionOptions) (agent.Session, error) {
	s := &session{Conn: o.SQLConn, maxRowBytes: o.MaxRowBytes}
	return s, s.begin(ctx, o)
}

func (s *session) begin(ctx context.Context, o agent.SessionOptions) (err error) {
	var reached bool
	s.handle, reached = capi.ConnOf(o.Conn.Driver)
	if o.Hidden != nil {
		if !reached {
			return dberror.New(envelope.PermissionDenied, errCannotHide.Error(), nil)
		}
		// Within the transaction this read would keep a write from waiting for its lock.
		if s.hidden, err = readHiddenSchema(ctx, s, o.Hidden); err != nil {
			return err
		}
	}
	var queryOnly bool
	err = s.QueryRowContext(ctx, "PRAGMA query_only").Scan(&queryOnly)
	if err == nil && !o.Write && !queryOnly {
		s.madeReadOnly = true
		_, err = s.ExecContext(ctx, "PRAGMA query_only = ON")
	}
	if err == nil {
		_, err = s.ExecContext(ctx, "BEGIN")
	}
	if err == nil && o.Write {
		err = s.QueryRowContext(ctx, "SELECT coalesce(max(rowid), 0), total_changes() FROM temp.sqlite_master").Scan(&s.lastTemporary, &s.earlierChanges)
	}
	return err
}

func (s *session) Syntax() sqltext.Dialect { return syntax }

func (s *session) Open(ctx context.Context, statement cursor.Statement, _ *cursor.Plan) (cursor.Cursor, error) {
	if err := s.admit(ctx, &statement); err != nil {
		return nil, err
	}
	s.restrict(statement.Driver)
	own, err := statement.Query(ctx)
	r := &cursor.Reader{Rows: own}
	if errors.Is(err, driver.ErrSkip) {
		r, err = statement.OpenPrepared(ctx)
	}
	if err != nil {
		defer s.release()
		return nil, s.explain(statement, err)
	}
	return sessionCursor{rows.StoredCursor(statement.Driver, r, &s.convertedCell), s, statement}, nil
}

func (s *session) Exec(ctx context.Context, statement cursor.Statement) (driver.Result, error) {
	if err := s.admit(ctx, &statement); err != nil {
		return nil, err
	}
	s.restrict(statement.Driver)
	defer s.release()
	result, err := rows.Run(ctx, statement)
	if errors.Is(err, driver.ErrSkip) {
		if statement.Stmt, err = drivercall.Prepare(ctx, statement.Top, statement.SQL); err == nil {
			defer statement.Stmt.Close()
			result, err = rows.Run(ctx, statement)
		}
	}
	return result, s.explain(statement, err)
}

// admit checks the caller's statement, and gives its arguments the form that the driver needs.
func (s *session) admit(ctx context.Context, statement *cursor.Statement) (err error) {
	if statement.Args, err = argumentsFor(statement.SQL, statement.Args); err != nil {
		return err
	}
	// A long statement's tokens take many times its size, so they are gathered only if needed.
	if s.verb = syntax.Verb(statement.SQL); s.verb.Is("WITH", ";") || mentionsHistory(statement.SQL) {
		for tokens := range syntax.Statements(statement.SQL) {
			s.verb = tokens.Verb()
			if err := checkEarlierCalls(tokens); err != nil {
				return err
			}
		}
	}
	if s.hidden != nil {
		s.judge = newStatementJudge(s.hidden, statement.SQL)
		if err := s.judge.err(); err != nil {
			return err
		}
	}
	// The check's own queries are not restricted, so its failure might tell of something
	// hidden. If the statement uses such a thing, that refusal takes the failure's place.
	if err = rows.Check(ctx, *statement); err != nil && s.judge != nil {
		return cmp.Or(s.judge.compile(s.handle, statement.SQL), err)
	}
	return err
}

// restrict sets the limits and the authorizer for the caller's statement, until release.
// The tools' own queries are not restricted.
func (s *session) restrict(conn driver.Conn) {
	if limit := limiterOf(conn); limit != nil {
		s.lowerLimits(limit)
	} else {
		s.unlimited = capi.IsModernc(conn)
	}
	if s.handle != (capi.Conn{}) {
		s.undo = append(s.undo, s.handle.CutMessages(), hideLastRowid(s.handle), s.handle.Authorize(s.allows))
	}
}

// allows is the authorizer. A write's triggers may call any function.
func (s *session) allows(a capi.Action) bool {
	firesTriggers := sqltext.IsRowVerb(s.verb) || s.verb.Is("DROP", "ALTER")
	return (s.judge == nil || s.judge.allows(a)) && (firesTriggers || s.allowsFunction(a))
}

func (s *session) release() {
	for _, undo := range s.undo {
		undo()
	}
	s.undo = nil
}

// explain rewords an error that the restrictions, or the text of a search, have caused.
func (s *session) explain(statement cursor.Statement, err error) error {
	switch err = rows.ExplainSearch(statement.Conn, statement.SQL, err); {
	case err == nil:
		return nil
	case s.judge != nil && s.judge.err() != nil:
		return s.judge.err()
	case s.refusal != nil:
		return s.refusal
	}
	return s.explainLimit(err)
}

// sessionCursor keeps a session's restrictions for as long as its statement runs:
// SQLite may compile more while it steps.
type sessionCursor struct {
	cursor.Cursor
	session   *session
	statement cursor.Statement
}

func (c sessionCursor) AppendRow(dst []byte, keys document.Keys) ([]byte, error) {
	dst, err := c.Cursor.AppendRow(dst, keys)
	return dst, c.session.explain(c.statement, err)
}

func (c sessionCursor) Close() error {
	defer c.session.release()
	return c.Cursor.Close()
}

func (s *session) Commit(ctx context.Context) error {
	if err := s.dropTemporary(ctx); err != nil {
		return agent.OwnFailure("drop the call's temporary objects", err)
	}
	_, err := s.ExecContext(ctx, "COMMIT")
	return err
}

// End keeps the connection whenever it can: an in-memory database dies with it.
func (s *session) End(ctx context.Context, _ sqltext.Tokens) agent.SessionEnd {
	_ = s.Raw(func(any) error { // after a panic, the restrictions are still there
		s.release()
		return nil
	})
	_, _ = s.ExecContext(ctx, "ROLLBACK") // fails if a commit or an interrupt has ended the transaction
	var err error
	if s.madeReadOnly {
		_, err = s.ExecContext(ctx, "PRAGMA query_only = OFF")
	}
	return agent.SessionEnd{Reusable: err == nil}
}
