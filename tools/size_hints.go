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
		o := overflow{rows: limit.Rows, bytes: limit.Bytes}
		if limit.Bytes {
			o.rows, o.widest = c.doc.Fitting()
			o.widest = cmp.Or(limit.Widest, o.widest)
		}
		failure.Summary = dberror.Sentences(limit.Error(), c.def.sizeHint(c, o))
	}
}

// overflow is what is known of a result that has passed MaxRows or MaxBytes.
type overflow struct {
	rows   int    // how many would have fitted
	bytes  bool   // the limit is MaxBytes
	widest string // a column, or "" if it is not known
}

func (o overflow) String() string {
	fitted := document.Count(o.rows, "row") + " fitted"
	switch {
	case !o.bytes:
		return ""
	case o.rows == 0:
		fitted = "Not even one row fitted"
	}
	if o.widest == "" {
		return fitted + "."
	}
	return fmt.Sprintf("%s, and the widest column is %s.", fitted, quoted(o.widest))
}

// fixedHint is for a tool whose way under a limit is always the same.
func fixedHint(text string) func(*call, overflow) string {
	return func(*call, overflow) string { return text }
}

func (c *call) previewSizeHint(o overflow) string {
	text := "Select fewer columns, or part of a long value, with run_query."
	switch {
	case !o.bytes:
		text = fmt.Sprintf("Lower limit to %d.", o.rows)
	case o.rows > 0:
		text = fmt.Sprintf("Lower limit to %d, or select fewer columns with run_query.", o.rows)
	}
	return dberror.Sentences(o.String(), text)
}

func (c *call) statementSizeHint(o overflow) string {
	s := c.tokens()
	var text string
	switch explained := s.Explained(); {
	case len(explained) < len(s) && (explained.IsQuery() || explained.ChangesRows()):
		text = "A plan cannot be cut short: explain a smaller part of the statement, or ask for less detail."
	case s.ChangesRows() && o.bytes:
		text = "Return fewer or shorter columns, or leave out RETURNING."
	case s.ChangesRows():
		text = "Leave out RETURNING, or change fewer rows at a time."
	case !s.IsQuery():
		text = "This statement takes no LIMIT: ask for less, or get the same from a SELECT."
	default:
		text = c.querySizeHint(o)
	}
	return dberror.Sentences(o.String(), text)
}

// querySizeHint names LIMIT last, and with a warning: a model that follows it takes
// the rows that it gets for all of them.
func (c *call) querySizeHint(o overflow) string {
	text := "Aggregate, filter or select fewer columns"
	switch {
	case !o.bytes:
		text = "Aggregate or filter"
	case o.rows == 0:
		text = "Select fewer columns, or part of a long value with substr"
	}
	if o.bytes && c.def.parameter(fileParameter.name) != nil {
		text += `, or pass "file" to save every row for the user`
	}
	if o.rows == 0 {
		return text + "."
	}
	return text + fmt.Sprintf(". LIMIT %d would fit, but gives only a part of the rows.", o.rows)
}
