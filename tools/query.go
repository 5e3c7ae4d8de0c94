package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rowjson/rowjson/internal/agent/guard"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/sqltext"
)

const (
	notCommitted  = "It was not committed."
	commitInDoubt = "The commit was not confirmed, so it is unknown whether the write took effect. Check before running it again."
)

func (c *call) runQuery(ctx context.Context) error {
	if c.args.file != "" {
		return c.exportQuery(ctx)
	}
	return c.runSQL(ctx, false)
}

func (c *call) executeSQL(ctx context.Context) error { return c.runSQL(ctx, c.source.AllowWrites) }

// lexedSQL is a caller's SQL, as the connection that runs it reads it. The connection's
// settings decide, for example, what a backslash means.
type lexedSQL struct {
	tokens sqltext.Tokens
	syntax sqltext.Dialect
}

// tokens reads the call's SQL by the engine's usual rules, for when there is no connection to ask.
func (c *call) tokens() sqltext.Tokens {
	return c.source.engine.Syntax().Lex(c.args.sql)
}

// runSQL runs the caller's statement once: it is never retried.
func (c *call) runSQL(ctx context.Context, write bool) error {
	var sent lexedSQL
	inDoubt := false
	if c.doc.Preview == nil {
		c.doc.Preview = &document.Preview{MaxRows: 1} // for advice
	}
	caveat, err := c.source.transact(ctx, write, func(tx *transaction) (err error) {
		if tx.sent, err = c.judge(tx, write); err != nil {
			return err
		}
		sent = lexedSQL{tx.sent, tx.Syntax()}
		if err := c.send(ctx, tx); err != nil || !write {
			return err
		}
		inDoubt, err = c.commit(ctx, tx)
		return err
	})
	if err == nil {
		c.advise(ctx, sent)
		return c.checkSize()
	}
	if sent.tokens == nil {
		return err
	}
	failure := dberror.Failure(ctx, err) // before a hint spends the rest of the time
	switch {
	case inDoubt:
		caveat = commitInDoubt
	case caveat == "" && write && c.source.agent.Policy.Writes(sent.tokens):
		caveat = "It was rolled back."
		if errors.As(err, new(unconfirmedError)) {
			caveat = notCommitted
		}
	}
	c.postscript = dberror.Sentences(c.hint(ctx, failure, sent), caveat)
	return failure
}

// commit first makes every check that could still fail the call. inDoubt says that the
// commit was sent, and that the server's answer did not arrive.
func (c *call) commit(ctx context.Context, tx *transaction) (inDoubt bool, err error) {
	c.committing.Store(true) // before the last look at the deadline
	if err := cmp.Or(c.checkSize(), ctx.Err()); err != nil {
		return false, err
	}
	err = tx.watched(ctx, func(ctx context.Context) error {
		err := tx.Commit(ctx)
		inDoubt = err != nil && !cursor.FromDatabase(err)
		return err
	})
	return inDoubt, err
}

// judge returns the statement if it may run.
func (c *call) judge(tx *transaction, write bool) (sqltext.Tokens, error) {
	s, err := guard.Parse(tx.Syntax(), c.args.sql)
	if err != nil {
		return nil, err
	}
	policy := c.source.agent.Policy
	fromModel := c.def.source == "" // a named query is the operator's own
	if !fromModel && !write {
		policy = policy.AllowingCalls()
	}
	switch {
	case write:
		err = policy.CheckWrite(s)
	case c.source.AllowWrites:
		err = policy.CheckRead(s, "Use "+executeTool+" to write.")
	default:
		err = policy.CheckRead(s, fmt.Sprintf("Datasource %q does not allow writes.", c.source.Name))
	}
	if err == nil && fromModel {
		err = c.source.checkCallerSQL(s)
	}
	if err == nil && fromModel && c.box.RequireLimit {
		err = guard.CheckLimit(s)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// send runs the statement, and adds its result and its warnings to the document.
func (c *call) send(ctx context.Context, tx *transaction) error {
	if tx.sent.ReturnsRows() {
		if err := tx.copyRows(ctx, &c.doc, c.args.sql, c.args.values...); err != nil {
			return err
		}
	} else {
		result, err := tx.exec(ctx, c.args.sql, c.args.values...)
		if err != nil {
			return err
		}
		c.doc.Statement(engine.Outcome(c.source.engine, c.args.sql, result))
	}
	w, err := tx.warnings(ctx)
	if err == nil && w.count > 0 && !c.addNote(w.String()) { // a write must not fail for the length of its warnings
		c.doc.Note = dberror.Sentences(c.doc.Note, document.Count(w.count, "warning")+" did not fit.")
	}
	return err
}
