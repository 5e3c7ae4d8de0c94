package capture

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/origin"
)

// unseen are the errors that database/sql raises without asking the driver.
var unseen = []error{sql.ErrNoRows, sql.ErrTxDone, sql.ErrConnDone, context.Canceled, context.DeadlineExceeded}

// errorLog keeps the latest errors of drivers. It is safe for concurrent use.
type errorLog struct {
	mu   sync.Mutex
	errs []error
}

func (l *errorLog) add(err error) {
	const kept = 32
	l.mu.Lock()
	defer l.mu.Unlock()
	l.errs = append(l.errs[max(0, len(l.errs)+1-kept):], err)
}

func (l *errorLog) latest() []error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.errs)
}

// failedConnects is shared by all captures. database/sql also connects in the
// background, under a context of its own, and hands the error to any waiting call.
var failedConnects errorLog

// NoteConnect remembers a driver's failure to connect, if it is the network's. Any other,
// such as a bare io.EOF, could be mistaken for an error of the application's own.
func NoteConnect(err error) {
	if _, ok := errors.AsType[net.Error](err); ok {
		failedConnects.add(err)
	}
}

// Explain returns a new failure for the error of an application's function. The error
// is a database's if its type says so, or if it wraps or quotes a failure to connect
// or one of noted, the errors that the driver has returned. Otherwise it is internal.
func Explain(ctx context.Context, verdict error, noted []error) *envelope.Error {
	own, _ := errors.AsType[*envelope.Error](verdict)
	if own != nil && own.Code != "" {
		failure := dberror.Failure(ctx, verdict)
		origin.SetOwnWords(failure, origin.OwnWords(own, own.Summary))
		return failure
	}
	if d, ok := dberror.Diagnose(verdict); ok && !d.Guessed {
		return dberror.Failure(ctx, verdict)
	}
	for _, cause := range slices.Backward(slices.Concat(failedConnects.latest(), unseen, noted)) {
		if text := cause.Error(); errors.Is(verdict, cause) || text != "" && strings.Contains(verdict.Error(), text) {
			failure := dberror.Failure(ctx, cause)
			failure.Err = errors.Join(verdict, cause)
			return failure
		}
	}
	return dberror.New(envelope.InternalError, verdict.Error(), verdict)
}
