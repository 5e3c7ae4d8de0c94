package rows

import (
	"context"
	"database/sql/driver"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
)

// Exec runs a statement whose rows are not wanted. Only the tools give a report, as for [Open].
func Exec(ctx context.Context, s cursor.Statement, report *Warnings) (driver.Result, error) {
	run := newStatement(ctx, s, report)
	if err := run.start(false); err != nil {
		return nil, err
	}
	result, err := run.Exec(ctx)
	if err = run.end(err); err != nil {
		return nil, err
	}
	return run.outcomes(result), nil
}

// outcomes has an element for each statement of a script that was sent whole.
func (s *statement) outcomes(result driver.Result) engine.Outcomes {
	outcomes := engine.Outcomes{engine.Outcome(Engine{}, "", result)}
	mayBeScript := s.verb.Is("CREATE") || s.isScript() // the lexer takes all that follows a routine's body for a part of it
	if all, ok := result.(mysql.Result); ok && len(all.AllRowsAffected()) > 1 && mayBeScript {
		ids := all.AllLastInsertIds()
		outcomes = nil
		for i, n := range all.AllRowsAffected() {
			outcomes = append(outcomes, document.Outcome{RowsAffected: n, Counted: true, LastInsertID: ids[i]})
		}
	}
	// The server does not count a row that an UPDATE or an upsert sets to the values that it has.
	if config := configOf(s.Driver); (config == nil || !config.ClientFoundRows) && s.has("UPDATE", "CALL") {
		for i := range outcomes {
			outcomes[i].OmitsUnchanged = true
		}
	}
	return outcomes
}
