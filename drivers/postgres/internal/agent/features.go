package agent

import (
	"context"
	"errors"
	"math"
	"slices"
)

// feature is something that a call can do without. An operator may have revoked it,
// and a server that only speaks PostgreSQL's protocol may lack it.
type feature uint8

const (
	// Without conformingStrings, a statement with a backslash is refused.
	conformingStrings feature = 1 << iota
	floatDigits
	isoDates
	// Without timeLimit, only a cancel stops a statement.
	timeLimit
	// Without advisoryLocks we cannot tell ours from the application's, so the connection is not reused.
	advisoryLocks
	serverFacts
)

func (s *session) lacks(f feature) bool { return s.state.missing&f != 0 }

// supported leaves out the steps that need a missing feature.
func (s *session) supported(steps []step) []step {
	return slices.DeleteFunc(steps, func(step step) bool { return s.lacks(step.needs) })
}

// attempt calls send, which opens the transaction if it has to. If the connection
// turns out to be other than we took it for, nothing of the caller's has run, and send
// is called once more with what we have learnt.
func (s *session) attempt(ctx context.Context, send func() error) error {
	if s.readHasFailed() { // then send needs a new transaction, with the role and the checks
		if err := s.rollBackAndUnlock(ctx); err != nil {
			return err
		}
	}
	err := send()
	_, mayLackFeature := errors.AsType[optionalStepError](err)
	if s.reopened || !mayLackFeature && !errors.Is(err, errWrongAssumption) {
		return err
	}
	if err := s.run(ctx, rollBack); err != nil {
		return err
	}
	s.inTransaction, s.state.baseline, s.reopened = false, baseline{}, mayLackFeature
	if mayLackFeature {
		if err := s.findMissing(ctx); err != nil {
			return err
		}
	}
	return send()
}

// readHasFailed reports whether a read's transaction has failed, or has failed to begin.
func (s *session) readHasFailed() bool {
	return s.inTransaction && s.direct && !s.Write && !s.pgx.IsClosed() && s.pgx.PgConn().TxStatus() != 'T'
}

// findMissing tries each feature by itself.
func (s *session) findMissing(ctx context.Context) error {
	trials := []step{conformStrings, keepDigits, useISODates, setTimeout(math.MaxInt32)}
	for _, c := range baselineColumns {
		trials = append(trials, step{sql: "SELECT " + c.sql, needs: c.needs})
	}
	var missing feature
	for _, trial := range trials {
		s.inTransaction = true
		if err := s.run(ctx, beginRead); err != nil {
			return err
		}
		if err := s.exec(ctx, trial.sql); refusedByServer(err) {
			missing |= trial.needs
		} else if err != nil {
			return err
		}
		if err := s.run(ctx, rollBack); err != nil {
			return err
		}
	}
	s.inTransaction, s.state.missing = false, missing
	return nil
}
