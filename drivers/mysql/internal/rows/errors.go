package rows

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
)

// codes lists the server errors whose SQLSTATE does not tell their kind. An error
// that is sent in place of the server's greeting has no SQLSTATE at all.
var codes = dberror.Index(map[envelope.Code][]uint16{
	// 1524, a missing plugin, is also the answer to some unknown users.
	envelope.AuthenticationFailed: {1130, 1251, 1524, 1698, 1820, 1862, 3118, 3955},
	envelope.Canceled:             {1317},
	envelope.ColumnNotFound:       {1072},
	envelope.Conflict:             {1020, 1205, 1412, 1614, 1615, 1637, 1689, 3058, 3132, 3133, 3572},
	envelope.ConnectionFailed:     {1040, 1042, 1043, 1053, 1129, 1135, 1203, 1226, 1927, 3032, 3159, 3169},
	envelope.ConstraintViolation:  {1364, 1369, 1423, 3819},
	envelope.DataError: {
		1265, 1300, 1366, 1411, 1525, 1526, 1748, 1977, 3020, 3854, 3988, // values
		3140, 3141, 3143, 3149, 3153, 3165, // JSON and its paths
		1139, 3685, 3686, 3688, 3689, 3691, 3692, 3693, 3694, 3695, 3696, 3697, 3887, 3900, // regular expressions
	},
	envelope.DatabaseNotFound:  {1008, 1049},
	envelope.FunctionNotFound:  {1128, 1305, 1318, 1582, 1583, 1630},
	envelope.InvalidArgument:   {1210, 1390},
	envelope.PermissionDenied:  {1044, 1095, 1131, 1132, 1142, 1143, 1227, 1345, 1370, 1410, 1419, 1979, 3202, 3530, 3630, 3879},
	envelope.ReadOnlyViolation: {1036, 1207, 1836, 1874, 3989},
	// An ambiguous column has a constraint's SQLSTATE, and a missing account a failed login's.
	// The others are a subquery with two rows, and lists of columns that differ in length.
	envelope.SQLError:    {1052, 1133, 1058, 1136, 1222, 1241, 1242},
	envelope.SyntaxError: {1064, 1065, 1149},
	envelope.Timeout:     {1969, 3024, 3699},
})

// interruptions are the kinds of error that say nothing about the statement that met them.
var interruptions = []envelope.Code{envelope.Canceled, envelope.Timeout, envelope.ConnectionFailed}

// shared lists the numbers that have several meanings, with a part of the message
// that tells which. From 4000 on, MySQL and MariaDB number their errors apart.
var shared = []struct {
	number uint16
	part   string
	code   envelope.Code
}{
	{1064, "syntax error, unexpected", envelope.DataError}, // in the text of a full-text search
	{1091, "DROP COLUMN", envelope.ColumnNotFound},
	{1290, "read-only", envelope.ReadOnlyViolation},
	{1290, "read_only", envelope.ReadOnlyViolation},
	{1290, "secure-file-priv", envelope.PermissionDenied},
	{1305, "SAVEPOINT ", envelope.SQLError},
	{4031, "disconnected by the server", envelope.ConnectionFailed},
	{4150, "is blocked", envelope.AuthenticationFailed},
	{4151, "is locked", envelope.AuthenticationFailed},
}

var (
	missingName = regexp.MustCompile(`^Unknown (?:column|table) '(.+?)'|^Table '(.+)' doesn't exist|^Can't DROP (?:COLUMN )?['\x60](.+)['\x60]; check that (?:it|column/key) `)
	// constraintName finds a key, a check or a foreign key. MySQL puts the table's
	// name and a dot before a key's.
	constraintName = regexp.MustCompile(`(?s)^Duplicate entry .* for key '(?:[^.]*\.)?(.+)'$|^Check constraint '(.+)' is violated|` +
		"CONSTRAINT [`\"](.+?)[`\"] (?:FOREIGN KEY|failed for)")
)

// Server error numbers.
const (
	cannotDrop       = 1091
	signaledNotFound = 1643
	signaled         = 1644
)

// missingColumn marks MySQL's failure to drop a column, which it words as it does that for an index.
type missingColumn struct{ error }

func (e missingColumn) Unwrap() error { return e.error }

// explain adds to a server's error what only its statement can tell.
func (s *statement) explain(err error) error {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok || refusal.Number != cannotDrop || !s.verb.Is("ALTER") {
		return err
	}
	tokens, name := s.tokens(), dberror.Submatch(missingName, refusal.Message)
	for i, t := range tokens {
		if t.IsName() && t.Text == name && tokens.At(i-1).Is("DROP", "COLUMN") {
			return missingColumn{err}
		}
	}
	return err
}

// Diagnose implements [engine.Engine].
func (Engine) Diagnose(err error) (dberror.Diagnosis, bool) {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		d := diagnoseServer(e)
		if _, ok := errors.AsType[missingColumn](err); ok {
			d.Code = envelope.ColumnNotFound
		}
		return d, true
	}
	d := dberror.Diagnosis{Message: err.Error()}
	switch {
	case errors.Is(err, mysql.ErrInvalidConn):
		d.Code, d.Message = envelope.ConnectionFailed, "the connection to the server was lost: "+d.Message
	case errors.Is(err, mysql.ErrPktTooLarge), strings.HasPrefix(d.Message, "argument count mismatch (got: "):
		d.Code = envelope.InvalidArgument
	case errors.Is(err, mysql.ErrNoTLS), errors.Is(err, mysql.ErrOldProtocol), errors.Is(err, mysql.ErrMalformPkt),
		errors.Is(err, mysql.ErrPktSync), errors.Is(err, mysql.ErrPktSyncMul):
		d.Code = envelope.ConnectionFailed
	case errors.Is(err, mysql.ErrCleartextPassword), errors.Is(err, mysql.ErrNativePassword),
		errors.Is(err, mysql.ErrOldPassword), errors.Is(err, mysql.ErrUnknownPlugin):
		d.Code = envelope.AuthenticationFailed
	}
	return d, d.Code != ""
}

func diagnoseServer(e *mysql.MySQLError) dberror.Diagnosis {
	state := strings.TrimRight(string(e.SQLState[:]), "\x00")
	d := dberror.Diagnosis{
		Code:     cmp.Or(codes[e.Number], dberror.CodeOfSQLState(state)),
		Message:  e.Message,
		Missing:  dberror.Submatch(missingName, e.Message),
		SQLState: state,
	}
	for _, s := range shared {
		if s.number == e.Number && strings.Contains(e.Message, s.part) {
			d.Code = s.code
		}
	}
	switch { // a SIGNAL, whose number is its author's choice
	case strings.HasPrefix(state, "45"), e.Number == signaled && d.Code == envelope.SQLError:
		d.Code = envelope.ConstraintViolation
	case e.Number == signaledNotFound:
		d.Code = envelope.NotFound
	}
	if d.Code == envelope.ConstraintViolation {
		d.Constraint = dberror.Submatch(constraintName, e.Message)
	}
	return d
}
