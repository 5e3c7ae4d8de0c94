// Package rowhttp sends an envelope as an HTTP response.
//
//	rowhttp.Respond(w, r, func(ctx context.Context, w io.Writer) error {
//		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
//		defer cancel()
//		return rowjson.Query(ctx, w, db, "SELECT * FROM orders WHERE customer = $1", r.PathValue("id"))
//	})
//
// # Statuses
//
// A document that ends within 32 KiB has the status of its verdict: see
// [envelope.Code.HTTPStatus]. A longer one is streamed in flat memory. Its status
// is 200, and its verdict is at the end of the body.
//
// # Slow clients
//
// A query holds its connection until the client has taken its rows. A client that
// leaves one write blocked for 30 seconds is cut off. One that reads slowly is not,
// so give the call a deadline: half a second after it, a blocked write fails too.
package rowhttp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
)

// Respond sends the one envelope that fn writes to its writer, with Query, Exec or
// Capture. The verdict is held back until fn has returned, and fn's error has the
// last word: a commit that fails after the rows fails the response.
//
// To choose the code and the message, return an [*envelope.Error]. sql.ErrNoRows is
// sent as NOT_FOUND, a driver's error has its usual code, and any other error is
// INTERNAL_ERROR. The client is never shown the message of a failure of the 5xx
// kind. Respond returns the whole error, for the log, and nil after a success.
//
// fn may write a second envelope only in place of one that failed within 32 KiB,
// as a retry does. It may wrap its writer in one that passes each write on at once
// and unchanged, such as an [io.MultiWriter]. If fn panics, the response fails and
// the panic goes on up. fn's context ends when the client leaves or is cut off.
func Respond(w http.ResponseWriter, r *http.Request, fn func(ctx context.Context, w io.Writer) error) error {
	return Responder{}.Respond(w, r, fn)
}

// Responder holds the options of a response.
type Responder struct {
	// SuccessStatus is the 2xx status of a success, and 0 means 200. A streamed
	// document has 200 regardless, since it may yet fail.
	SuccessStatus int
}

// Respond is [Respond] with o's options.
func (o Responder) Respond(w http.ResponseWriter, r *http.Request, fn func(ctx context.Context, w io.Writer) error) error {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	res := &response{client: client{w: w, request: r, cancel: cancel}}
	defer res.client.wait()

	success := cmp.Or(o.SuccessStatus, http.StatusOK)
	if success/100 != 2 {
		return res.finish(ctx, success, fmt.Errorf("rowhttp: SuccessStatus is %d, and must be from 200 to 299", success))
	}
	returned := false
	defer func() {
		if !returned {
			res.client.closing = true
			_ = res.finish(ctx, success, errPanicked) // the panic is the error to report
		}
	}()
	err := fn(document.WithResponse(ctx, res), res)
	returned = true
	return res.finish(ctx, success, err)
}

var errPanicked = &envelope.Error{Code: envelope.InternalError, Summary: "the function panicked"}

// finish sends the verdict, given the error that the function returned under ctx.
// It returns what Respond does.
func (r *response) finish(ctx context.Context, success int, err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished = true
	if r.client.err == nil {
		err = r.sendVerdict(ctx, success, err)
	}
	switch {
	case errors.Is(r.client.err, errHeadAnswered):
		if errors.Is(err, errHeadAnswered) || errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	case r.client.err == nil:
		return err
	}
	return include(err, r.client.err)
}

func (r *response) sendVerdict(ctx context.Context, success int, err error) error {
	var failure *envelope.Error
	switch {
	case r.misuse != nil:
		err = include(err, r.misuse)
		failure = &envelope.Error{Code: envelope.InternalError}
	case err != nil:
		failure = failureOf(ctx, err)
	case r.ending == nil:
		err = errNoDocument
		failure = &envelope.Error{Code: envelope.InternalError}
	case r.ending.Failure != nil:
		err = r.ending.Failure
		failure = failureOf(ctx, err)
	default:
		r.client.sendLast(success, r.ending.Text)
		return nil
	}
	switch {
	case r.ending != nil:
		r.client.sendLast(failure.Code.HTTPStatus(), r.ending.Failed(public(failure)))
	case !r.client.started:
		r.client.sendLast(failure.Code.HTTPStatus(), []byte(document.Failure(defaultTool, public(failure))+"\n"))
	default:
		// The document was abandoned part-way. It stays cut off, which no client takes for a success.
	}
	return err
}

// defaultTool is the "tool" of a failure that came before any document.
const defaultTool = "run_query"

// include returns an error that holds both err and cause, and names cause once.
func include(err, cause error) error {
	if errors.Is(err, cause) {
		return err
	}
	return errors.Join(cause, err)
}
