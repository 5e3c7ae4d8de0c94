package agent

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/rowjson/rowjson/drivers/postgres/internal/rows"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// session is a tool call's transaction. On pgx's own connection its statements travel
// together, in a [pipeline]. Otherwise each goes through the driver and any middleware.
//
// Whatever it does to the server's connection it undoes before the transaction
// ends, because a pooler then hands that connection to another client.
type session struct {
	agent.SessionOptions
	pgx     *pgx.Conn // nil on another driver
	direct  bool      // the driver is pgx, and no middleware lies above it
	state   *connState
	limit   *messageLimit
	notices notices

	baseline      baseline       // as this call has found or assumed it
	inTransaction bool           // one may be open
	reopened      bool           // the server has refused a step, and the call has begun again without it
	pending       []step         // to be run before the next statement
	statement     sqltext.Tokens // the caller's
	stateLost     bool           // a commit has discarded the application's own state
}

func begin(ctx context.Context, o agent.SessionOptions) (agent.Session, error) {
	if err := checkRole(o.Role, o.Settings); err != nil {
		return nil, err
	}
	s := &session{SessionOptions: o, pgx: rows.PgxConn(o.Conn.Driver), direct: rows.PgxConn(o.Conn.Top) != nil, state: cursor.State[connState](o.Conn.Driver)}
	if s.pgx != nil {
		rows.StateOf(s.pgx).InSession = true
	}
	s.limit = limitMessages(s.pgx, o.MaxRowBytes)
	s.notices.hook(o.Conn.Driver)
	switch {
	case s.canAssumeBaseline():
		return s, nil
	case s.direct:
		return s, s.locked(func() error { return s.attempt(ctx, func() error { return s.open(ctx) }) })
	}
	return s, s.runPending(ctx)
}

// locked lets fn use the driver's connection.
func (s *session) locked(fn func() error) error {
	return s.SQLConn.Raw(func(any) error { return fn() })
}

// takePending opens the transaction if need be, and returns the steps that are due.
func (s *session) takePending(ctx context.Context) ([]step, error) {
	if !s.inTransaction {
		if err := s.open(ctx); err != nil {
			return nil, s.markNotBegun(ctx, err)
		}
	}
	steps := s.pending
	s.pending = nil
	return steps, nil
}

func (s *session) runPending(ctx context.Context) error {
	return s.locked(func() error {
		return s.attempt(ctx, func() error {
			steps, err := s.takePending(ctx)
			if err != nil {
				return err
			}
			return s.run(ctx, steps...)
		})
	})
}

// rollBackAndUnlock also releases the locks that the call has taken. A pooler keeps the
// connection until it has answered the whole message.
func (s *session) rollBackAndUnlock(ctx context.Context) error {
	steps := []step{rollBack}
	if s.baseline.locks == noLocks {
		steps = append(steps, beginRead, releaseLocks, rollBack)
	}
	err := s.run(ctx, steps...)
	s.inTransaction, s.pending = err != nil, nil
	return err
}

// unnamed has pgx use an unnamed statement, in one round trip. No cached plan then
// stays behind, to fail after an ALTER TABLE or to meet a pooler's next client.
func (s *session) unnamed(args []any) []any {
	if s.pgx == nil {
		return args
	}
	return append([]any{pgx.QueryExecModeExec}, args...)
}

func (s *session) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	s.notices.listening = false
	if err := s.runPending(ctx); err != nil {
		return nil, err
	}
	s.limit.forCatalog()
	return s.SQLConn.QueryContext(ctx, query, s.unnamed(args)...)
}

