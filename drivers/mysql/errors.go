package mysql

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
)

// numbers lists the server errors whose SQLSTATE does not tell their kind.
var numbers = map[envelope.Code][]uint16{
	envelope.AuthenticationFailed: {1130, 1524, 1698, 1820, 1862, 3118, 3955, 4151}, // 1524, a missing plugin, also greets unknown users
	envelope.Canceled:             {1317},
	envelope.ColumnNotFound:       {1072},
	envelope.Conflict:             {1020, 1205, 3572},
	envelope.ConnectionFailed:     {1129, 1203, 1226, 1927, 4031},
	envelope.ConstraintViolation:  {1364, 3819},
	envelope.DataError:            {1265, 1300, 1366, 1411, 3140, 3141},
	envelope.DatabaseNotFound:     {1008, 1049},
	envelope.FunctionNotFound:     {1305, 1630},
	envelope.InvalidArgument:      {1210},
	envelope.PermissionDenied:     {1044, 1095, 1142, 1143, 1227, 1370},
	envelope.ReadOnlyViolation:    {1290, 1836},
	envelope.SQLError:             {1052}, // an ambiguous column, though its SQLSTATE is a constraint's
	envelope.SyntaxError:          {1064, 1065, 1149},
	envelope.Timeout:              {1969, 3024},
}

var codes = func() map[uint16]envelope.Code {
	codes := map[uint16]envelope.Code{}
	for code, list := range numbers {
		for _, number := range list {
			codes[number] = code
		}
	}
	return codes
}()

var missingName = regexp.MustCompile(`^Unknown (?:column|table) '(.+?)'|^Table '(.+)' doesn't exist`)

func diagnose(err error) (dberror.Diagnosis, bool) {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return dberror.Diagnosis{
			Code:     cmp.Or(codes[e.Number], dberror.CodeOfSQLState(string(e.SQLState[:]))),
			Message:  e.Message,
			SQLState: strings.TrimRight(string(e.SQLState[:]), "\x00"),
			Missing:  dberror.Submatch(missingName, e.Message),
		}, true
	}
	d := dberror.Diagnosis{Message: err.Error()}
	switch {
	case errors.Is(err, mysql.ErrInvalidConn):
		d.Code, d.Message = envelope.ConnectionFailed, "the connection to the server was lost: "+d.Message
	case errors.Is(err, mysql.ErrNoTLS):
		d.Code = envelope.ConnectionFailed
	case errors.Is(err, mysql.ErrCleartextPassword), errors.Is(err, mysql.ErrNativePassword),
		errors.Is(err, mysql.ErrOldPassword), errors.Is(err, mysql.ErrUnknownPlugin):
		d.Code = envelope.AuthenticationFailed
	}
	return d, d.Code != ""
}
