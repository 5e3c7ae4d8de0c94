package cursor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/rowjson/rowjson/internal/sqltext"
)

const (
	// drainTime is how long left-over rows are read before a cancel is sent. Most
	// results have all but arrived, and reading them is cheaper than stopping them.
	drainTime = 5 * time.Millisecond
	// A cancel can overtake its statement, so it is repeated at growing intervals.
	firstRepeat, slowestRepeat = 20 * time.Millisecond, 250 * time.Millisecond
	// answerTime is how long a statement has to answer a cancel before we hang up.
	answerTime = 3 * time.Second
	// backlogTime is how long we put off hanging up while rows from before the cancel still arrive.
	backlogTime = 12 * time.Second
	// finishTime is how long after the caller's context ends all of a Watch's work is done.
	finishTime = 4 * time.Second
)

// Watch is the one way in which a statement is stopped.
//
// A driver that sees its context end hangs up, and the statement may then run on
// and commit. So the driver gets a context of its own. When the caller's ends, or
// the rows are abandoned, the Watch keeps the connection and repeats the engine's
// cancel until the statement answers. Only if it does not is the driver told to
// hang up, and then [Watch.AddCaveat] says that the stop is unconfirmed.
type Watch struct {
	caller     context.Context
	driverCtx  context.Context // what the driver is given
	driverDone <-chan struct{} // for [detached]
	// untilHangUp ends when we hang up. It is nil until the statement has to be stopped,
	// unless the driver's context is made from it.
	untilHangUp context.Context
	hangUp      context.CancelFunc

	sql           string
	syntax        sqltext.Dialect
	location      Location
	inTransaction bool

	mu            sync.Mutex
	canceler      Canceler
	unwatch       func() bool // nil if the caller's context is not watched
	callerEndedAt time.Time   // when the caller's context ended
	abandoned     bool
	finishesWrite bool // the rows were abandoned, but a write is left to finish
	hangUpTimer   *time.Timer
	repeater      *repeater // nil until the statement is to be canceled
	finished      bool
	outcome       outcome
	script        scriptEnd
}

// Start watches s, which is about to run for a caller with this context.
func Start(ctx context.Context, s Statement, c Canceler) *Watch {
	w := &Watch{caller: ctx, sql: s.SQL, syntax: s.Syntax, inTransaction: s.InTransaction}
	switch {
	case c.Send == nil:
		w.untilHangUp, w.hangUp = context.WithCancel(ctx)
		w.driverCtx = w.untilHangUp
	case s.Location == InProcess, c.Disconnect != nil: // a context that can end costs a driver a goroutine or the like
		w.driverCtx = (*detached)(w)
		if c.Done != nil {
			w.driverDone = c.Done()
		}
	default:
		w.prepareHangUp()
		w.driverCtx = w.untilHangUp
	}
	if c.Bind != nil {
		w.driverCtx = c.Bind(w.driverCtx)
	}
	w.Adopt(s.Syntax, s.Location, c)
	return w
}

// detached has the values of the caller's context, and ends only with [Canceler.Done].
// Unlike the context package's own, it takes no allocation.
type detached Watch

func (*detached) Deadline() (time.Time, bool) { return time.Time{}, false }
func (d *detached) Done() <-chan struct{}     { return d.driverDone }
func (d *detached) Value(key any) any         { return d.caller.Value(key) }

func (d *detached) Err() error {
	select {
	case <-d.driverDone:
		return context.Canceled
	default:
		return nil
	}
}

// prepareHangUp makes w.untilHangUp, which outlives the caller's context, unless it exists.
func (w *Watch) prepareHangUp() {
	if w.untilHangUp == nil {
		w.untilHangUp, w.hangUp = context.WithCancel(context.WithoutCancel(w.caller))
	}
}

// Adopt gives w the engine of a statement that was started without knowing it.
func (w *Watch) Adopt(syntax sqltext.Dialect, location Location, c Canceler) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.syntax, w.location, w.canceler = syntax, location, c
	if c.Send != nil && w.caller.Done() != nil {
		w.unwatch = context.AfterFunc(w.caller, w.callerEnded)
	}
}

// Context returns the context to run the statement under.
func (w *Watch) Context() context.Context { return w.driverCtx }

// Interruption returns the error of the caller's context.
func (w *Watch) Interruption() error { return w.caller.Err() }

// DriverPanicked reports whether a finished Watch has seen its driver panic. w may be nil.
func (w *Watch) DriverPanicked() bool { return w != nil && errors.Is(w.outcome.answer, ErrPanicked) }

// Finished reports whether Finish has been called.
func (w *Watch) Finished() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.finished
}

func (w *Watch) callerEnded() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.finished {
		return
	}
	w.callerEndedAt = time.Now()
	w.prepareHangUp()
	w.cancel(0)
	w.limitWait()
}

// Abandon says that the remaining rows are not wanted. If gently is set, the
// caller's work must survive: a write is left to finish, and so is a query whose
// cancel would end a transaction.
func (w *Watch) Abandon(gently bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.abandoned = true
	w.prepareHangUp()
	switch {
	case gently && effectOf(w.syntax, w.sql).writes:
		w.finishesWrite = true
	case gently && w.inTransaction && !w.canceler.KeepsTransaction: // a cancel would end the transaction
	case gently && w.inTransaction:
		w.cancel(drainTime) // hanging up would end the transaction too
	case w.location == Server:
		w.cancel(drainTime)
		w.limitWait()
	case w.location == Unknown:
		w.hangUp()
	}
}

