// Package rowhttp sends the result of a query as an HTTP response.
//
//	rowhttp.Respond(w, r, func(ctx context.Context, w io.Writer) error {
//		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
//		defer cancel()
//		return rowjson.Query(ctx, w, db, "SELECT * FROM orders WHERE customer = $1", r.PathValue("id"))
//	})
//
// # Statuses
//
// A response of up to 1 MiB is held until the function has returned, and has the
// status of its verdict: see [envelope.Code.HTTPStatus]. A longer one is streamed
// in flat memory, with the status 200. If that fails, the connection is broken, so
// that no client or cache takes the response for a success.
//
// # What a client sees
//
// The message of a database never reaches the client, since it can quote other
// people's rows. A failure has a fixed summary, unless the program has written one.
// Of a Capture, the client gets only the results that have a name.
//
// # Slow clients
//
// A streaming query holds its connection until the client has taken its rows. A client
// that leaves one write blocked for 30 seconds is cut off. One that reads slowly is
// not, so give the call a deadline: half a second after it, a blocked write fails too.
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

// Respond sends the one document that fn writes to its writer, with Query, Exec or
// Capture. The document's end is held back until fn has returned, and fn's error has
// the last word: a commit that fails after the rows fails the response.
//
// To choose the status and the message, return an [Error]. To choose the code, return
// an [*envelope.Error], whose summary is shown with a 4xx status. sql.ErrNoRows is
// sent as NOT_FOUND, a driver's error has its usual code, and any other error is
// INTERNAL_ERROR. Respond returns the whole error, for the log, and nil after a success.
//
// fn may write a second document in place of one that failed before any of it was
// sent, as a retry does. It may wrap its writer in one that passes each write on at
// once and unchanged, such as an [io.MultiWriter]. If fn panics, the response fails
// and the panic goes on up. fn's context ends when the client leaves or is cut off.
//
// Middleware whose ResponseWriter has no Unwrap method hides the connection. To break
// a failed stream there, Respond logs the error and panics with [http.ErrAbortHandler].
func Respond(w http.ResponseWriter, r *http.Request, fn func(ctx context.Context, w io.Writer) error) error {
	return Responder{}.Respond(w, r, fn)
}

// Responder holds the options of a response.
type Responder struct {
	// SuccessStatus is the 2xx status of a success. 0 means 200, or 204 when there is no
	// document, as after an Exec outside the envelope. A streamed response always has 200.
	SuccessStatus int
	// Buffer is how many bytes are held back before a response streams, and 0 means
	// 1 MiB. A document of up to 32 KiB is always held, and so is a Capture.
	Buffer int
	// ETag gives an ETag to a 200 response to GET or HEAD that fits the buffer, and
	// answers a matching If-None-Match with 304. An ETag that the handler has set is kept.
	ETag bool
	// OnError, if set, sends a failure in place of the failed envelope. It writes the
	// status and the body. e has a code and a summary, both fit to show to the client.
	// It is not called once a response has begun to stream.
	OnError func(w http.ResponseWriter, r *http.Request, status int, e *envelope.Error)
}

const defaultBuffer = 1 << 20

// Respond is [Respond] with o's options.
func (o Responder) Respond(w http.ResponseWriter, r *http.Request, fn func(ctx context.Context, w io.Writer) error) error {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	res := newResponse(client{w: w, request: r, cancel: cancel}, cmp.Or(o.Buffer, defaultBuffer))
	defer res.client.wait()

	returned := false
	defer func() {
		if !returned {
			res.client.panicking = true
			_ = o.finish(ctx, res, errPanicked) // the panic is the error to report
		}
	}()
	err := o.check()
	if err == nil {
		err = fn(document.WithResponse(ctx, res), res)
	}
	returned = true
	return o.finish(ctx, res, err)
}

var errPanicked = &envelope.Error{Code: envelope.InternalError, Summary: "the function panicked"}

func (o Responder) check() error {
	switch {
	case o.SuccessStatus != 0 && o.SuccessStatus/100 != 2:
		return fmt.Errorf("rowhttp: SuccessStatus is %d, and must be from 200 to 299", o.SuccessStatus)
	case o.Buffer < 0:
		return fmt.Errorf("rowhttp: Buffer is %d, and must not be negative", o.Buffer)
	}
	return nil
}

// finish sends what res still holds, given the error that the function returned
// under ctx. It returns what Respond does.
func (o Responder) finish(ctx context.Context, res *response, err error) error {
	res.close()
	defer res.release()
	c := &res.client
	if c.err == nil {
		var failure *envelope.Error
		if failure, err = res.verdict(ctx, err); failure != nil {
			o.sendFailure(res, failure)
		} else {
			o.sendSuccess(res)
		}
	}
	if errors.Is(c.err, errHeadAnswered) {
		if errors.Is(err, errHeadAnswered) || errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	}
	if c.err != nil {
		err = joinOnce(err, c.err)
	}
	if err != nil && (c.streaming || c.err != nil) {
		c.breakConnection(err)
	}
	return err
}

// joinOnce returns an error that holds both err and cause, and names cause once.
func joinOnce(err, cause error) error {
	if errors.Is(err, cause) {
		return err
	}
	return errors.Join(cause, err)
}
