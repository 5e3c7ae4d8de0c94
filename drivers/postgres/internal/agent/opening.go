package agent

import (
	"context"
	"database/sql/driver"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/rowjson/rowjson/drivers/postgres/internal/rows"
	"github.com/rowjson/rowjson/internal/cursor"
)

// connState is what is kept from one call on a connection to the next.
type connState struct {
	missing    feature
	baseline   baseline // as the latest call found it
	readsViews bool     // a statement has named a view, or one of the server's own tables
	exclusive  bool     // the command has opened the connection, and no application shares it
}

func dedicate(_ context.Context, conn driver.Conn) error {
	cursor.State[connState](conn).exclusive = true
	return nil
}

// baseline is what the application has on its connection.
type baseline struct {
	timeout string // statement_timeout as the server shows it, or ""
	locks   lockState
	// unshared says that nobody else can take an advisory lock here: the connection is
	// the command's own, and no pooler stands between it and the server.
	unshared bool
}

// lockState says whether the connection held advisory locks before the call.
type lockState string

const (
	locksUnknown lockState = ""
	noLocks      lockState = "false"
)

var (
	currentTimeout = qualifyBuiltIns("current_setting('statement_timeout')")
	holdsLocks     = qualifyBuiltIns("EXISTS (SELECT FROM pg_lock_status() WHERE (locktype = 'advisory') AND (pid = pg_backend_pid()))")

	// baselineColumns are each NULL where the server lacks their feature.
	baselineColumns = []step{
		{sql: currentTimeout, needs: timeLimit},
		{sql: qualifyBuiltIns("CASE WHEN has_function_privilege('pg_catalog.pg_advisory_unlock_all()', 'EXECUTE') THEN (") + holdsLocks + qualifyBuiltIns(")::text END"), needs: advisoryLocks},
		{sql: qualifyBuiltIns("pg_backend_pid()"), needs: serverFacts},
		{sql: qualifyBuiltIns("current_setting('server_encoding')"), needs: serverFacts},
	}

	// A hot standby refuses the serializable level, which may be the default.
	beginRead  = step{purpose: "begin a read-only transaction", sql: "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY"}
	beginWrite = step{purpose: "begin a transaction", sql: "BEGIN"}
	rollBack   = step{purpose: "roll back", sql: "ROLLBACK"}
	// releaseLocks is for those that a stored function has taken, which outlast a transaction.
	releaseLocks = step{purpose: "release advisory locks", sql: "SELECT pg_catalog.pg_advisory_unlock_all()"}

	conformStrings = step{purpose: "set how strings are read", sql: "SET LOCAL standard_conforming_strings = on", needs: conformingStrings}
	keepDigits     = step{purpose: "keep the digits of floats", sql: "SET LOCAL extra_float_digits = 3", needs: floatDigits}
	useISODates    = step{purpose: "set the style of dates", sql: "SET LOCAL DateStyle = ISO", needs: isoDates}
)

func setEncoding(name string) step {
	return step{purpose: "set the encoding in which the guard reads SQL", sql: "SET LOCAL client_encoding = '" + name + "'"}
}

func setTimeout(milliseconds int64) step {
	return step{purpose: "set the time limit", sql: "SET LOCAL statement_timeout = " + strconv.FormatInt(milliseconds, 10), needs: timeLimit}
}

// reported returns a setting that the server keeps pgx informed of, or "".
func (s *session) reported(name string) string {
	if s.pgx == nil {
		return ""
	}
	return s.pgx.PgConn().ParameterStatus(name)
}

// opening starts the transaction, in which the server reads SQL as the lexer does
// and rounds no float.
func (s *session) opening() []step {
	steps := append(make([]step, 0, 12), beginRead, keepDigits)
	if s.Write {
		steps[0] = beginWrite
	}
	if s.reported("standard_conforming_strings") != "on" {
		steps = append(steps, conformStrings)
	}
	encoding := "UTF8"
	if s.reported("server_encoding") == rows.RawBytes {
		encoding = rows.RawBytes
	}
	if s.reported("client_encoding") != encoding {
		steps = append(steps, setEncoding(encoding))
	}
	return s.supported(steps)
}

