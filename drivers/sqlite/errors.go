package sqlite

import (
	"cmp"
	"errors"
	"reflect"
	"regexp"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
)

var codes = map[int]envelope.Code{
	sqlite3.SQLITE_AUTH:       envelope.PermissionDenied,
	sqlite3.SQLITE_BUSY:       envelope.Conflict,
	sqlite3.SQLITE_CANTOPEN:   envelope.ConnectionFailed,
	sqlite3.SQLITE_CONSTRAINT: envelope.ConstraintViolation,
	sqlite3.SQLITE_INTERRUPT:  envelope.Canceled,
	sqlite3.SQLITE_LOCKED:     envelope.Conflict,
	sqlite3.SQLITE_MISMATCH:   envelope.DataError,
	sqlite3.SQLITE_NOTADB:     envelope.ConnectionFailed,
	sqlite3.SQLITE_PERM:       envelope.PermissionDenied,
	sqlite3.SQLITE_RANGE:      envelope.InvalidArgument,
	sqlite3.SQLITE_READONLY:   envelope.ReadOnlyViolation,
	sqlite3.SQLITE_TOOBIG:     envelope.DataError,
}

// messages tell apart the errors that share the code SQLITE_ERROR. A group
// captures the missing name.
var messages = []struct {
	pattern *regexp.Regexp
	code    envelope.Code
}{
	{regexp.MustCompile(`^no such (?:table|view): (.+)`), envelope.TableNotFound},
	{regexp.MustCompile(`^no such column: (?:"(.+)"|(.+))|^table .+ has no column named (.+)`), envelope.ColumnNotFound},
	{regexp.MustCompile(`^no such function|^wrong number of arguments to function`), envelope.FunctionNotFound},
	{regexp.MustCompile(`^unknown database`), envelope.SchemaNotFound},
	{regexp.MustCompile(`syntax error$|^incomplete input|^unrecognized token`), envelope.SyntaxError},
	{regexp.MustCompile(`^malformed JSON|^integer overflow|^bad JSON path`), envelope.DataError},
}

var (
	// decorated is modernc's "description of the code: message (code)".
	decorated     = regexp.MustCompile(`(?s)^(?:[^:]*: )?(.*) \(\d+\)(?: \(SQLITE_BUSY\))?$`)
	argumentError = regexp.MustCompile(`^(missing (named )?argument|not enough args to execute query)`)
)

func diagnose(err error) (dberror.Diagnosis, bool) {
	code, message, ok := resultCode(err)
	if !ok {
		return dberror.Diagnosis{Code: envelope.InvalidArgument, Message: err.Error(), Guessed: true}, argumentError.MatchString(err.Error())
	}
	const primary = 0xff
	d := dberror.Diagnosis{Code: cmp.Or(codes[code&primary], envelope.SQLError), Message: message}
	for _, m := range messages {
		if d.Code == envelope.SQLError && m.pattern.MatchString(message) {
			d.Code, d.Missing = m.code, dberror.Submatch(m.pattern, message)
		}
	}
	return d, true
}

func resultCode(err error) (code int, message string, ok bool) {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code(), cmp.Or(dberror.Submatch(decorated, e.Error()), e.Error()), true
	}
	// mattn's error has an exported field and no method; importing it would need cgo.
	for ; err != nil; err = errors.Unwrap(err) {
		if v := reflect.ValueOf(err); v.Kind() == reflect.Struct && v.Type().PkgPath() == mattn {
			if field := v.FieldByName("Code"); field.CanInt() {
				return int(field.Int()), err.Error(), true
			}
		}
	}
	return 0, "", false
}
