package postgres

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
)

// codes holds the SQLSTATEs that are PostgreSQL's alone.
var codes = map[string]envelope.Code{
	"25P03": envelope.Timeout,          // idle in transaction
	"25P04": envelope.Timeout,          // transaction_timeout
	"42P02": envelope.InvalidArgument,  // no such parameter
	"53300": envelope.ConnectionFailed, // too many connections
	"55P03": envelope.Conflict,         // lock not available
	"57P01": envelope.ConnectionFailed, // shut down, or terminated
	"57P02": envelope.ConnectionFailed, // crashed
	"57P03": envelope.ConnectionFailed, // starting up
	"57P04": envelope.ConnectionFailed, // database dropped
	"57P05": envelope.ConnectionFailed, // idle session
}

var (
	missingName = regexp.MustCompile(`^(?:column|relation|table|view) (?:"(.+?)"|(\S+))(?: of relation ".+")? does not exist`)
	// pgx gives these only as text.
	argumentError = regexp.MustCompile(`^(expected \d+ arguments, got|failed to encode args|mismatched param and argument count|insufficient arguments|unused argument)|^pq: got \d+ parameters`)
)

// pqError is lib/pq's error, which gives its fields by their protocol letters.
type pqError interface {
	error
	SQLState() string
	Get(field byte) string
}

func diagnose(err error) (dberror.Diagnosis, bool) {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return diagnoseServer(e), true
	}
	if e, ok := errors.AsType[pqError](err); ok {
		position, _ := strconv.ParseInt(e.Get('P'), 10, 32)
		return diagnoseServer(&pgconn.PgError{
			Code: e.SQLState(), Message: e.Get('M'), Detail: e.Get('D'), Hint: e.Get('H'), Position: int32(position),
		}), true
	}
	d := dberror.Diagnosis{Code: envelope.ConnectionFailed, Message: err.Error()}
	if _, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		// The error quotes the string, and cannot be sure to find the password in it.
		_, reason, _ := strings.Cut(d.Message[max(0, strings.LastIndex(d.Message, "`")):], ": ")
		reason, _, _ = strings.Cut(reason, " (")
		d.Message = "the connection string is not valid: " + reason
		return d, true
	}
	if argumentError.MatchString(d.Message) {
		d.Code, d.Guessed = envelope.InvalidArgument, true
		return d, true
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return d, connecting || errors.Is(err, pgconn.ErrConnClosed)
}

func diagnoseServer(e *pgconn.PgError) dberror.Diagnosis {
	d := dberror.Diagnosis{
		Code:       cmp.Or(codes[e.Code], dberror.CodeOfSQLState(e.Code)),
		Message:    e.Message,
		Missing:    dberror.Submatch(missingName, e.Message),
		Hint:       e.Hint,
		SQLState:   e.Code,
		Constraint: e.ConstraintName,
	}
	if d.Code == envelope.Canceled && strings.Contains(e.Message, "timeout") {
		d.Code = envelope.Timeout
	}
	if e.Position > 0 {
		d.Message += " (position " + strconv.Itoa(int(e.Position)) + ")"
	}
	d.Message = dberror.Sentences(d.Message, e.Detail, e.Hint)
	return d
}
