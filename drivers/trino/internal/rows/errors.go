package rows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// codes lists Trino's errors by name, as it seldom sends a SQLSTATE.
var codes = dberror.Index(map[envelope.Code][]string{
	envelope.Canceled:       {"USER_CANCELED", "ADMINISTRATIVELY_KILLED", "ABANDONED_QUERY"},
	envelope.ColumnNotFound: {"COLUMN_NOT_FOUND"},
	envelope.Conflict:       {"TRANSACTION_CONFLICT", "ADMINISTRATIVELY_PREEMPTED", "QUERY_QUEUE_FULL", "CLUSTER_OUT_OF_MEMORY"},
	envelope.ConnectionFailed: {
		"SERVER_STARTING_UP", "SERVER_SHUTTING_DOWN", "NO_NODES_AVAILABLE", "REMOTE_HOST_GONE", "TOO_MANY_REQUESTS_FAILED",
		"PAGE_TRANSPORT_ERROR", "PAGE_TRANSPORT_TIMEOUT", "CATALOG_UNAVAILABLE", "CATALOG_NOT_AVAILABLE",
	},
	envelope.ConstraintViolation: {"CONSTRAINT_VIOLATION"},
	envelope.DataError: {
		"DIVISION_BY_ZERO", "INVALID_CAST_ARGUMENT", "INVALID_FUNCTION_ARGUMENT", "INVALID_LITERAL", "NUMERIC_VALUE_OUT_OF_RANGE",
		"JSON_INPUT_CONVERSION_ERROR", "JSON_OUTPUT_CONVERSION_ERROR",
		"INVALID_JSON_LITERAL", "JSON_VALUE_RESULT_ERROR", "PATH_EVALUATION_ERROR",
	},
	envelope.DatabaseNotFound:  {"CATALOG_NOT_FOUND", "MISSING_CATALOG_NAME"},
	envelope.FunctionNotFound:  {"FUNCTION_NOT_FOUND", "PROCEDURE_NOT_FOUND", "OPERATOR_NOT_FOUND"},
	envelope.InvalidArgument:   {"QUERY_TEXT_TOO_LARGE"},
	envelope.PermissionDenied:  {"PERMISSION_DENIED", "QUERY_REJECTED"},
	envelope.ReadOnlyViolation: {"READ_ONLY_VIOLATION"},
	envelope.SchemaNotFound:    {"SCHEMA_NOT_FOUND", "MISSING_SCHEMA_NAME"},
	envelope.SyntaxError:       {"SYNTAX_ERROR"},
	envelope.TableNotFound:     {"TABLE_NOT_FOUND", "MISSING_TABLE"},
	envelope.Timeout:           {"EXCEEDED_TIME_LIMIT", "EXCEEDED_CPU_LIMIT", "OPTIMIZER_TIMEOUT"},
})

var (
	position     = regexp.MustCompile(`^line \d+:\d+: `)
	noOperator   = regexp.MustCompile(`Cannot (apply operator|check if|negate)|IN value and list items|of LIKE expression|for LIKE expression|result of subquery must be of the same type`)
	missingTable = regexp.MustCompile(`Table '"?([^'".]+)"?\..+' does not exist`)
	missingName  = regexp.MustCompile(`(?:Table|Column) '(.+)' (?:does not exist|cannot be resolved)|does not exist in target table: (.+)|` +
		`UPDATE SET target column (.+) doesn't exist`)
)

// BlameCatalog corrects err, the failure of s. For a write, Trino reports a missing table
// even if the whole catalog is missing, so BlameCatalog asks whether the catalog exists.
func BlameCatalog(ctx context.Context, s cursor.Statement, err error) error {
	e, ok := errors.AsType[*trino.ErrTrino](err)
	if !ok || e.ErrorName != "TABLE_NOT_FOUND" {
		return err
	}
	name := dberror.Submatch(missingTable, e.Message)
	if name == "" {
		return err
	}
	_, answer := cursor.Statement{Conn: s.Conn, SQL: "SHOW SCHEMAS FROM " + sqltext.Quote(name, `"`) + " LIKE ''"}.ExecPrepared(ctx)
	if e, ok := errors.AsType[*trino.ErrTrino](answer); ok && e.ErrorName == "CATALOG_NOT_FOUND" {
		e.ErrorLocation = trino.ErrorLocation{} // it is a place in our own SQL
		return answer
	}
	return err
}

func diagnose(err error) (dberror.Diagnosis, bool) {
	if e, ok := errors.AsType[*trino.ErrTrino](err); ok {
		return diagnoseServer(e), true
	}
	if e, ok := errors.AsType[*trino.ErrQueryFailed](err); ok {
		return diagnoseHTTP(e), true
	}
	if e, ok := errors.AsType[trino.UnsupportedArgError](err); ok {
		return dberror.Diagnosis{Code: envelope.SQLError, Message: e.Error()}, true
	}
	return dberror.Diagnosis{Code: envelope.Canceled, Message: err.Error()}, errors.Is(err, trino.ErrQueryCancelled)
}

func diagnoseServer(e *trino.ErrTrino) dberror.Diagnosis {
	d := dberror.Diagnosis{
		Code:     cmp.Or(codes[e.ErrorName], envelope.SQLError),
		Message:  cmp.Or(e.Message, e.ErrorName),
		Missing:  dberror.Submatch(missingName, e.Message),
		SQLState: e.SqlState,
	}
	if e.ErrorName == "TYPE_MISMATCH" && noOperator.MatchString(e.Message) {
		d.Code = envelope.FunctionNotFound
	}
	// The planner reports a cluster without workers as an internal error.
	if d.Code == envelope.SQLError && strings.HasPrefix(e.Message, "No nodes available") {
		d.Code = envelope.ConnectionFailed
	}
	// A cancel that comes while a query is analysed can make the analysis fail first.
	if d.Code == envelope.SQLError && strings.HasPrefix(e.Message, "Query not registered: ") {
		d.Code = envelope.Canceled
	}
	if at := e.ErrorLocation; at.LineNumber > 0 && !position.MatchString(d.Message) {
		d.Message = fmt.Sprintf("line %d:%d: %s", at.LineNumber, at.ColumnNumber, d.Message)
	}
	if e.ErrorName == "MISSING_SCHEMA_NAME" || e.ErrorName == "MISSING_CATALOG_NAME" {
		d.Message = dberror.Sentences(d.Message, "Write the name as catalog.schema.table.")
	}
	return d
}

// diagnoseHTTP takes a request that got no answer from Trino's SQL engine.
func diagnoseHTTP(e *trino.ErrQueryFailed) dberror.Diagnosis {
	d := dberror.Diagnosis{Code: envelope.ConnectionFailed, Message: strings.TrimSpace(fmt.Sprint(e.Reason))}
	if e.StatusCode != 0 {
		d.Message = fmt.Sprintf("HTTP %d: %.500s", e.StatusCode, d.Message)
	}
	switch e.StatusCode {
	case http.StatusUnauthorized:
		d.Code = envelope.AuthenticationFailed
	case http.StatusForbidden:
		d.Code = envelope.PermissionDenied
	case http.StatusBadRequest, http.StatusRequestHeaderFieldsTooLarge:
		d.Code = envelope.InvalidArgument
	}
	return d
}
