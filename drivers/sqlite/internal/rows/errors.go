package rows

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
)

// codes maps primary result codes.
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
	sqlite3.SQLITE_PROTOCOL:   envelope.Conflict,
	sqlite3.SQLITE_RANGE:      envelope.InvalidArgument,
	sqlite3.SQLITE_READONLY:   envelope.ReadOnlyViolation,
	sqlite3.SQLITE_SCHEMA:     envelope.Conflict,
	sqlite3.SQLITE_TOOBIG:     envelope.DataError,
}

const collationAdvice = "An application defines that collation, as Android does LOCALIZED and UNICODE, and this connection lacks it. " +
	"Put COLLATE NOCASE or COLLATE BINARY after the column wherever it is compared, sorted or grouped."

const walAdvice = "To read a WAL database that no program is changing, add immutable=1 to the URL's parameters. " +
	"Otherwise let this user write the folder, or have the file's owner run PRAGMA journal_mode = DELETE."

// unusable explains the extended codes that SQLite calls an "attempt to write a
// readonly database", though a read can meet them.
var unusable = map[int]string{
	sqlite3.SQLITE_READONLY_DIRECTORY: "the database's folder cannot be written, so SQLite cannot create its -wal or -journal file. " + walAdvice,
	sqlite3.SQLITE_READONLY_CANTINIT:  "the database's -shm file cannot be written, and no other program keeps it up to date. " + walAdvice,
	sqlite3.SQLITE_READONLY_CANTLOCK:  "the database's -shm file cannot be locked. " + walAdvice,
	sqlite3.SQLITE_READONLY_RECOVERY:  "the database's -wal file needs recovery. Open the database once with write access.",
	sqlite3.SQLITE_READONLY_ROLLBACK:  "the database has an unfinished transaction to roll back. Open it once with write access.",
	sqlite3.SQLITE_READONLY_DBMOVED:   "the database's file was moved or deleted while it was open",
}

// messages tell apart the errors that share the code SQLITE_ERROR. A group
// captures the missing name.
var messages = []struct {
	pattern *regexp.Regexp
	code    envelope.Code
}{
	{searchText, envelope.DataError},
	{regexp.MustCompile(`^no such (?:table|view): (.+)`), envelope.TableNotFound},
	{regexp.MustCompile(`^no such column: (?:"(.+)"|(.+))|^table .+ has no column named (.+)`), envelope.ColumnNotFound},
	{regexp.MustCompile(`^cannot join using column (.+) - column not present|^unknown column "(.+)" in foreign key`), envelope.ColumnNotFound},
	{regexp.MustCompile(`^not authorized`), envelope.PermissionDenied},
	{regexp.MustCompile(`^no such function|^wrong number of arguments to function`), envelope.FunctionNotFound},
	{regexp.MustCompile(`^unknown database`), envelope.SchemaNotFound},
	{regexp.MustCompile(`syntax error$|^incomplete input|^unrecognized token`), envelope.SyntaxError},
	{regexp.MustCompile(`^malformed JSON|^integer overflow|^bad JSON path|^JSON (?:cannot hold|path error)|^ESCAPE expression must|^(?:LIKE or GLOB|REGEXP) pattern too|^invalid REGEXP pattern`), envelope.DataError},
}

var (
	// searchText matches what FTS3, FTS4 and FTS5 say about the text of a MATCH.
	searchText = regexp.MustCompile(`^(?:fts5: (?:syntax error|parser stack|\w+ queries are not)|(?:fts5|FTS) expression tree|unterminated string$|` +
		`unknown special query|expected integer, got|malformed MATCH expression)`)
	// constraintName finds the names that SQLite gives: those of a check, and of a
	// unique index on an expression. For a check without one it gives the expression.
	constraintName = regexp.MustCompile(`^CHECK constraint failed: ([\pL_][\pL\d_]*)$|^UNIQUE constraint failed: index '(.+)'$`)
	argumentError  = regexp.MustCompile(`^(missing (named )?argument|not enough args to execute query)`)
)

// Diagnose implements [engine.Engine].
func (Engine) Diagnose(err error) (dberror.Diagnosis, bool) {
	if unknown, ok := errors.AsType[unknownNameError](err); ok {
		return dberror.Diagnosis{Code: envelope.ColumnNotFound, Message: dberror.Abridge(unknown.Error()), Missing: unknown.name}, true
	}
	code, message, ok := ResultCode(err)
	if !ok {
		return dberror.Diagnosis{Code: envelope.InvalidArgument, Message: err.Error(), Guessed: true}, argumentError.MatchString(err.Error())
	}
	if cause, ok := unusable[code]; ok {
		return dberror.Diagnosis{Code: envelope.ConnectionFailed, Message: cause}, true
	}
	if code == sqlite3.SQLITE_NOMEM {
		return diagnoseMemory(), true
	}
	d := dberror.Diagnosis{
		Code:       cmp.Or(codes[code&primaryCode], envelope.SQLError),
		Message:    message,
		Constraint: dberror.Submatch(constraintName, message),
	}
	for _, m := range messages {
		if d.Code == envelope.SQLError && m.pattern.MatchString(message) {
			d.Code, d.Missing = m.code, dberror.Submatch(m.pattern, message)
		}
	}
	switch {
	case searchText.MatchString(message):
		d.Hint = searchAdvice
	case strings.HasPrefix(message, "no such collation sequence: "):
		d.Hint = collationAdvice
	}
	d.Message = dberror.Sentences(d.Message, d.Hint)
	return d, true
}
