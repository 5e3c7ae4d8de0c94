package cursor

import (
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
)

// outcome is what a finished Watch knows of its statement.
type outcome struct {
	answer      error // the statement's error; nil if the statement ran to its end
	err         error // what Finish returned
	canceled    bool  // a cancel was sent
	undelivered bool  // a cancel may still be on its way
	hungUp      bool  // the driver's context ended first
	interrupted bool  // the caller's context ended first
}

// Unconfirmed ends the summary of a call whose statement may have outlived it.
const Unconfirmed = "It could not be confirmed that the statement has stopped, so it may still be running on the server."

// Confirmed reports whether the statement is known to be over, or was never to be stopped.
func (w *Watch) Confirmed() bool {
	o := w.outcome
	switch {
	case !w.stopped(), o.answer == nil, w.location == InProcess, FromDatabase(o.answer):
		return true
	case w.canceler.Send == nil:
		return !o.hungUp && errors.Is(o.answer, ErrUnread) // the driver's Close has stopped it
	}
	return !o.hungUp && !connectionLost(o.answer)
}

// stopped reports whether anything has tried to end the statement early. database/sql
// can do so by itself, by closing the rows.
func (w *Watch) stopped() bool {
	o := w.outcome
	return w.abandoned || o.canceled || o.hungUp || errors.Is(o.answer, ErrUnread)
}

// failedByItself reports whether a write that was left to finish has failed.
func (w *Watch) failedByItself() bool { return w.finishesWrite && w.outcome.answer != nil }

// AddCaveat adds to a call's failure what has become of its statement, since a reader
// takes a plain failure to mean that nothing was written. A nil Watch stands for a
// statement that was never sent.
func (w *Watch) AddCaveat(failure *envelope.Error) {
	caveat, mayHaveWritten := w.caveat()
	failure.Summary = dberror.Sentences(failure.Summary, caveat)
	if mayHaveWritten {
		failure.Err = errors.Join(failure.Err, dberror.ErrMayHaveWritten)
	}
}

// WithCaveat is AddCaveat for an error that no document reports, such as the writer's.
// It returns err itself unless the statement may have written, or may still be running.
func (w *Watch) WithCaveat(err error) error {
	caveat, mayHaveWritten := w.caveat()
	if caveat == Unconfirmed || mayHaveWritten {
		return fmt.Errorf("%w. %s", err, caveat)
	}
	return err
}

// ReturnsAllItWrites reports whether a result without rows proves that nothing was written.
func (w *Watch) ReturnsAllItWrites() bool {
	if w == nil {
		return true
	}
	e := effectOf(w.syntax, w.sql)
	return !e.besideRows && !e.inSteps
}

// scriptEnd is what is known of a script that was sent statement by statement, and stopped half way.
type scriptEnd struct {
	note  string
	wrote bool
}

// StoppedAt records that a script ended early, at the statement sql. sql is "" if that
// statement was undone. note tells the reader what stays of the earlier statements, and wrote
// says whether they may have written anything that stays.
func (w *Watch) StoppedAt(sql, note string, wrote bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sql, w.script = sql, scriptEnd{note, wrote}
}

func (w *Watch) caveat() (sentence string, mayHaveWritten bool) {
	if w == nil {
		return "", false
	}
	sentence, mayHaveWritten = w.statementCaveat()
	return dberror.Sentences(w.script.note, sentence), mayHaveWritten || w.script.wrote
}

func (w *Watch) statementCaveat() (sentence string, mayHaveWritten bool) {
	if notSent(w.outcome.answer) && !w.stopped() {
		return "", false
	}
	o, e := w.outcome, effectOf(w.syntax, w.sql)
	writes := e.writes || e.inSteps || e.opaque
	switch {
	case !w.Confirmed() && (writes || e.callsFunctions):
		return Unconfirmed + " What it writes may take effect.", true
	case !w.Confirmed():
		return Unconfirmed, false
	case o.answer == nil && (writes || e.callsFunctions && (o.canceled || o.interrupted)):
		return "The statement ran to its end, so whatever it wrote was not undone.", true
	case o.answer == nil:
		return "", false
	case e.inSteps && w.stopped():
		return "Whatever it had committed before it was stopped stays.", true
	case writes && (connectionLost(o.answer) || w.stopped() && (w.canceler.MayKeepWrites || !FromDatabase(o.answer))):
		return "It is unknown whether its write took effect. Check before running it again.", true
	case e.inSteps && FromDatabase(o.answer) && (!w.canceler.UndoesScripts || e.commits):
		return "Whatever it had committed before it failed stays.", true
	case e.writes && e.script && FromDatabase(o.answer):
		return "The script ran as one transaction, so nothing that it wrote stays.", false
	case e.callsFunctions && connectionLost(o.answer):
		return "It is unknown whether anything that its functions wrote took effect.", true
	case (e.callsFunctions || e.opaque) && w.abandoned && o.canceled && !o.interrupted:
		return "The statement was canceled, which undoes anything that its functions had written.", false
	}
	return "", false
}

// FromDatabase reports whether err is the database's own answer to a statement.
func FromDatabase(err error) bool {
	d, ok := dberror.DiagnoseDriver(err)
	return ok && !d.Guessed && d.Code != envelope.ConnectionFailed
}

// notSent reports whether err proves that a statement never reached its server.
func notSent(err error) bool {
	return errors.Is(err, driver.ErrSkip) || errors.Is(err, driver.ErrBadConn)
}

func connectionLost(err error) bool {
	d, _ := dberror.Diagnose(err)
	return d.Code == envelope.ConnectionFailed
}
