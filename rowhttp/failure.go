package rowhttp

import (
	"context"
	"database/sql"
	"errors"
	"net/http"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/capture"
	"github.com/rowjson/rowjson/internal/dberror"
)

// failureOf finds the code and the summary for the error of a function that ran under ctx.
func failureOf(ctx context.Context, err error) *envelope.Error {
	failure := capture.Explain(ctx, err, nil)
	unexplained := failure.Code == envelope.SQLError || failure.Code == envelope.InternalError
	if unexplained && errors.Is(err, sql.ErrNoRows) {
		return &envelope.Error{Code: envelope.NotFound, Summary: "no row was found"}
	}
	return failure
}

// public returns failure as a client may see it. The message of a failure on the
// server's side can hold SQL, table names and addresses.
func public(failure *envelope.Error) *envelope.Error {
	if failure.Code.HTTPStatus() < http.StatusInternalServerError {
		return failure
	}
	summary := "the server could not complete the request"
	switch failure.Code {
	case envelope.Timeout:
		summary = "the request took too long"
	case envelope.ConnectionFailed:
		summary = "the database is not available"
	case envelope.ResultTooLarge:
		summary = "the result is too large"
	}
	if errors.Is(failure, dberror.ErrMayHaveWritten) { // a client that retries has to know
		summary += ", and " + dberror.ErrMayHaveWritten.Error()
	}
	return &envelope.Error{Code: failure.Code, Summary: summary}
}
