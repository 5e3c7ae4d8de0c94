package agent

import (
	"context"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/rowjson/rowjson/drivers/postgres/internal/rows"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/drivercall"
)

// step is a statement of our own.
type step struct {
	purpose string // completes "the statement to ..."
	sql     string
	// needs is set if a call can do without the step, where the server lacks these.
	needs feature
	// refuse is set for a precondition. It words what the precondition has found.
	refuse func(found string) error
}

// precondition returns a step that fails if query has a row. The server then skips
// the caller's statement, which has travelled with it. query has one text column.
func precondition(purpose, query string, refuse func(found string) error) step {
	return step{purpose: purpose, refuse: refuse, sql: failWith + quoteText(refusalMark+purpose+":") + foundAsHex + query + ") AS result (found) LIMIT 1"}
}

// A precondition fails by casting text to an integer. The server's error quotes that text in any
// language: this mark, the step's purpose, and what was found, as hex.
const refusalMark = "rowjson stops the call after its statement to "

var (
	failWith   = qualifyBuiltIns("SELECT concat(")
	foundAsHex = qualifyBuiltIns(", " + toHex("found") + ")::int4 FROM (")
	refusal    = regexp.MustCompile(refusalMark + `(.+?):([0-9a-f]*)`)
)

// optionalStepError is the server's refusal of a step that needs a [feature].
type optionalStepError struct{ error }

func (e optionalStepError) Unwrap() error { return e.error }

// stepFailure explains err, which one of steps has caused.
func stepFailure(err error, steps ...step) error {
	if !refusedByServer(err) {
		return err
	}
	d, _ := dberror.DiagnoseDriver(err)
	match := refusal.FindStringSubmatch(d.Message)
	var purposes []string
	for _, s := range steps {
		if match != nil && match[1] == s.purpose && s.refuse != nil {
			found, _ := hex.DecodeString(match[2]) // it matched as hex
			return s.refuse(string(found))
		}
		purposes = append(purposes, s.purpose)
	}
	err = agent.OwnFailure(strings.Join(slices.Compact(purposes), ", or to "), err)
	if slices.ContainsFunc(steps, func(s step) bool { return s.needs != 0 }) {
		return optionalStepError{err}
	}
	return err
}

// refusedByServer reports whether the server has failed a statement for what it is,
// and not because it was stopped.
func refusedByServer(err error) bool {
	if err == nil || !cursor.FromDatabase(err) {
		return false
	}
	d, _ := dberror.DiagnoseDriver(err)
	return d.Code != envelope.Canceled && d.Code != envelope.Timeout
}

func script(steps []step) string {
	statements := make([]string, len(steps))
	for i, s := range steps {
		statements[i] = s.sql
	}
	return strings.Join(statements, "; ")
}

// run sends steps in one message. Like all that uses the driver's connection, it is
// called within [sql.Conn.Raw].
func (s *session) run(ctx context.Context, steps ...step) error {
	if len(steps) == 0 {
		return nil
	}
	return stepFailure(s.exec(ctx, script(steps)), steps...)
}

func (s *session) exec(ctx context.Context, sql string) (err error) {
	if s.direct {
		_, err = rows.QueryScript(ctx, s.pgx.PgConn(), sql)
	} else {
		_, err = drivercall.Exec(ctx, s.Conn.Top, sql, nil)
	}
	return err
}

// query is exec for SQL that has rows. Only on a direct connection may that be a script.
func (s *session) query(ctx context.Context, sql string) ([][]string, error) {
	switch {
	case s.direct:
		return rows.QueryScript(ctx, s.pgx.PgConn(), sql)
	case s.pgx != nil:
		return drivercall.QueryText(ctx, s.Conn.Top, sql, pgx.QueryExecModeExec)
	}
	return drivercall.QueryText(ctx, s.Conn.Top, sql)
}
