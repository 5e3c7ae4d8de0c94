package rows

import (
	"cmp"
	"errors"
	"math"
	"reflect"
	"regexp"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
	"github.com/rowjson/rowjson/internal/dberror"
)

// primaryCode masks an extended result code.
const primaryCode = 0xff

// IsSQLError reports whether err puts the fault in the SQL or the schema, rather than in a
// lock, the file or a limit.
func IsSQLError(err error) bool {
	code, _, _ := ResultCode(err)
	return code&primaryCode == sqlite3.SQLITE_ERROR
}

// missingColumn returns the name in a "no such column" error, as SQLite has written it.
func missingColumn(err error) (name string, ok bool) {
	_, message, _ := ResultCode(err)
	return strings.CutPrefix(message, "no such column: ")
}

var (
	// moderncText is "description of the code: message (code)".
	moderncText = regexp.MustCompile(`(?s)^(?:[^:]*: )?(.*) \(\d+\)(?: \(SQLITE_BUSY\))?$`)
	// ncrucesText is "sqlite3: description of the code: message".
	ncrucesText = regexp.MustCompile(`(?s)^sqlite3: (?:[^:]*: )?(.*)`)
)

// ResultCode returns the extended code and SQLite's own message, from the first
// error in err's tree that has them.
func ResultCode(err error) (code int, message string, ok bool) {
	if err == nil {
		return 0, "", false
	}
	if code, message, ok := ownResultCode(err); ok {
		return code, message, true
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			if code, message, ok := ResultCode(err); ok {
				return code, message, true
			}
		}
	}
	return ResultCode(errors.Unwrap(err))
}

// ownResultCode knows a driver's error by the package of its type. Importing mattn's
// driver would need cgo, and ncruces's would link a second SQLite.
func ownResultCode(err error) (code int, message string, ok bool) {
	v := reflect.Indirect(reflect.ValueOf(err))
	if !v.IsValid() {
		return 0, "", false
	}
	switch v.Type().PkgPath() {
	case reflect.TypeFor[sqlite.Error]().PkgPath():
		if e, ok := err.(interface{ Code() int }); ok {
			return e.Code(), messageOf(err, moderncText), true
		}
	case Mattn:
		if v.Kind() == reflect.Struct && v.FieldByName("ExtendedCode").CanInt() && v.FieldByName("Code").CanInt() {
			return int(cmp.Or(v.FieldByName("ExtendedCode").Int(), v.FieldByName("Code").Int())), textOf(err), true
		}
	case Ncruces:
		// Its codes are errors themselves, and its Error type has a method that returns one.
		if method := reflect.ValueOf(err).MethodByName("ExtendedCode"); method.IsValid() {
			v = method.Call(nil)[0]
		}
		if v.CanUint() {
			return int(v.Uint() & math.MaxUint16), messageOf(err, ncrucesText), true
		}
	}
	return 0, "", false
}

// messageOf returns SQLite's own part of err's text, which is the group in form.
func messageOf(err error, form *regexp.Regexp) string {
	text := textOf(err)
	return cmp.Or(dberror.Submatch(form, text), text)
}

// textOf abridges a message that quotes a huge value, as "bad JSON path" can. Matching
// patterns against all of it would take minutes.
func textOf(err error) string {
	text := err.Error()
	if len(text) > capi.LongestMessage {
		return dberror.Abridge(text)
	}
	return text
}
