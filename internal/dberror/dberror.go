// Package dberror turns the errors of drivers into the codes and summaries of
// envelopes, and keeps passwords out of them.
package dberror

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/rowjson/rowjson/envelope"
)

// Diagnosis is what an engine makes of one of its errors.
type Diagnosis struct {
	Code envelope.Code
	// Message is the database's own, with its position and hint.
	Message string
	// Missing is the name that was not found, if the error gives it.
	Missing string
	// Hint is the end of Message, if the database gave a hint.
	Hint string
	// SQLState and Constraint are set where the server gives them.
	SQLState, Constraint string
	// Guessed says that the error is not of a driver's own type. It was recognised
	// by its text or by a type that any code may return, so it is the database's
	// only if it is known to come from a database call.
	Guessed bool
}

// ErrMayHaveWritten is wrapped by a failure whose statement has written, or may have.
var ErrMayHaveWritten = errors.New("whatever the statement wrote may have taken effect")

// diagnosers is written only while packages are initialised.
var diagnosers []func(error) (Diagnosis, bool)

// Register adds an engine's way to recognise the errors of its drivers.
func Register(diagnose func(error) (Diagnosis, bool)) { diagnosers = append(diagnosers, diagnose) }

// Failure turns an error from a database call under ctx into the failure that
// a document reports. It returns nil for nil.
func Failure(ctx context.Context, err error) *envelope.Error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*envelope.Error](err); ok && failure.Code != "" {
		copied := New(failure.Code, failure.Summary, err)
		copied.SQLState, copied.Constraint = failure.SQLState, failure.Constraint
		return copied
	}
	d, ok := Diagnose(err)
	if !ok {
		return New(envelope.SQLError, err.Error(), err)
	}
	// Drivers report a context's end as a cancelled statement, a broken
	// connection or a finished transaction, whichever they notice first.
	interrupted := d.Code == envelope.Canceled || d.Code == envelope.Timeout ||
		d.Code == envelope.ConnectionFailed || errors.Is(err, sql.ErrTxDone)
	if ctxErr := ended(ctx); ctxErr != nil && interrupted {
		d, _ = diagnoseStandard(ctxErr)
		if !errors.Is(err, ctxErr) {
			err = errors.Join(err, ctxErr)
		}
	}
	failure := New(d.Code, d.Message, err)
	failure.SQLState, failure.Constraint = d.SQLState, d.Constraint
	return failure
}

// ended is like ctx.Err, but does not wait for the context's timer. A dialer
// copies the deadline to its socket, and so can fail a moment before that fires.
func ended(ctx context.Context) error {
	if deadline, ok := ctx.Deadline(); ok && ctx.Err() == nil && !time.Now().Before(deadline) {
		return context.DeadlineExceeded
	}
	return ctx.Err()
}

// Diagnose asks each engine about err, and then falls back on what all drivers share.
func Diagnose(err error) (Diagnosis, bool) {
	if d, ok := DiagnoseDriver(err); ok {
		return d, true
	}
	return diagnoseStandard(err)
}

// DiagnoseDriver recognises only the errors of the registered engines' drivers,
// and errors that give a SQLSTATE.
func DiagnoseDriver(err error) (Diagnosis, bool) {
	for _, diagnose := range diagnosers {
		if d, ok := diagnose(err); ok {
			return d, true
		}
	}
	var coded interface{ SQLState() string }
	if errors.As(err, &coded) {
		return Diagnosis{Code: CodeOfSQLState(coded.SQLState()), Message: err.Error(), SQLState: coded.SQLState()}, true
	}
	return Diagnosis{}, false
}

// argumentError matches errors that database/sql gives only as text. They are the
// program's fault, and not that of whoever supplied the values.
var argumentError = regexp.MustCompile(`sql: (converting argument|expected \d+ arguments|driver does not support the use of Named)`)

func diagnoseStandard(err error) (Diagnosis, bool) {
	d := Diagnosis{Message: err.Error()}
	switch {
	case errors.Is(err, context.Canceled):
		d.Code, d.Message = envelope.Canceled, "the call was canceled"
	case isNetwork(err):
		d.Code, d.Guessed = envelope.ConnectionFailed, true
	case errors.Is(err, context.DeadlineExceeded):
		d.Code, d.Message = envelope.Timeout, "the call ran past its deadline"
	case errors.Is(err, driver.ErrBadConn), errors.Is(err, sql.ErrConnDone), strings.Contains(d.Message, "sql: database is closed"):
		d.Code = envelope.ConnectionFailed
	case argumentError.MatchString(d.Message), errors.Is(err, sql.ErrTxDone), errors.Is(err, sql.ErrNoRows):
		d.Code = envelope.SQLError
	}
	return d, d.Code != ""
}

// isNetwork reports whether err comes from the network or from a TLS handshake.
func isNetwork(err error) bool {
	return has[*net.OpError](err) || has[*net.DNSError](err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed) ||
		has[*tls.CertificateVerificationError](err) || has[tls.RecordHeaderError](err) ||
		// A driver that verifies the certificate itself returns these.
		has[x509.UnknownAuthorityError](err) || has[x509.HostnameError](err) || has[x509.CertificateInvalidError](err)
}

func has[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// Index turns lists of an engine's errors, by code, into a table to look them up in.
func Index[K comparable](lists map[envelope.Code][]K) map[K]envelope.Code {
	codes := map[K]envelope.Code{}
	for code, keys := range lists {
		for _, key := range keys {
			codes[key] = code
		}
	}
	return codes
}

// New returns a failure whose summary is message without any password.
func New(code envelope.Code, message string, cause error) *envelope.Error {
	return &envelope.Error{Code: code, Summary: Redact(message), Err: cause}
}
