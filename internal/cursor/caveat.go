package cursor

import (
	"errors"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// outcome is what a finished Watch knows of its statement.
type outcome struct {
	answer      error // the driver's last word; nil if the statement ran to its end
	err         error // what Finish returned
	canceled    bool  // a cancel was sent
	undelivered bool  // one may still be on its way
	hungUp      bool  // the driver's context ended first
	interrupted bool  // the caller's context ended first
}

// Unconfirmed ends the summary of a call whose statement may have outlived it.
const Unconfirmed = "It could not be confirmed that the statement has stopped, so it may still be running on the server."

// Confirmed reports whether the statement is known to be over, or was never to be stopped.
func (w *Watch) Confirmed() bool {
	o := w.outcome
	switch {
	case !w.stopped(), o.answer == nil, w.canceler.Location == InProcess, FromDatabase(o.answer):
		return true
	case w.canceler.Send == nil:
		return !o.hungUp && errors.Is(o.answer, ErrUnread) // the driver's Close has had its way
	}
	return !o.hungUp && !connectionLost(o.answer)
}

func (w *Watch) stopped() bool { return w.abandoned || w.outcome.canceled || w.outcome.hungUp }

// failedByItself reports whether a write that was left to finish has failed.
func (w *Watch) failedByItself() bool { return w.mustEnd && w.outcome.answer != nil }

// Caveat returns what the summary of a failed call has to add about the statement,
// or "". A reader takes a plain failure to mean that nothing was written.
// A nil Watch stands for a statement that was never sent.
func (w *Watch) Caveat() string {
	if w == nil {
		return ""
	}
	o := w.outcome
	if notSent(o.answer) && !w.stopped() {
		return ""
	}
	e := effectOf(w.syntax, w.sql)
	switch {
	case !w.Confirmed() && (e.writes || e.inSteps || e.callsFunctions):
		return Unconfirmed + " What it writes may take effect."
	case !w.Confirmed():
		return Unconfirmed
	case o.answer == nil && (e.writes || e.inSteps || e.callsFunctions && o.canceled):
		return "The statement ran to its end, so whatever it wrote was not undone."
	case o.answer == nil:
		return ""
	case e.inSteps && w.stopped():
		return "Whatever it had committed before it was stopped stays."
	case (e.writes || e.inSteps) && (connectionLost(o.answer) || w.stopped() && (w.canceler.MayKeepWrites || !FromDatabase(o.answer))):
		return "It is unknown whether its write took effect. Check before running it again."
	case e.callsFunctions && w.abandoned && o.canceled && !o.interrupted:
		return "The statement was canceled, which undoes anything that its functions had written."
	}
	return ""
}

// FromDatabase reports whether err is the database's own answer to a statement.
func FromDatabase(err error) bool {
	d, ok := dberror.DiagnoseDriver(err)
	return ok && !d.Guessed && d.Code != envelope.ConnectionFailed
}

func connectionLost(err error) bool {
	d, _ := dberror.Diagnose(err)
	return d.Code == envelope.ConnectionFailed
}

// effect is what SQL may do besides returning rows, as far as its text shows.
type effect struct {
	writes         bool
	callsFunctions bool
	inSteps        bool // a script or a procedure, parts of which may commit
}

func effectOf(syntax sqltext.Dialect, sql string) (e effect) {
	statements := 0
	for tokens := range syntax.Statements(sql) {
		s := guard.Statement(tokens)
		statements++
		e.writes = e.writes || s.ReturnsChanges() || !s.ReturnsRows()
		e.callsFunctions = e.callsFunctions || s.Calls() != nil
		e.inSteps = e.inSteps || s.RunsCode()
	}
	e.inSteps = e.inSteps || e.writes && statements > 1
	return e
}
