package capture

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
)

// unseen are the errors that database/sql raises without asking the driver.
var unseen = []error{sql.ErrNoRows, sql.ErrTxDone, sql.ErrConnDone, context.Canceled, context.DeadlineExceeded}

// failedConnects belong to no one capture: database/sql also connects in the
// background, under a context of its own, and hands the error to whoever waits.
var failedConnects Recorder

// NoteConnect remembers a driver's failure to connect.
func NoteConnect(err error) { failedConnects.Note(err) }

func notedConnects() []error {
	failedConnects.mu.Lock()
	defer failedConnects.mu.Unlock()
	var specific []error
	for _, err := range failedConnects.noted {
		if errors.As(err, new(net.Error)) { // a bare io.EOF could be anybody's
			specific = append(specific, err)
		}
	}
	return specific
}

// Explain finds the code for the error of an application's function. That error is the
// application's own, unless its type shows that it is a database's, or it wraps or
// quotes a failure to connect or one of noted, the errors that the driver has returned.
func Explain(ctx context.Context, verdict error, noted []error) *envelope.Error {
	own, _ := errors.AsType[*envelope.Error](verdict)
	if d, ok := dberror.Diagnose(verdict); ok && !d.Guessed || own != nil && own.Code != "" {
		return dberror.Failure(ctx, verdict)
	}
	for _, cause := range slices.Backward(slices.Concat(notedConnects(), unseen, noted)) {
		if text := cause.Error(); errors.Is(verdict, cause) || text != "" && strings.Contains(verdict.Error(), text) {
			failure := dberror.Failure(ctx, cause)
			failure.Err = errors.Join(verdict, cause)
			return failure
		}
	}
	return dberror.New(envelope.InternalError, verdict.Error(), verdict)
}
