package rowhttp

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/capture"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/options"
	"github.com/rowjson/rowjson/internal/origin"
)

// Error returns an error that makes [Respond] answer with status, from 400 to 599, and
// show message to the client. An empty message stands for the status's usual text.
// The error is an [*envelope.Error] with the code that is nearest to status.
func Error(status int, message string) error {
	if status < 400 || status > 599 {
		return fmt.Errorf("rowhttp: the status of an Error is %d, and must be from 400 to 599: %s", status, message)
	}
	return &envelope.Error{Code: codeOf(status), Summary: cmp.Or(message, http.StatusText(status)), Err: statusError(status)}
}

// statusError is the cause within an [Error].
type statusError int

func (s statusError) Error() string { return fmt.Sprint("HTTP status ", int(s)) }

func codeOf(status int) envelope.Code {
	switch status {
	case http.StatusUnauthorized:
		return envelope.AuthenticationFailed
	case http.StatusForbidden:
		return envelope.PermissionDenied
	case http.StatusNotFound, http.StatusGone:
		return envelope.NotFound
	case http.StatusConflict, http.StatusPreconditionFailed, http.StatusLocked, http.StatusTooManyRequests:
		return envelope.Conflict
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return envelope.Timeout
	case http.StatusServiceUnavailable:
		return envelope.ConnectionFailed
	}
	if status < http.StatusInternalServerError {
		return envelope.InvalidArgument
	}
	return envelope.InternalError
}

// failureOf finds the code for the error of a function that ran under ctx.
func failureOf(ctx context.Context, err error) *envelope.Error {
	failure := capture.Explain(ctx, err, nil)
	unexplained := failure.Code == envelope.SQLError || failure.Code == envelope.InternalError
	if unexplained && errors.Is(err, sql.ErrNoRows) {
		return &envelope.Error{Code: envelope.NotFound}
	}
	origin.MarkReported(failure, failure.Summary)
	return failure
}

// fixedSummaries replace the database's messages, which can hold SQL, addresses, the
// name of an account and the values of other rows.
var fixedSummaries = map[envelope.Code]string{
	envelope.InvalidArgument:     "the request is not valid",
	envelope.DataError:           "a value is not valid",
	envelope.PermissionDenied:    "permission was denied",
	envelope.NotFound:            "no row was found",
	envelope.ConstraintViolation: "the request conflicts with a rule or with stored data",
	envelope.Conflict:            "the request conflicted with another one, and can be tried again",
	envelope.Canceled:            "the request was canceled",
	envelope.ConnectionFailed:    "the database is not available",
	envelope.Timeout:             "the request took too long",
	envelope.ResultTooLarge:      "the result is too large",
}

// forClient returns the status of failure, and what a client may see of it.
func forClient(failure *envelope.Error) (int, *envelope.Error) {
	status, summary := failure.Code.HTTPStatus(), origin.OwnWords(failure, failure.Summary)
	if chosen, ok := errors.AsType[statusError](failure); ok && codeOf(int(chosen)) == failure.Code {
		status = int(chosen)
	} else if status >= http.StatusInternalServerError {
		summary = "" // the program wrote it for its log
	}
	summary = cmp.Or(dberror.Redact(summary), fixedSummaries[failure.Code], "the server could not complete the request")
	if summary != failure.Summary && errors.Is(failure, dberror.ErrMayHaveWritten) { // a client that retries has to know
		summary += ", and " + dberror.ErrMayHaveWritten.Error()
	}
	return status, &envelope.Error{Code: failure.Code, Summary: summary}
}

// successHeaders describe the body that the handler meant to send.
var successHeaders = []string{
	"Cdn-Cache-Control", "Surrogate-Control", "Expires", "Etag", "Last-Modified", "Content-Disposition", "Content-Length", "Location",
}

// sendFailure sends failure in place of all that res holds. In a response that is already
// streaming, it ends the document as a failed one.
func (o Responder) sendFailure(res *response, failure *envelope.Error) {
	c := &res.client
	status, shown := forClient(failure)
	if c.streaming {
		if res.ended { // otherwise the document stays cut off
			c.send(c.request.Context(), res.ending.AppendFailedEnd(res.buf[:res.ending.DataLen], shown))
		}
		return
	}
	h := c.w.Header()
	for _, name := range successHeaders {
		h.Del(name)
	}
	h.Set("Cache-Control", "no-store") // a cache may keep a 404 that says nothing
	if !strings.HasPrefix(h.Get("Content-Type"), "application/json") {
		h.Del("Content-Type")
	}
	if o.OnError != nil {
		h.Set("X-Content-Type-Options", "nosniff")
		o.OnError(c.w, c.request, status, shown)
		if c.panicking {
			_ = http.NewResponseController(c.w).Flush() // the panic is the error to report
		}
		return
	}
	c.sendWhole(status, "application/json", []byte(document.Failure(cmp.Or(res.ending.Tool, options.QueryTool), shown)+"\n"))
}
