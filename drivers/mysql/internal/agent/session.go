package agent

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson/drivers/mysql/internal/rows"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// explainedQuery is the code of the note in which MySQL repeats the query of an EXPLAIN.
const explainedQuery = 1003

// session is one tool call.
//
// On the command's own connection to a MySQL or MariaDB server, a read takes three round
// trips: the look at what it names, its prepare, and its run. The whole connection is
// read-only there, so each statement is a read-only transaction by itself. All other
// calls start a transaction and end it.
type session struct {
	conn     *sql.Conn
	link     cursor.Conn
	settings *settings
	write    bool

	inTransaction, committed bool
	answered                 bool // the server has answered something, so the connection was alive
	spoiled                  bool // the connection may hold state that we cannot undo
	statements               []*sql.Stmt
	warnings                 rows.Warnings // of the caller's latest statement
}

func begin(ctx context.Context, o agent.SessionOptions) (agent.Session, error) {
	s := &session{conn: o.SQLConn, link: o.Conn, write: o.Write}
	if err := s.conn.Raw(func(any) error { return s.start(ctx, o) }); err != nil {
		return nil, err
	}
	if err := s.checkHidden(ctx, o.Hidden); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *session) start(ctx context.Context, o agent.SessionOptions) (err error) {
	if s.settings, err = settingsOf(ctx, s.link); err != nil {
		return err
	}
	wanted, readOnly := s.settings.forCall(o.Timeout), s.settings.readOnlyVariable()
	withoutTransaction := !s.write && s.settings.exclusive && s.settings.Direct() && !wanted.isOff("autocommit")
	if withoutTransaction {
		wanted.set(readOnly, "1")
	}
	if err := s.settings.change(ctx, s.link.Top, wanted); err != nil || withoutTransaction && s.settings.current[readOnly] == "1" {
		return err
	}
	s.inTransaction, s.answered = true, true
	if s.write {
		return agent.OwnFailure("start a transaction", rows.Execute(ctx, s.link.Top, "START TRANSACTION"))
	}
	return agent.OwnFailure(readOnlyLayer, rows.Execute(ctx, s.link.Top, "START TRANSACTION READ ONLY"))
}

const readOnlyLayer = "start a read-only transaction, which is the layer of the guard that the server enforces,"

// noteAnswer lets a call start again if its very first statement finds the connection dead.
func (s *session) noteAnswer(ctx context.Context, err error) error {
	first := !s.answered
	s.answered = true
	if first && err != nil && dberror.Failure(ctx, err).Code == envelope.ConnectionFailed {
		s.spoiled = true
		return fmt.Errorf("%w (%w)", err, agent.ErrNotBegun)
	}
	return err
}

func (s *session) Syntax() sqltext.Dialect { return s.settings.syntax() }

// QueryContext prepares the query, so that the server takes it as a single statement even
// under multiStatements.
func (s *session) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	query = s.settings.withoutJoinLimit(query)
	stmt, err := s.conn.PrepareContext(ctx, query)
	switch err = s.noteAnswer(ctx, err); {
	case errors.Is(err, &mysql.MySQLError{Number: rows.Unpreparable}):
		return s.conn.QueryContext(ctx, query, args...)
	case err != nil:
		return nil, err
	}
	s.statements = append(s.statements, stmt)
	return stmt.QueryContext(ctx, args...)
}

func (s *session) Open(ctx context.Context, statement cursor.Statement, _ *cursor.Plan) (cursor.Cursor, error) {
	screen, err := s.admit(ctx, &statement)
	if err != nil {
		return nil, err
	}
	result, err := rows.Open(ctx, statement, &s.warnings)
	if err != nil || !screen {
		return result, err
	}
	return screened{result}, nil
}

func (s *session) Exec(ctx context.Context, statement cursor.Statement) (driver.Result, error) {
	if _, err := s.admit(ctx, &statement); err != nil {
		return nil, err
	}
	return rows.Exec(ctx, statement, &s.warnings)
}

// admit makes the checks that need the connection. screen says that the statement reads
// something which we could not look into, so its rows have to be [screened].
func (s *session) admit(ctx context.Context, statement *cursor.Statement) (screen bool, err error) {
	statement.Syntax, s.warnings = s.Syntax(), rows.Warnings{}
	tokens := statement.Syntax.Lex(statement.SQL)
	if err := refuseSecrets(tokens, s.settings.database, s.settings.MariaDB); err != nil {
		return false, err
	}
	s.spoiled = s.spoiled || tokens.RunsCode() || s.write && tokens.MayLeaveState()
	if tokens.RunsCode() && !s.write {
		// A procedure can end our transaction with a COMMIT or with DDL, and then write.
		name := s.settings.readOnlyVariable()
		if err := s.noteAnswer(ctx, s.settings.assign(ctx, s.link.Top, variables{name: "1"}, name)); err != nil {
			return false, agent.OwnFailure("make the session read-only for a procedure", err)
		}
	}
	screen, err = s.lookInto(ctx, tokens)
	return screen || tokens.RunsCode() || tokens.At(0).Is("SHOW"), err
}

// Warnings includes notes, since a rounded decimal gets only a note.
func (s *session) Warnings(context.Context) (messages []string, count int, err error) {
	count = s.warnings.Count
	for _, w := range s.warnings.Listed {
		if w.Code == explainedQuery {
			count--
		} else {
			messages = append(messages, w.Message)
		}
	}
	return messages, count, nil
}

func (s *session) Commit(ctx context.Context) error {
	_, err := s.conn.ExecContext(ctx, s.settings.onlyEnding("COMMIT"))
	s.committed = err == nil
	return agent.OwnFailure("commit", err)
}

func (s *session) End(ctx context.Context, statement sqltext.Tokens) (end agent.SessionEnd) {
	for _, stmt := range s.statements {
		_ = stmt.Close()
	}
	var undone, kept bool
	err := s.conn.Raw(func(any) (err error) {
		kept, err = s.rollBack(ctx)
		if undone = err == nil; !undone || s.spoiled || s.settings.exclusive {
			return err
		}
		return s.settings.change(ctx, s.link.Top, s.settings.usual)
	})
	end.Reusable = err == nil && !s.spoiled
	switch {
	case !s.write || s.committed || statement == nil:
	case !statement.ChangesRows() && !statement.IsQuery():
		end.Caveat = "MySQL and MariaDB cannot roll back DDL or what a procedure commits, so part of it may have taken effect."
	case !undone:
		end.Caveat = "It was not committed, but any change to a table without transactions (such as MyISAM) stays."
	case kept:
		end.Caveat = "Its changes to a table without transactions (such as MyISAM) could not be rolled back."
	}
	return end
}

// rollBack ends the transaction if it is still open. kept says that some changes could not be undone.
func (s *session) rollBack(ctx context.Context) (kept bool, err error) {
	if !s.inTransaction || s.committed {
		return false, nil
	}
	if err := rows.Execute(ctx, s.link.Top, s.settings.onlyEnding("ROLLBACK")); err != nil || !s.write {
		return false, err
	}
	return rows.KeptChanges(ctx, s.link.Driver)
}
