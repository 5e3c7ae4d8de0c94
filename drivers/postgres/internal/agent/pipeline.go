package agent

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowjson/rowjson/drivers/postgres/internal/rows"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/cursor"
)

// A read takes one round trip: the opening, the role, the checks, the caller's statement
// and ROLLBACK go together. Each is parsed by itself, so the server refuses a text that
// holds two statements, and after a failure it skips the rest.
//
// That needs the connection's [baseline] before the server has been asked for it. So
// the session assumes the one that the last call found, and has the server check it.

func (s *session) canAssumeBaseline() bool {
	return s.direct && !s.Write && s.state.baseline.locks == noLocks
}

// openPipeline sends the caller's statement, and reads up to its first row. With an
// error it may return a cursor that knows the columns.
func (s *session) openPipeline(ctx context.Context, statement cursor.Statement) (c cursor.Cursor, err error) {
	// The arguments go as text, for the server to read as the types that it expects.
	var bound pgx.ExtendedQueryBuilder
	if err := bound.Build(s.pgx.TypeMap(), nil, rows.Arguments(statement)); err != nil {
		return nil, err
	}
	err = s.attempt(ctx, func() error {
		assumes := !s.inTransaction && s.canAssumeBaseline()
		checks, err := s.admit(statement.SQL, assumes)
		if err != nil {
			return err
		}
		var before []step
		if assumes {
			s.baseline = s.state.baseline
			before = append(append(s.opening(), checkBaseline(s.baseline)), s.callSettings()...)
		} else if before, err = s.takePending(ctx); err != nil {
			return err
		}
		c, err = s.send(ctx, append(before, checks...), statement, &bound)
		return err
	})
	return c, err
}

func (s *session) send(ctx context.Context, before []step, statement cursor.Statement, bound *pgx.ExtendedQueryBuilder) (cursor.Cursor, error) {
	p := &pipeline{session: s}
	ctx, p.endTrace = rows.StateOf(s.pgx).Trace(ctx, s.pgx, statement.SQL, rows.Arguments(statement))
	p.Pipeline = s.pgx.PgConn().StartPipeline(ctx)
	begins := !s.inTransaction
	s.inTransaction = true
	for _, step := range before {
		p.queue(step.sql)
	}
	if begins {
		// The server then answers the steps before it starts the statement. Without that answer
		// we could not tell a connection that was dead already from one that the statement ends.
		p.SendFlushRequest()
	}
	p.SendQueryParams(statement.SQL, bound.ParamValues, nil, bound.ParamFormats, nil)
	p.queueEnding()
	_ = p.Sync() // the first result has its error too
	for i, step := range before {
		if err := p.skipResult(); err != nil {
			p.finish(err)
			if begins { // The call has taken no lock, and any that there is may be the application's.
				s.baseline = baseline{}
			}
			if begins && i == 0 {
				err = s.markNotBegun(ctx, err)
			}
			return nil, stepFailure(err, step)
		}
	}
	s.notices.listening = true
	var err error
	if p.result, err = p.nextResult(); err != nil {
		p.finish(err)
		return nil, err
	}
	p.fields = slices.Clone(p.result.FieldDescriptions()) // pgx reuses them for the results that follow
	return rows.NewCursor(ctx, s.pgx, p)
}

// markNotBegun takes the failure of the statement that opens the transaction. If the
// connection was lost, the result matches [agent.ErrNotBegun], so that a read is tried on another.
func (s *session) markNotBegun(ctx context.Context, err error) error {
	if s.direct && s.pgx.IsClosed() && ctx.Err() == nil {
		return notBegunError{err}
	}
	return err
}

type notBegunError struct{ error }

func (e notBegunError) Unwrap() []error { return []error{e.error, agent.ErrNotBegun} }

// pipeline is the rows of the caller's statement. After the last, it reads the results
// of the statements that follow.
type pipeline struct {
	*pgconn.Pipeline
	session  *session
	endTrace func(pgconn.CommandTag, error)

	result *pgconn.ResultReader // nil once the connection is idle or closed
	fields []pgconn.FieldDescription
	tag    pgconn.CommandTag
	err    error
}

func (p *pipeline) queue(sql string) { p.SendQueryParams(sql, nil, nil, nil, nil) }

// queueEnding ends a read's transaction. A write's stays open until its result has been judged.
func (p *pipeline) queueEnding() {
	if p.session.Write {
		p.queue(runDeferred)
		return
	}
	if p.session.baseline.locks == noLocks {
		p.queue(releaseLocks.sql)
	}
	p.queue(rollBack.sql)
}

func (p *pipeline) nextResult() (*pgconn.ResultReader, error) {
	result, err := p.GetResults()
	if reader, ok := result.(*pgconn.ResultReader); ok {
		return reader, nil
	}
	return nil, cmp.Or(err, pgconn.ErrConnClosed)
}

func (p *pipeline) skipResult() error {
	result, err := p.nextResult()
	if err == nil {
		_, err = result.Close()
	}
	return err
}

func (p *pipeline) Next() bool {
	if p.result == nil {
		return false
	}
	if p.result.NextRow() {
		return true
	}
	p.Close()
	return false
}

func (p *pipeline) Close() {
	if p.result == nil {
		return
	}
	var err error
	if p.tag, err = p.result.Close(); err == nil && p.session.Write {
		err = p.skipResult()
	}
	p.finish(err)
}

// finish reads to the end of the pipeline. A failure after the caller's statement is
// none of the call's: the session's end then rolls back, or closes the connection.
func (p *pipeline) finish(err error) {
	s := p.session
	s.notices.listening, p.result, p.err = false, nil, err
	closeErr := p.Pipeline.Close()
	s.inTransaction = s.Write || err != nil || closeErr != nil
	p.endTrace(p.tag, err)
}

func (p *pipeline) FieldDescriptions() []pgconn.FieldDescription { return p.fields }
func (p *pipeline) RawValues() [][]byte                          { return p.result.Values() }
func (p *pipeline) CommandTag() pgconn.CommandTag                { return p.tag }
func (p *pipeline) Err() error                                   { return p.err }
