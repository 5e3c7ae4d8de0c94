// Package call runs one Query or Exec, from its start to its verdict.
//
// Where it can, a call holds a driver's connection and has the engine run the statement
// on it (send.go, direct.go). A capture, middleware above a wrapped driver, and a Querier
// of the program's own have to see the statement go by. It is then sent through
// database/sql (through.go), and a wrapped connection hands it back to the call (serve.go).
package call

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"io"
	"sync"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/options"
	"github.com/rowjson/rowjson/internal/wrap"
)

// Streamer is what a rowjson.Streamer is made of, so that an engine's own entry
// points can take one.
type Streamer struct{ options options.Options }

// NewStreamer returns a Streamer with o.
func NewStreamer(o options.Options) *Streamer { return &Streamer{o} }

// Options returns s's options.
func (s *Streamer) Options() *options.Options { return &s.options }

// Call is one Query or Exec: a statement on its way into a document.
type Call struct {
	ctx     context.Context
	options *options.Options
	doc     document.Writer
	plan    cursor.Plan
	copier  cursor.Copier
	engine  engine.Engine
	// unshared says that no middleware has seen any part of the call, so another may reuse it.
	unshared bool

	// The rest is for a call on database/sql.
	request       *wrap.Request
	sql           string
	args          []any
	returnsRows   bool
	inTransaction bool
	driverPath    string // for an [engine.Unsent]

	conn        *sql.Conn // set if the call has taken it from a pool
	lease       *lease    // set if the connection is the program's, which can use it meanwhile
	lostToPanic bool      // a panic has gone through database/sql

	// Hooks and middleware can send other statements under the call's context, from any
	// goroutine, and keep it for longer than the call lasts.
	mu         sync.Mutex
	sending    bool // the statement is on its way through database/sql
	hasStandIn bool // a served query has stand-in rows, which are still open
	served     []*served
	prepared   driver.Stmt // the call's own

	argsRoom  [4]any
	namedRoom [4]driver.NamedValue
}

var calls = sync.Pool{New: func() any { return new(Call) }}

// BeginQuery starts the document of a Query. The call must be finished.
func (s *Streamer) BeginQuery(ctx context.Context, w io.Writer) *Call {
	return s.begin(ctx, w, s.options.DocumentFor(options.QueryTool))
}

// BeginExec starts the document of an Exec, to which no limit applies.
func (s *Streamer) BeginExec(ctx context.Context, w io.Writer) *Call {
	return s.begin(ctx, w, s.options.ExecDocument())
}

func (s *Streamer) begin(ctx context.Context, w io.Writer, o document.Options) *Call {
	c := calls.Get().(*Call)
	c.ctx, c.options, c.plan = ctx, &s.options, s.options.Plan()
	c.copier.Doc, c.copier.Plan = &c.doc, &c.plan
	c.doc.Stream(ctx, w, o)
	return c
}

// ReleaseEarly has c release conn, on another goroutine, if the context ends while the
// writer is blocked. The caller still has to release it afterwards.
func (c *Call) ReleaseEarly(conn cursor.Releaser) { c.copier.Conn = conn }

// Limited reports whether the document may stop the query before its end.
func (c *Call) Limited() bool { return c.doc.Limited() }

// QueryOn runs s on a connection that the caller holds, with no database/sql in between.
// args are its arguments as the program gave them.
func (c *Call) QueryOn(e engine.Engine, s cursor.Statement, args []any) error {
	c.unshared = true
	s.InTransaction, c.plan.Query.Args = s.InTransaction && c.Limited(), args
	if err := c.open(c.ctx, e, e, s); err != nil {
		return err
	}
	return c.copier.Copy()
}

// ExecOn is QueryOn for a statement that returns no rows.
func (c *Call) ExecOn(e engine.Engine, s cursor.Statement) error {
	c.engine = e
	return c.exec(c.ctx, s, func(context.Context) (driver.Result, error) { return engine.Run(c.copier.Watch, e, s) })
}

func (c *Call) open(ctx context.Context, e engine.Engine, opener engine.Opener, s cursor.Statement) (err error) {
	if c.plan.Values, err = engine.Types(ctx, e, s); err != nil {
		return err
	}
	return engine.Query(ctx, e, opener, s, &c.copier)
}

// exec watches s while run runs it, and adds its result.
func (c *Call) exec(ctx context.Context, s cursor.Statement, run func(context.Context) (driver.Result, error)) (err error) {
	if c.copier.Watch, err = engine.Watch(ctx, c.engine, s); err != nil {
		return err
	}
	result, err := engine.Exec(c.copier.Watch, run)
	c.addResult(s.SQL, result, err)
	return err
}

// addResult adds an element for each statement of query that has succeeded.
func (c *Call) addResult(query string, result driver.Result, err error) {
	outcomes, ok := result.(engine.Outcomes)
	if !ok && err == nil {
		c.addOutcome(engine.Outcome(c.engine, query, result))
	}
	for _, outcome := range outcomes {
		c.addOutcome(outcome)
	}
}

func (c *Call) addOutcome(o document.Outcome) {
	c.doc.Begin(c.plan.Header(nil))
	c.doc.EndStatement(o)
}

// Finish ends the document with err, the result of the call's statement. It
// returns the writer's error, or else the failure that the document reports.
// c must not be used afterwards.
func (c *Call) Finish(err error) error {
	failure := c.options.Failure(c.ctx, err)
	if failure == nil {
		failure = c.doc.Check(c.doc.Summary())
	}
	watch := c.copier.Watch
	matchedNothing := err == nil && failure != nil && failure.Code == envelope.NotFound && c.doc.FoundNothing() && watch.ReturnsAllItWrites()
	if failure != nil && !matchedNothing {
		watch.AddCaveat(failure)
	}
	err = c.doc.Finish(failure)
	if c.doc.WriterFailed() {
		return watch.WithCaveat(err)
	}
	if c.unshared && err == nil && c.ctx.Err() == nil { // the context's end starts goroutines that use c
		*c = Call{}
		calls.Put(c)
	}
	return err
}
