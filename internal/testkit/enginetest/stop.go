package enginetest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/internal/testkit/proxy"
)

// Stack is what stands between database/sql and the bare driver.
type Stack struct {
	Name  string
	Build func(driver.Driver) driver.Driver
	// Unwrapped says that rowjson's wrapper is not part of it.
	Unwrapped bool
}

var wrappedStack = Stack{Name: "wrapped", Build: rowjson.Wrap}

// stacks need no middleware from elsewhere.
var stacks = []Stack{
	{Name: "bare", Build: func(d driver.Driver) driver.Driver { return d }, Unwrapped: true},
	wrappedStack,
	{Name: "wrapped twice", Build: func(d driver.Driver) driver.Driver { return rowjson.Wrap(rowjson.Wrap(d)) }},
}

// RunStopping checks, for each stack, route and reason, that when a call returns
// early its statement is over on the server, or that its summary says that this
// could not be confirmed. It may say so only where there is no way to stop.
func RunStopping(t *testing.T, s Subject, stacks ...Stack) {
	d := s.database(t)
	var monitor *dbtest.Monitor
	if !d.InProcess() {
		monitor = d.Monitor(t)
	}
	bare := d.Open(t, s.Driver)

	// Most of a trial is waiting, so they run side by side whatever -parallel says.
	var trials sync.WaitGroup
	busy, connected := make(chan struct{}, 1), make(chan struct{}, 12)
	if s.Costly {
		connected = make(chan struct{}, 2)
	}
	for _, stack := range stacks {
		name := "enginetest-" + rand.Text()
		sql.Register(name, stack.Build(bare.Driver()))
		tried := routes
		if s.Costly && stack.Name != wrappedStack.Name {
			tried = routes[:1]
		}
		for _, route := range tried {
			for _, reason := range reasons {
				readsToTheEnd := s.ReadsPastLimit && route.inTransaction && reason.code == envelope.ResultTooLarge
				if !reason.applies(d, route) || readsToTheEnd {
					continue
				}
				turn := connected
				locksFile := route.writes && d.InProcess()
				if !reason.deadLink && (reason.streams || !s.Sleeps || locksFile) {
					turn = busy
				}
				trials.Go(func() {
					turn <- struct{}{}
					done := sync.OnceFunc(func() { <-turn })
					defer done()
					t.Run(stack.Name+"/"+route.name+"/"+reason.name, func(t *testing.T) {
						trial := &trial{T: t, subject: s, stack: stack, route: route, reason: reason, monitor: monitor, giveWay: done}
						trial.run(d, name)
					})
				})
			}
		}
	}
	trials.Wait()
	var rows int
	if err := bare.QueryRow("SELECT count(*) FROM t").Scan(&rows); err != nil || rows != 3 {
		t.Errorf("t has %d rows after writes that were all stopped, want 3: %v", rows, err)
	}
}

// A trial is one row of the table.
type trial struct {
	*testing.T
	subject Subject
	stack   Stack
	route   route
	reason  reason
	monitor *dbtest.Monitor // nil in process, as is proxy
	proxy   *proxy.Proxy
	giveWay func() // lets the next trial start

	db          *sql.DB
	tx          *sql.Tx // for a route that is in one
	placeholder string
	marker      string // a word that only this trial's statement has
	ctx         context.Context
	cancel      context.CancelFunc
	maxRows     int
	out         strings.Builder
	writer      io.Writer
}

func (t *trial) run(d *dbtest.Database, driverName string) {
	t.marker, t.writer = "trial_"+strings.ToLower(rand.Text()), &t.out
	t.placeholder = d.Placeholder(1)
	if t.monitor != nil {
		d, t.proxy = d.ThroughProxy(t)
		defer t.monitor.Kill(t, t.marker)
	}
	var settings []string
	if !t.reason.streams {
		settings = t.subject.SlowSettings
	}
	t.db = d.Open(t, driverName, settings...)
	if !t.stack.Unwrapped {
		t.db.SetMaxOpenConns(1) // a cancel must not wait for the pool
	}
	check(t, t.db.Ping())
	if t.route.inTransaction {
		var err error
		t.tx, err = t.db.Begin()
		check(t, err)
	}
	t.ctx, t.cancel = context.WithCancel(t.Context())
	defer t.cancel()

	interrupt := t.reason.prepare(t)
	returned := make(chan error, 1)
	go func() { returned <- t.route.call(t, t.statement()) }()
	interrupt()
	// The contract is 5 s. The rest is for a busy machine, and for connecting.
	patience := 9 * time.Second
	if !t.reason.deadLink {
		patience = time.Minute
	}
	select {
	case err := <-returned:
		t.checkVerdict(err)
	case <-time.After(patience):
		t.Errorf("the call has not returned %v after its reason to stop", patience)
		if t.proxy != nil {
			t.proxy.Close()
		}
	}
}

