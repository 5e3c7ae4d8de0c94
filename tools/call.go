package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/wrap"
)

// call is one call of a tool. This file applies what every tool has in common:
// the arguments, the source, the limits and the audit record.
type call struct {
	box    *toolbox
	def    *definition
	args   arguments
	source *source
	doc    document.Writer
	// callerName is known even if the caller may not make the call.
	callerName string
	// summary is that of a success. If it is "", the document counts its own rows.
	summary string
	// postscript ends the summary of a failure: what became of a write, or a hint.
	postscript string
	// exportedRows counts the rows of a file that has been written.
	exportedRows int
	// committing tells runOrGiveUp that a write may have reached its commit.
	committing *atomic.Bool
}

// answer returns the call's envelope and its verdict. A failed envelope has no data,
// since a model would take some of the rows for all of them.
func (c *call) answer(ctx context.Context, input string) (string, *envelope.Error) {
	start := time.Now()
	c.doc.Hold(c.box.documentOptions(c.def.name))
	failure := c.runWithinLimits(ctx, input)
	summary := c.successSummary()
	if failure != nil {
		failure.Summary = dberror.Sentences(dberror.Abridge(c.maskedSummary(failure.Summary)), c.postscript)
		c.doc.Discard()
	}
	text := c.doc.Text(summary, failure)
	c.audit(ctx, failure, len(text), time.Since(start))
	return text, failure
}

func (c *call) runWithinLimits(ctx context.Context, input string) (failure *envelope.Error) {
	defer func() {
		if p := recover(); p != nil {
			failure = panicFailure(p)
		}
	}()
	timeLimit := time.Now().Add(c.box.Timeout)
	// Plain keeps our queries out of any capture, and keeps a +envelope driver from encoding their rows.
	ctx, cancel := context.WithDeadline(wrap.Plain(ctx), timeLimit)
	defer cancel()

	err := c.run(ctx, input)
	if err == nil {
		return nil
	}
	failure = dberror.Failure(ctx, err)
	deadline, _ := ctx.Deadline() // the caller's, if that is earlier
	c.explainLimit(failure, deadline.Equal(timeLimit) && !time.Now().Before(timeLimit))
	if errors.As(err, new(unconfirmedError)) {
		c.postscript = dberror.Sentences(cursor.Unconfirmed, c.postscript)
	}
	return failure
}

func panicFailure(cause any) *envelope.Error {
	return dberror.New(envelope.InternalError, fmt.Sprintf("the tool panicked: %v", cause), nil)
}

// run fills the document.
func (c *call) run(ctx context.Context, input string) (err error) {
	if err := c.assumeCaller(ctx); err != nil {
		return err
	}
	if c.args, err = parseArguments(c.def, input); err != nil {
		return err
	}
	c.args.sql = cmp.Or(c.def.sql, c.args.sql)
	if !c.def.allSources || c.args.datasource != "" {
		if c.source, err = c.box.source(cmp.Or(c.def.source, c.args.datasource)); err != nil {
			return err
		}
	}
	if c.source != nil && c.source.embedded() {
		return c.runOrGiveUp(ctx)
	}
	return c.def.run(c, ctx)
}

func (c *call) successSummary() string { return cmp.Or(c.summary, c.doc.Summary()) }

// checkSize fails if the envelope of a success would now be over MaxBytes.
func (c *call) checkSize() error {
	if failure := c.doc.Check(c.successSummary()); failure != nil {
		return failure
	}
	return nil
}

// addNote ends the summary of a statement's success with text, and reports whether that fitted MaxBytes.
func (c *call) addNote(text string) bool {
	earlier := c.doc.Note
	c.doc.Note = dberror.Sentences(earlier, text)
	if c.checkSize() != nil {
		c.doc.Note = earlier
		return false
	}
	return true
}

func fail(code envelope.Code, format string, args ...any) error {
	return &envelope.Error{Code: code, Summary: fmt.Sprintf(format, args...)}
}
