package envelope

import "encoding/json"

// Code names a kind of failure, in the same way on every engine.
type Code string

// The error codes.
const (
	InvalidArgument      Code = "INVALID_ARGUMENT"
	UnknownTool          Code = "UNKNOWN_TOOL"
	DatasourceNotFound   Code = "DATASOURCE_NOT_FOUND"
	DatabaseNotFound     Code = "DATABASE_NOT_FOUND"
	SchemaNotFound       Code = "SCHEMA_NOT_FOUND"
	TableNotFound        Code = "TABLE_NOT_FOUND"
	ColumnNotFound       Code = "COLUMN_NOT_FOUND"
	FunctionNotFound     Code = "FUNCTION_NOT_FOUND"
	NotFound             Code = "NOT_FOUND" // fewer rows than Options.MinRows
	SyntaxError          Code = "SYNTAX_ERROR"
	DataError            Code = "DATA_ERROR"
	ConstraintViolation  Code = "CONSTRAINT_VIOLATION"
	PermissionDenied     Code = "PERMISSION_DENIED"
	ReadOnlyViolation    Code = "READ_ONLY_VIOLATION"
	LimitRequired        Code = "LIMIT_REQUIRED"
	ResultTooLarge       Code = "RESULT_TOO_LARGE"
	Conflict             Code = "CONFLICT" // deadlock, serialization failure or busy: worth a retry
	Timeout              Code = "TIMEOUT"
	Canceled             Code = "CANCELED"
	ConnectionFailed     Code = "CONNECTION_FAILED"
	AuthenticationFailed Code = "AUTHENTICATION_FAILED"
	SQLError             Code = "SQL_ERROR" // any other database error
	InternalError        Code = "INTERNAL_ERROR"
)

// MarshalJSON writes the empty code as null.
func (c Code) MarshalJSON() ([]byte, error) {
	if c == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(c))
}

// Error is the failure that a complete document reports.
type Error struct {
	Code    Code
	Summary string
	// Err is the cause, usually the driver's own error. It may be nil.
	Err error
	// SQLState is the database's five-character code, where it gives one.
	SQLState string
	// Constraint names the constraint that was violated, where the database does.
	Constraint string
}

// Error returns the code and the summary.
func (e *Error) Error() string { return string(e.Code) + ": " + e.Summary }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
