// Package options holds a Streamer's options once they are checked, and applies
// them in the same way to every kind of call.
package options

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/origin"
)

// The default values of an envelope's "tool".
const (
	QueryTool = "run_query"
	ExecTool  = "execute_sql"
)

// Options are rowjson.Options. The zero value is the defaults.
type Options struct {
	Document document.Options
	Types    bool
	Engine   engine.Engine // nil unless the program has named one

	// These are the program's Rules.Encoder and Rules.Failure, or nil.
	EncoderRule func(cursor.Column) (encode.Func, envelope.Type)
	FailureRule func(error) *envelope.Error
}

// DocumentFor returns the options of a Query's or a Capture's document. Its "tool" is
// defaultTool, unless the program has chosen another.
func (o *Options) DocumentFor(defaultTool string) document.Options {
	d := o.Document
	d.Tool, d.MinRowsAffected = cmp.Or(d.Tool, defaultTool), 0
	return d
}

// ExecDocument returns the options of an Exec's document, to which no limit on rows or
// bytes applies.
func (o *Options) ExecDocument() document.Options {
	d := &o.Document
	return document.Options{Tool: cmp.Or(d.Tool, ExecTool), Format: d.Format, MinRowsAffected: d.MinRowsAffected}
}

// EngineFor returns the engine to use for a driver whose engine was detected as this one.
func (o *Options) EngineFor(detected engine.Engine) engine.Engine {
	switch {
	case o.Engine == nil, engine.Known(detected):
		return detected
	case detected == engine.Mock:
		return engine.MockOf(o.Engine)
	}
	return o.Engine
}

// Plan returns a plan for one statement's columns. The caller sets its Values.
func (o *Options) Plan() cursor.Plan {
	p := cursor.Plan{Override: o.EncoderRule, Types: o.Types || o.Document.Format.IsCSV(), MaxRowBytes: cursor.MaxRowBytes(o.Document.MaxBytes)}
	if o.Document.Rename != nil {
		p.MaxRowBytes = 0 // a large cell may be one that is left out
	}
	return p
}

// Failure returns what a document reports for the error of a database call under
// ctx. It returns nil for nil.
func (o *Options) Failure(ctx context.Context, err error) *envelope.Error {
	return o.Overrule(err, dberror.Failure(ctx, err))
}

// Overrule returns the failure that the program's Rules.Failure gives for err. If it gives
// none, Overrule returns usual, which is the failure that the engine gives.
func (o *Options) Overrule(err error, usual *envelope.Error) (failure *envelope.Error) {
	if _, decided := errors.AsType[*envelope.Error](err); decided || err == nil {
		return usual
	}
	if usual.Code == envelope.InvalidArgument { // a program's arguments do not fit its own SQL, which is no client's fault
		usual.Code = envelope.SQLError
	}
	if o.FailureRule == nil {
		return usual
	}
	defer func() {
		if cause := recover(); cause != nil {
			failure = dberror.New(envelope.InternalError, fmt.Sprintf("Rules.Failure panicked: %v", cause), err)
		}
	}()
	own := o.FailureRule(err)
	if own == nil {
		return usual
	}
	// The program may return the same Error each time, so it is copied.
	failure = dberror.New(cmp.Or(own.Code, usual.Code), cmp.Or(own.Summary, usual.Summary), errors.Join(own, err))
	origin.SetOwnWords(failure, own.Summary)
	failure.SQLState, failure.Constraint = cmp.Or(own.SQLState, usual.SQLState), cmp.Or(own.Constraint, usual.Constraint)
	return failure
}
