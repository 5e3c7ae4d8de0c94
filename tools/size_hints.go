package tools

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
)

// explainLimit rewords a failure that one of the tools' own limits has caused,
// with a hint that suits the call.
func (c *call) explainLimit(failure *envelope.Error, pastTimeLimit bool) {
	if failure.Code == envelope.Timeout && pastTimeLimit {
		hint := "Narrow the query, or split the work."
		if errors.As(failure, new(connectError)) {
			hint = "It was still waiting for a connection: the server is not answering, or the pool is busy."
		}
		failure.Summary = fmt.Sprintf("the call was stopped at the time limit of %v. %s", c.box.Timeout, hint)
	}
	if limit, ok := errors.AsType[*document.LimitError](failure); ok {
		o := *limit
		if o.Bytes { // a success needs room for its summary too, so fewer rows may fit than were read
			o.Rows, o.Widest = c.doc.Fitting()
			o.Widest = cmp.Or(limit.Widest, o.Widest)
		}
		failure.Summary = dberror.Sentences(limit.Error(), c.def.sizeHint(c, o))
	}
}

// whatFitted returns a sentence about the rows that MaxBytes had room for, or "" for MaxRows.
func whatFitted(o document.LimitError) string {
	fitted := document.Count(o.Rows, "row") + " fitted"
	switch {
	case !o.Bytes:
		return ""
	case o.Rows == 0:
		fitted = "Not even one row fitted"
	}
	if o.Widest == "" {
		return fitted + "."
	}
	return fmt.Sprintf("%s, and the widest column is %s.", fitted, quoted(o.Widest))
}

// fixedHint is for a tool whose way under a limit is always the same.
func fixedHint(text string) func(*call, document.LimitError) string {
	return func(*call, document.LimitError) string { return text }
}

func (c *call) previewSizeHint(o document.LimitError) string {
	text := "Select fewer columns, or part of a long value, with run_query."
	switch {
	case !o.Bytes:
		text = fmt.Sprintf("Lower limit to %d.", o.Rows)
	case o.Rows > 0:
		text = fmt.Sprintf("Lower limit to %d, or select fewer columns with run_query.", o.Rows)
	}
	return dberror.Sentences(whatFitted(o), text)
}

func (c *call) statementSizeHint(o document.LimitError) string {
	s := c.tokens()
	var text string
	switch explained := s.Explained(); {
	case len(explained) < len(s) && (explained.IsQuery() || explained.ChangesRows()):
		text = "A plan cannot be cut short: explain a smaller part of the statement, or ask for less detail."
	case s.ChangesRows() && o.Bytes:
		text = "Return fewer or shorter columns, or leave out RETURNING."
	case s.ChangesRows():
		text = "Leave out RETURNING, or change fewer rows at a time."
	case !s.IsQuery():
		text = "This statement takes no LIMIT: ask for less, or get the same from a SELECT."
	default:
		text = c.querySizeHint(o)
	}
	return dberror.Sentences(whatFitted(o), text)
}

// querySizeHint names LIMIT last, and with a warning: a model that follows it takes
// the rows that it gets for all of them.
func (c *call) querySizeHint(o document.LimitError) string {
	text := "Aggregate, filter or select fewer columns"
	switch {
	case !o.Bytes:
		text = "Aggregate or filter"
	case o.Rows == 0:
		text = "Select fewer columns, or part of a long value with substr"
	}
	if o.Bytes && c.def.parameter(fileParameter.name) != nil {
		text += `, or pass "file" to save every row for the user`
	}
	if o.Rows == 0 {
		return text + "."
	}
	return text + fmt.Sprintf(". LIMIT %d would fit, but gives only a part of the rows.", o.Rows)
}
