package rows

import (
	"database/sql/driver"
	"errors"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
)

// undoing is kept for each connection.
type undoing struct{ on bool }

// UndoMisreadWrites has each UPDATE and DELETE on conn run in a transaction, so that one
// which the server has misread is rolled back. It is for connections that no application shares.
func UndoMisreadWrites(conn driver.Conn) { cursor.State[undoing](conn).on = true }

func (s *statement) beginIfUndoable() error {
	const inTransaction, autocommit = 1, 2 // the server's status flags
	if s.forTool() || !s.verb.Is("UPDATE", "DELETE") || !cursor.State[undoing](s.Driver).on {
		return nil
	}
	if config := configOf(s.Driver); config == nil || config.MultiStatements { // ours would end a script's LOCK TABLES
		return nil
	}
	if status, _ := statusOf(s.Driver); status&(inTransaction|autocommit) != autocommit {
		return nil
	}
	s.inTransaction = true
	return Execute(s.ctx, s.Driver, "START TRANSACTION")
}

func (s *statement) commitOrUndo(err error) error {
	if err == nil {
		return Execute(s.ctx, s.Driver, "COMMIT")
	}
	if Execute(s.ctx, s.Driver, "ROLLBACK") != nil {
		_ = s.Driver.Close() // closing rolls back too
		return err
	}
	// A table without transactions keeps its changes, and the rollback warns of that.
	rejection, rejected := errors.AsType[cursor.Rejection](err)
	if !rejected {
		return err
	}
	if kept, listErr := KeptChanges(s.ctx, s.Driver); kept || listErr != nil {
		return err
	}
	return dberror.New(rejection.Failure.Code, dberror.Sentences(rejection.Failure.Summary, "It was rolled back."), nil)
}
