package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Split returns the statements of s, or nil unless there are several and e splits them.
func Split(e Engine, s cursor.Statement) (statements []string) {
	sql := s.SQL
	if splitter, ok := e.(Splitter); !ok || !sqltext.MayBeScript(sql) || !splitter.Splits(s) {
		return nil
	}
	for tokens := range e.Syntax().Statements(sql) {
		statements = append(statements, sql[tokens[0].Start:tokens[len(tokens)-1].End])
	}
	if len(statements) < 2 {
		return nil
	}
	return statements
}

// script runs the statements of a [Splitter] one at a time, and stops at the first that fails.
type script struct {
	engine     Engine
	watch      *cursor.Watch
	conn       cursor.Conn
	statements []string
	args       [][]driver.NamedValue
	done       int         // how many have run to their end
	prepared   driver.Stmt // of the current one, if its driver needs that
}

// scriptOf returns nil unless s has to be split.
func scriptOf(e Engine, w *cursor.Watch, s cursor.Statement) (_ *script, err error) {
	statements := Split(e, s)
	if statements == nil {
		return nil, nil
	}
	// The statements are sent without the comments between them, so the engine cannot check those.
	if err := e.Syntax().CheckNothingSkipped(s.SQL); err != nil {
		return nil, dberror.New(envelope.InvalidArgument, err.Error(), nil)
	}
	args := make([][]driver.NamedValue, len(statements))
	if len(s.Args) > 0 {
		if args, err = e.(Splitter).SplitArguments(statements, s.Args); err != nil {
			return nil, err
		}
	}
	return &script{engine: e, watch: w, conn: s.Conn, statements: statements, args: args}, nil
}

// step starts the next statement with start.
func (sc *script) step(start func(context.Context, cursor.Statement) error) error {
	sc.closePrepared()
	if err := sc.watch.Interruption(); err != nil {
		return err
	}
	ctx, s := sc.watch.Context(), cursor.Statement{Conn: sc.conn, SQL: sc.statements[sc.done], Args: sc.args[sc.done]}
	err := start(ctx, s)
	if errors.Is(err, driver.ErrSkip) {
		if s.Stmt, err = drivercall.Prepare(ctx, s.Top, s.SQL); err == nil {
			sc.prepared, err = s.Stmt, start(ctx, s)
		}
	}
	if sc.done > 0 && errors.Is(err, driver.ErrBadConn) { // database/sql would run the whole script again
		return dberror.New(envelope.ConnectionFailed, err.Error(), nil)
	}
	return err
}

func (sc *script) closePrepared() {
	if sc.prepared != nil {
		_ = sc.prepared.Close() // as database/sql ignores it
		sc.prepared = nil
	}
}

// exec returns what each statement has done, up to the one that has failed.
func (sc *script) exec() (outcomes Outcomes, err error) {
	defer sc.end()
	for ; sc.done < len(sc.statements); sc.done++ {
		err := sc.step(func(ctx context.Context, s cursor.Statement) error {
			result, err := sc.engine.Exec(ctx, s)
			if err == nil {
				outcomes = append(outcomes, Outcome(sc.engine, s.SQL, result))
			}
			return err
		})
		if err != nil {
			return outcomes, err
		}
	}
	return outcomes, nil
}

// end tells the watch what stays of a script that has stopped half way. A transaction that
// the script has left open is rolled back, or the connection's next user would be in it.
func (sc *script) end() {
	sc.closePrepared()
	if sc.done == len(sc.statements) {
		return
	}
	note := fmt.Sprintf("The script stopped at statement %d of %d.", sc.done+1, len(sc.statements))
	kept, rollback := openTransaction(sc.engine.Syntax(), sc.statements[:sc.done])
	for _, sql := range rollback {
		// This fails where the database has rolled the transaction back by itself.
		_, _ = cursor.Statement{Conn: sc.conn, SQL: sql}.ExecPrepared(context.WithoutCancel(sc.watch.Context()))
	}
	if rollback != nil {
		note += fmt.Sprintf(" The transaction that statement %d began was rolled back.", kept+1)
	}
	wrote := cursor.MayWrite(sc.engine.Syntax(), strings.Join(sc.statements[:kept], ";"))
	if wrote {
		note += fmt.Sprintf(" What it wrote before statement %d stays, unless a transaction around the script is rolled back.", kept+1)
	}
	current := sc.statements[sc.done]
	if rollback != nil {
		current = ""
	}
	sc.watch.StoppedAt(current, note, wrote)
}

// openTransaction returns the index of the statement whose transaction is still open after
// statements, and the SQL that undoes it. If there is none, it returns their number and nil.
func openTransaction(syntax sqltext.Dialect, statements []string) (begin int, rollback []string) {
	var savepoint string // it began the transaction, as one can on SQLite
	for i, sql := range statements {
		for s := range syntax.Statements(sql) {
			last := s[len(s)-1]
			switch verb := s[0]; {
			case verb.Is("BEGIN", "START"):
				begin, rollback, savepoint = i, []string{"ROLLBACK"}, ""
			case verb.Is("SAVEPOINT") && rollback == nil:
				name := sql[last.Start:last.End]
				begin, rollback, savepoint = i, []string{"ROLLBACK TO " + name, "RELEASE " + name}, last.Text
			case verb.Is("COMMIT", "END", "ABORT"), verb.Is("ROLLBACK") && !s.Has("TO"), verb.Is("RELEASE") && strings.EqualFold(last.Text, savepoint):
				rollback = nil
			}
		}
	}
	if rollback == nil {
		return len(statements), nil
	}
	return begin, rollback
}

// scriptCursor gives the result sets of each of a script's statements in turn.
type scriptCursor struct {
	*script
	cursor.Cursor // of the current statement; nil once that is closed
	opener        Opener
	plan          *cursor.Plan
}

var _ cursor.Counter = (*scriptCursor)(nil)

func (c *scriptCursor) open() error {
	return c.step(func(ctx context.Context, s cursor.Statement) error {
		opened, err := c.opener.Open(ctx, s, c.plan)
		if err == nil {
			c.Cursor = opened
		}
		return err
	})
}

func (c *scriptCursor) NextResultSet() error {
	if err := c.Cursor.NextResultSet(); err != io.EOF { //nolint:errorlint // as database/sql compares it
		return err
	}
	if err := c.closeCurrent(); err != nil {
		return err
	}
	if c.done++; c.done == len(c.statements) {
		return io.EOF
	}
	return c.open()
}

func (c *scriptCursor) Outcome() document.Outcome { return cursor.OutcomeOf(c.Cursor) }

func (c *scriptCursor) Close() error {
	defer c.end()
	return c.closeCurrent()
}

func (c *scriptCursor) closeCurrent() error {
	current := c.Cursor
	if c.Cursor = nil; current == nil {
		return nil
	}
	return current.Close()
}