// admit takes the caller's statement, and returns the steps that must pass before it runs.
func (s *session) admit(query string, mayAssume bool) ([]step, error) {
	s.statement = rows.Syntax.Lex(query)
	s.notices.reset()
	s.limit.forStatement()
	if s.lacks(conformingStrings) && s.reported("standard_conforming_strings") != "on" {
		if err := refuseBackslash(query); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(refuseSecretFunction(s.statement), refuseAliasAsKeyword(s.statement)); err != nil {
		return nil, err
	}
	named := namedTables(s.statement)
	return slices.Concat(s.checkCredentials(named, mayAssume), checkHiddenIn(s.Hidden, named), checkKeywords(s.statement, named)), nil
}

// checkForDriver runs the checks on the caller's statement, and readies it for a connection that takes no pipeline.
func (s *session) checkForDriver(ctx context.Context, statement cursor.Statement) (cursor.Statement, error) {
	checks, err := s.admit(statement.SQL, false)
	if err == nil {
		err = s.run(ctx, checks...)
	}
	if s.pgx != nil {
		// In this mode pgx parses the statement by itself, so that the server refuses a second one.
		statement.Args = slices.Insert(slices.Clip(statement.Args), 0, driver.NamedValue{Value: pgx.QueryExecModeDescribeExec})
	}
	s.notices.listening = true
	return statement, err
}

// values are the tools' value rules.
var values = rows.Engine{Offsets: true}

func (s *session) Open(ctx context.Context, statement cursor.Statement, p *cursor.Plan) (cursor.Cursor, error) {
	p.Values = values
	open := s.openThroughDriver
	if s.direct {
		open = s.openPipeline
	}
	c, err := open(ctx, statement)
	return s.limit.wrap(ctx, c, err)
}

func (s *session) openThroughDriver(ctx context.Context, statement cursor.Statement) (cursor.Cursor, error) {
	if _, err := values.ResolveTypes(ctx, statement); err != nil {
		return nil, err
	}
	statement, err := s.checkForDriver(ctx, statement)
	if err != nil {
		return nil, err
	}
	if s.pgx != nil { // ask for text, since only that has an instant's offset
		statement.Args = slices.Insert(statement.Args, 0, driver.NamedValue{Value: pgx.QueryResultFormatsByOID{}})
	}
	return statement.Open(ctx)
}

func (s *session) Exec(ctx context.Context, statement cursor.Statement) (driver.Result, error) {
	if s.direct {
		c, err := s.openPipeline(ctx, statement)
		if err == nil {
			err = c.Close()
		}
		if err != nil {
			return nil, err
		}
		return driver.RowsAffected(cursor.OutcomeOf(c).RowsAffected), nil
	}
	// pgx sends a statement without arguments in the protocol that takes several, so
	// the server is first asked to parse it as one.
	if s.pgx != nil && len(statement.Args) == 0 {
		if _, err := s.pgx.Prepare(ctx, "", statement.SQL); err != nil {
			return nil, err
		}
	}
	statement, err := s.checkForDriver(ctx, statement)
	if err != nil {
		return nil, err
	}
	return statement.Exec(ctx)
}

// runDeferred fires a write's deferred triggers while the call still has its role.
// Their warnings and failures are the caller's.
const runDeferred = "SET CONSTRAINTS ALL IMMEDIATE"

func (s *session) Warnings(ctx context.Context) (_ []string, _ int, err error) {
	if s.Write && !s.direct {
		err = s.locked(func() error { return s.exec(ctx, runDeferred) })
	}
	s.notices.listening = false
	return s.notices.first, s.notices.count, err
}

func (s *session) Syntax() sqltext.Dialect { return rows.Syntax }

// discardState is as much of DISCARD ALL as can run in a transaction.
const discardState = "CLOSE ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; RESET ALL; UNLISTEN *; DISCARD TEMP; "

// Commit tidies up first, in the same message, so that a failure there is a failure to commit.
func (s *session) Commit(ctx context.Context) error {
	mayLeaveState := s.statement.MayLeaveState()
	if !mayLeaveState {
		var err error
		if mayLeaveState, err = s.callsStoredFunction(ctx); err != nil {
			return agent.OwnFailure("look for stored functions", err)
		}
	}
	tidy := ""
	if mayLeaveState {
		tidy += discardState
	}
	if s.baseline.locks == noLocks {
		tidy += releaseLocks.sql + "; "
	}
	err := s.locked(func() error { return s.exec(ctx, tidy+"COMMIT") })
	s.inTransaction, s.stateLost = err != nil, mayLeaveState && err == nil
	return err
}

var storedFunctionQuery = qualifyLater(`
	SELECT EXISTS (SELECT FROM pg_proc, json_array_elements_text($1::text::json) called
	WHERE (proname = ANY (ARRAY[called::name, lower(called)::name])) AND (pronamespace <> 'pg_catalog'::regnamespace::oid))`)

// callsStoredFunction reports whether the statement may have run code that
// changes the session's settings, which a commit keeps.
func (s *session) callsStoredFunction(ctx context.Context) (found bool, err error) {
	calls := s.statement.Calls()
	if calls == nil {
		return false, nil
	}
	names, err := json.Marshal(calls)
	if err == nil {
		err = s.SQLConn.QueryRowContext(ctx, storedFunctionQuery(), s.unnamed([]any{string(names)})...).Scan(&found)
	}
	return found, err
}

func (s *session) End(ctx context.Context, _ sqltext.Tokens) agent.SessionEnd {
	s.notices.listening = false
	var err error
	if s.inTransaction {
		err = s.locked(func() error { return s.rollBackAndUnlock(ctx) })
	}
	s.notices.unhook()
	if s.pgx != nil {
		rows.StateOf(s.pgx).InSession = false
	}
	mayHoldLocks := s.statement != nil && s.state.baseline.locks == locksUnknown
	closed := s.pgx != nil && s.pgx.IsClosed()
	return agent.SessionEnd{Reusable: err == nil && !s.stateLost && !mayHoldLocks && !closed, Failure: s.limit.lift(ctx)}
}