func (t *trial) statement() string {
	query := t.subject.Slow
	if t.reason.streams {
		query = t.subject.Endless
	}
	query = "SELECT * FROM (" + query + ") " + t.marker
	if t.route.writes {
		return "INSERT INTO t (id) " + query
	}
	return query
}

func (t *trial) checkVerdict(err error) {
	mayBeUnconfirmed := t.reason.deadLink || t.subject.CannotStop
	unconfirmed := mayBeUnconfirmed // a failed writer has no summary that could say
	if t.reason.code == "" {
		if !errors.Is(err, errDiskFull) {
			t.Errorf("got %v, want the writer's error", err)
		}
	} else {
		e := envelopetest.Want(t, t.out.String(), t.reason.code)
		unconfirmed = strings.Contains(e.Summary, cursor.Unconfirmed)
		if unconfirmed && !mayBeUnconfirmed || !unconfirmed && t.reason.deadLink {
			t.Errorf("the summary is: %s", e.Summary)
		}
	}
	if t.reason.deadLink {
		t.proxy.Close()
		return
	}
	if t.monitor != nil && !unconfirmed {
		// Nothing that is sent after the call has returned may count.
		thaw := t.proxy.Freeze()
		dbtest.Eventually(t, "the server has stopped the statement", func() bool { return len(t.monitor.Running(t, t.marker)) == 0 })
		thaw()
	}
	var next strings.Builder
	_ = rowjson.Query(t.Context(), &next, t.db, "SELECT 5") // the document has the verdict
	if e := envelopetest.Decode(t, next.String()); result(e) != "[[5]]" {
		t.Errorf("the next query gave %s: %s", result(e), e.Summary)
	}
}

// awaitStatement waits until the trial's statement is running.
func (t *trial) awaitStatement() {
	if t.monitor == nil {
		time.Sleep(20*time.Millisecond + t.subject.HeadStart) // there is nobody to ask, and a cancel before the start has to work too
		return
	}
	dbtest.Eventually(t, "the server runs the statement", func() bool { return len(t.monitor.Running(t, t.marker)) > 0 })
}

// A reason is why a statement has to stop.
type reason struct {
	name     string
	code     envelope.Code // "" if the call returns its writer's error
	streams  bool          // it needs a statement that sends rows
	network  bool          // it needs a proxy
	deadLink bool
	// prepare is called before the call starts, and interrupt while it runs.
	prepare func(*trial) (interrupt func())
}

func (r reason) applies(d *dbtest.Database, to route) bool {
	impossible := r.network && d.InProcess() || r.streams && to.writes || r.code == "" && to.tool
	return !impossible
}

var errDiskFull = errors.New("the disk is full")

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errDiskFull }

var reasons = []reason{
	{name: "timeout", code: envelope.Timeout, prepare: func(t *trial) func() {
		ctx, cancel := context.WithTimeout(t.ctx, 60*time.Millisecond+t.subject.HeadStart)
		t.ctx = ctx
		t.Cleanup(cancel)
		return func() {}
	}},
	{name: "cancel", code: envelope.Canceled, prepare: func(t *trial) func() {
		return func() {
			t.awaitStatement()
			t.cancel()
		}
	}},
	{name: "cancel overtakes its statement", code: envelope.Canceled, network: true, prepare: func(t *trial) func() {
		held, release := t.proxy.Hold(t.marker)
		return func() {
			<-held
			t.cancel()
			time.Sleep(50 * time.Millisecond)
			release()
		}
	}},
	{name: "limit", code: envelope.ResultTooLarge, streams: true, prepare: func(t *trial) func() {
		t.maxRows = 3
		return func() {}
	}},
	{name: "failed writer", streams: true, prepare: func(t *trial) func() {
		t.ctx, t.writer = context.Background(), fullDisk{}
		return func() {}
	}},
	{name: "dead link", code: envelope.Canceled, network: true, deadLink: true, prepare: func(t *trial) func() {
		return func() {
			t.awaitStatement()
			t.proxy.Freeze()
			t.monitor.Kill(t, t.marker) // the client cannot tell, and the server is spared the work
			t.cancel()
			t.giveWay()
		}
	}},
}