// cancel starts to cancel the statement after delay, unless that has begun.
func (w *Watch) cancel(delay time.Duration) {
	if w.finished || w.repeater != nil {
		return
	}
	c := w.canceler
	if c.Send == nil {
		c.Send = func(context.Context) error {
			w.hangUp()
			return nil
		}
	}
	w.repeater = repeat(w.untilHangUp, c, delay)
}

// limitWait has w hang up if the statement does not answer in time.
func (w *Watch) limitWait() {
	if !w.finished && w.hangUpTimer == nil && w.location != InProcess { // in process, there is no link that could die
		w.hangUpTimer = time.AfterFunc(answerTime, w.hangUpNow)
	}
}

func (w *Watch) hangUpNow() {
	w.hangUp() // without the lock, which Finish holds while it waits for a cancel
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.canceler.Disconnect != nil && !w.finished {
		w.canceler.Disconnect()
	}
}

// Close ends a query and finishes w. answer is the io.EOF that followed the last
// result set, the query's failure, or nil if neither has been read.
//
//nolint:errorlint // io.EOF ends rows only when it is not wrapped, as in database/sql
func (w *Watch) Close(rows Rows, answer error) (err error) {
	err = ErrPanicked
	defer func() { err = w.Finish(err) }()
	if answer == nil {
		answer = w.drain(rows)
	}
	closeErr := rows.Close()
	if answer == io.EOF {
		answer = nil
	}
	return cmp.Or(answer, closeErr)
}

// ErrPanicked stands for the answer of a statement whose driver has panicked.
var ErrPanicked = errors.New("the driver panicked")

// ErrUnread stands for the answer of a query that was closed before its end.
var ErrUnread = errors.New("the rows were closed before their end")

// drain skips rows up to the statement's answer, where only that shows that the statement is
// over. Otherwise it returns ErrUnread.
//
//nolint:errorlint // as in Close
func (w *Watch) drain(rows Rows) error {
	w.mu.Lock()
	needed := w.finishesWrite || w.location == Server && (w.abandoned || w.caller.Err() != nil)
	if needed {
		w.prepareHangUp()
	}
	w.mu.Unlock()
	if !needed {
		return ErrUnread
	}
	for n, began := 1, time.Now(); ; n++ {
		err := cmp.Or(w.untilHangUp.Err(), rows.SkipRow())
		if err == io.EOF {
			err = rows.NextResultSet()
		}
		if err != nil {
			return err
		}
		if n%64 == 0 && time.Since(began) < backlogTime {
			w.extendWait()
		}
	}
}

// extendWait puts off hanging up once a cancel is delivered, unless the caller's context has
// ended. The answer comes after all that the sockets hold, which can be megabytes on a slow link.
func (w *Watch) extendWait() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.hangUpTimer != nil && w.repeater != nil && w.repeater.delivered.Load() && w.caller.Err() == nil {
		w.hangUpTimer.Reset(answerTime)
	}
}

// Finish takes the statement's result, and waits until no cancel is under way. It
// returns the error to report. That is the context's if a statement succeeded
// after its cancel was sent, since a server may then cut a function short and
// carry on, as MySQL does with SLEEP. Only the first call counts.
func (w *Watch) Finish(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.finished {
		return w.outcome.err
	}
	w.finished = true
	if w.unwatch != nil {
		w.unwatch()
	}
	o := outcome{answer: err, err: err, interrupted: w.caller.Err() != nil}
	if w.untilHangUp != nil {
		o.hungUp = w.untilHangUp.Err() != nil
		defer w.hangUp()
	}
	if w.location == Server && errors.Is(err, context.DeadlineExceeded) && !o.interrupted {
		o.hungUp = true // at a deadline of the driver's own
	}
	if err != nil && isRejection(err) {
		o.answer = nil
	}
	if w.repeater != nil {
		o.canceled, o.undelivered = w.repeater.wait()
	}
	if w.hangUpTimer != nil {
		w.hangUpTimer.Stop()
	}
	if err == nil && o.canceled {
		o.err = w.caller.Err()
	}
	w.outcome = o
	if finish := w.canceler.Finish; finish != nil {
		ctx, cancel := w.finishContext()
		defer cancel()
		w.outcome.err = cmp.Or(o.err, finish(ctx, w.ending()))
	}
	return w.outcome.err
}

func (w *Watch) finishContext() (context.Context, context.CancelFunc) {
	switch {
	case w.ending() == Undisturbed && !w.outcome.interrupted: // nothing is left that must outlast the caller
		return w.caller, func() {}
	case w.callerEndedAt.IsZero():
		return Outlast(w.caller, finishTime)
	}
	return context.WithDeadline(context.WithoutCancel(w.caller), w.callerEndedAt.Add(finishTime))
}

func (w *Watch) ending() Ending {
	switch o := w.outcome; {
	case o.undelivered || o.hungUp:
		return Unsettled
	case o.canceled:
		return Canceled
	case w.abandoned && !w.finishesWrite:
		return Abandoned
	}
	return Undisturbed
}