// callSettings follow the opening, once the baseline is known.
func (s *session) callSettings() []step {
	steps := assumeRole(s.Role, s.Settings)
	if _, set := s.setting("DateStyle"); set || !strings.HasPrefix(s.reported("DateStyle"), "ISO") {
		steps = append(steps, useISODates)
	}
	theirs, set := s.setting("statement_timeout")
	if !set {
		theirs = s.baseline.timeout
	}
	if ours := min(s.Timeout.Milliseconds()+1, math.MaxInt32); s.Timeout > 0 && allowsMore(theirs, ours) {
		steps = append(steps, setTimeout(ours))
	}
	return s.supported(append(steps, checkHiddenNames(s.Hidden, s.HiddenNames)...))
}

// setting returns one of the caller's.
func (s *session) setting(name string) (string, bool) {
	for key, value := range s.Settings {
		if strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

var timeUnits = map[string]time.Duration{
	"us": time.Microsecond, "": time.Millisecond, "ms": time.Millisecond, "s": time.Second, "min": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
}

// allowsMore reports whether a statement_timeout is known to be above ours, so that we never raise one.
func allowsMore(timeout string, milliseconds int64) bool {
	digits := strings.TrimRight(timeout, "dhimnsu ")
	n, err := strconv.ParseFloat(digits, 64)
	unit := timeUnits[strings.TrimSpace(timeout[len(digits):])]
	return err == nil && (n == 0 || n*unit.Seconds()*1000 > float64(milliseconds))
}

// open begins the transaction and asks for the baseline. It leaves the call's settings
// pending, to travel with the next statement.
func (s *session) open(ctx context.Context) error {
	s.inTransaction, s.baseline = true, baseline{}
	steps := s.opening()
	for len(steps) > 0 && (s.reopened || !s.direct) { // a driver's own rows take no script
		n := len(steps)
		if s.reopened { // one at a time, so that a failure names its cause
			n = 1
		}
		if err := s.run(ctx, steps[:n]...); err != nil {
			return err
		}
		steps = steps[n:]
	}
	steps = append(steps, s.askForBaseline())
	table, err := s.query(ctx, script(steps))
	if err != nil {
		return stepFailure(err, steps...)
	}
	if len(table) != 1 || len(table[0]) != len(baselineColumns) {
		return errors.New("the server has not answered rowjson's own statement to " + readBaseline)
	}
	timeout, locks, pid, serverEncoding := table[0][0], table[0][1], table[0][2], table[0][3]
	s.baseline = baseline{timeout: timeout, locks: lockState(locks)}
	// A pooler gives its client a process id of its own making.
	s.baseline.unshared = s.direct && s.state.exclusive && pid == strconv.FormatUint(uint64(s.pgx.PgConn().PID()), 10)
	s.state.baseline, s.pending = s.baseline, s.callSettings()
	if serverEncoding == rows.RawBytes && s.pgx == nil && !rows.IsPgdriver(s.Conn.Driver) { // pgdriver takes only UTF8
		s.pending = append(s.pending, setEncoding(rows.RawBytes))
	}
	return nil
}

const readBaseline = "read the connection's settings"

func (s *session) askForBaseline() step {
	columns := make([]string, len(baselineColumns))
	for i, c := range baselineColumns {
		columns[i] = c.sql
		if s.lacks(c.needs) {
			columns[i] = "NULL"
		}
	}
	return step{purpose: readBaseline, sql: "SELECT " + strings.Join(columns, ", "), needs: timeLimit | advisoryLocks | serverFacts}
}

// errWrongAssumption has the call begin again, and assume nothing.
var errWrongAssumption = errors.New("the connection or the statement is not as the call has assumed")

// checkBaseline fails unless the connection still has b, which holds no locks.
func checkBaseline(b baseline) step {
	changed := "false"
	if b.timeout != "" {
		changed = currentTimeout + " OPERATOR(pg_catalog.<>) " + quoteText(b.timeout)
	}
	if !b.unshared { // looking for locks costs the server twice as much as a small query
		changed = holdsLocks + " OR " + changed
	}
	const purpose = "compare the connection's settings"
	return step{
		purpose: purpose, needs: timeLimit | advisoryLocks, refuse: func(string) error { return errWrongAssumption },
		sql: "SELECT (CASE WHEN " + changed + " THEN " + quoteText(refusalMark+purpose+":") + " END)::pg_catalog.int4",
	}
}
