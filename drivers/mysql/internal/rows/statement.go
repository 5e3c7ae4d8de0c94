package rows

import (
	"context"
	"errors"
	"hash/maphash"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// statement is a caller's SQL on its way through the server, with the checks before and after it.
type statement struct {
	cursor.Statement
	ctx  context.Context
	verb sqltext.Token
	// report is set only for a tool's statement. It gets the warnings if that succeeds.
	report *Warnings

	prepared      bool   // we have prepared Stmt, and have to close it
	key           sqlKey // of the SQL in withoutFloat; 0 if it is not counted there
	inTransaction bool   // we have begun a transaction for it
}

func newStatement(ctx context.Context, s cursor.Statement, report *Warnings) statement {
	if report == nil { // a tool's session knows its sql_mode
		s.Syntax = Syntax
	}
	if s.Driver == nil {
		s.Driver = s.Top
	}
	return statement{Statement: s, ctx: ctx, verb: s.Syntax.Verb(s.SQL), report: report}
}

func (s *statement) forTool() bool { return s.report != nil }

// tokens returns those of all the statements in the SQL.
func (s *statement) tokens() sqltext.Tokens { return s.Syntax.Lex(s.SQL) }

// has reports whether the SQL has one of these keywords. It allocates nothing.
func (s *statement) has(keywords ...string) bool {
	for t := range s.Syntax.Tokens(s.SQL) {
		if t.Is(keywords...) {
			return true
		}
	}
	return false
}

// isScript reports whether the SQL holds more than one statement.
func (s *statement) isScript() bool { return s.Syntax.CountStatements(s.SQL) > 1 }

// start does all that comes before the statement is sent. If it succeeds, end must follow.
func (s *statement) start(wantsRows bool) (err error) {
	if s.Stmt == nil && s.needsPreparing(wantsRows) {
		if err := s.prepare(); err != nil {
			return err
		}
	}
	if err = s.checkOperands(false); err == nil {
		err = s.forgetOldWarnings()
	}
	if err == nil {
		err = s.beginIfUndoable()
	}
	if err != nil {
		s.closePrepared()
	}
	return err
}

// needsPreparing reports whether to use the binary protocol. The text protocol rounds a
// FLOAT to six digits, and lets a tool's SQL hold a second statement.
func (s *statement) needsPreparing(wantsRows bool) bool {
	if s.forTool() {
		return !s.showsWarnings() // MySQL cannot prepare that, and would then show the failure as a warning
	}
	config := configOf(s.Driver)
	if len(s.Args) > 0 && config != nil && !config.InterpolateParams {
		return true // database/sql would do that next, but we would not see the prepare's warnings
	}
	return wantsRows && s.mayReturnFloats() && !s.knownToHaveNoFloat(config) && !s.isScript()
}

// showsWarnings reports whether the SQL is SHOW [COUNT(*)] WARNINGS or ERRORS.
func (s *statement) showsWarnings() bool {
	return s.verb.Is("SHOW") && s.tokens().At(1).Is("WARNINGS", "ERRORS", "COUNT") && !sqltext.MayBeScript(s.SQL)
}

// After these server errors, a statement can still be sent as text.
const (
	unknownCommand  = 1047 // from a proxy that prepares nothing
	Unpreparable    = 1295
	tooManyPrepared = 1461
)

// prepare leaves Stmt nil if the statement is better sent as text.
func (s *statement) prepare() error {
	stmt, err := drivercall.Prepare(s.ctx, s.Top, s.SQL)
	refusal, refused := errors.AsType[*mysql.MySQLError](err)
	switch tool := s.forTool(); {
	case refused && refusal.Number == Unpreparable:
		return nil
	case refused && !tool && (refusal.Number == unknownCommand || refusal.Number == tooManyPrepared):
		return nil
	case err != nil:
		return err
	case !tool && stmt.NumInput() >= 0 && stmt.NumInput() != len(s.Args):
		return stmt.Close() // the server or database/sql then words the mistake
	}
	s.Stmt, s.prepared = stmt, true
	return nil
}

func (s *statement) closePrepared() {
	if s.prepared {
		_ = s.Stmt.Close() // it has no reply, and the pool notices a broken connection
		s.prepared = false
	}
}

// end is called with the driver's error once the statement's rows are closed. It judges the
// warnings, and returns the call's error.
func (s *statement) end(err error) error {
	count := 0
	if err == nil {
		count = warningCount(s.Driver) // before the next command overwrites it
	} else {
		err = s.explain(err)
	}
	s.closePrepared()
	if count != 0 {
		err = s.checkWarnings(count)
	}
	if s.inTransaction {
		return s.commitOrUndo(err)
	}
	return err
}

// sqlKey stands for one SQL text on one database.
type sqlKey uint64

var keySeed = maphash.MakeSeed()

func keyOf(config *mysql.Config, sql string) sqlKey {
	return sqlKey(maphash.Comparable(keySeed, [...]string{config.Addr, config.DBName, sql}))
}
