package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/stream"
)

// call is the state of one call of a tool.
type call struct {
	box     *toolbox
	def     *definition
	args    arguments
	source  *source
	doc     document.Writer
	summary string // "" leaves it to doc
	// aftermath ends the summary of a failure: what became of a write, or a hint.
	aftermath string
}

// errTimeLimit wraps the context's error, since net/http returns a cause in its place.
var errTimeLimit = fmt.Errorf("the tool's time limit: %w", context.DeadlineExceeded)

// answer returns the call's envelope. A failed one has no data: a model would
// take some of the rows for all of them.
func (c *call) answer(ctx context.Context, input string) (string, *envelope.Error) {
	start := time.Now()
	c.doc.Hold(c.box.documentOptions(c.def.name))
	failure := c.attempt(ctx, input)
	if failure != nil {
		failure.Summary = dberror.Sentences(abridge(c.hideSecrets(failure.Summary)), c.aftermath)
		c.doc.Discard()
	}
	text := c.doc.Text(cmp.Or(c.summary, c.doc.Summary()), failure)
	c.audit(ctx, failure, len(text), time.Since(start))
	return text, failure
}

func (c *call) attempt(ctx context.Context, input string) (failure *envelope.Error) {
	defer func() {
		if p := recover(); p != nil {
			failure = dberror.New(envelope.InternalError, fmt.Sprintf("the tool panicked: %v", p), nil)
		}
	}()
	// Plain keeps catalog queries out of any capture, and whole on a +envelope driver.
	ctx, cancel := context.WithTimeoutCause(context.WithValue(ctx, stream.Key{}, stream.Plain{}), c.box.Timeout, errTimeLimit)
	defer cancel()

	if failure = dberror.Failure(ctx, c.run(ctx, input)); failure == nil {
		return nil
	}
	switch {
	case failure.Code == envelope.Timeout && errors.Is(context.Cause(ctx), errTimeLimit):
		advice := "Narrow the query, or split the work."
		if errors.As(failure, new(connectError)) {
			advice = "It was still waiting for a connection: the server is not answering, or the pool is busy."
		}
		failure.Summary = fmt.Sprintf("the call was stopped at the time limit of %v. %s", c.box.Timeout, advice)
	case failure.Code == envelope.ResultTooLarge && c.def.shorten != "":
		limit, _, _ := strings.Cut(failure.Summary, ". ")
		failure.Summary = dberror.Sentences(limit, c.def.shorten)
	}
	return failure
}

func (c *call) run(ctx context.Context, input string) (err error) {
	if c.args, err = parseArguments(c.def, input); err != nil {
		return err
	}
	if c.def.name != listDatasourcesTool || c.args.datasource != "" {
		if c.source, err = c.box.source(c.args.datasource); err != nil {
			return err
		}
	}
	if err := c.def.run(c, ctx); err != nil {
		return err
	}
	return c.fits()
}

// fits reports whether the document is within MaxBytes.
func (c *call) fits() error {
	if failure := c.doc.Check(cmp.Or(c.summary, c.doc.Summary())); failure != nil {
		return failure
	}
	return nil
}

// abridge takes the middle out of a message that quotes a huge value.
func abridge(message string) string {
	const kept = 1 << 10 // at each end
	if len(message) <= 4*kept {
		return message
	}
	return fmt.Sprintf("%s [%d bytes left out] %s", message[:kept], len(message)-2*kept, message[len(message)-kept:])
}

func fail(code envelope.Code, format string, args ...any) error {
	return &envelope.Error{Code: code, Summary: fmt.Sprintf(format, args...)}
}
