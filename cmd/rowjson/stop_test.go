package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// holdTime is how long a test keeps a packet back. A command that did not wait for
// it would be gone by then.
const holdTime = 200 * time.Millisecond

// slowQuery returns a query of one row that takes ten minutes or more. A
// dbtest.Monitor finds it by its column's name.
func slowQuery(d *dbtest.Database) string {
	return "SELECT 1 AS slow_" + d.Database + map[string]string{
		"postgres": " FROM pg_sleep(600)",
		// MySQL may take a KILL for the end of the SLEEP, which then returns 1, and go on.
		"mysql": " FROM DUAL WHERE sleep(600) = 0",
		// All of MariaDB's SLEEPs share one lock, on which a KILL can stall them.
		"mariadb": " FROM DUAL WHERE master_gtid_wait('7-7-999999999', 600) = 0",
		"trino":   " FROM tpch.sf100000.lineitem WHERE comment = ''",
	}[d.Engine]
}

func slowInsert(d *dbtest.Database) string { return "INSERT INTO w " + slowQuery(d) }

// callLine returns a request to run sql, on one line.
func callLine(tool, sql string) string {
	text, _ := json.Marshal(sql) // a string always marshals
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":{"sql":%s}}}`+"\n", tool, text)
}

const initializeLine = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}` + "\n"

// A starter has the command run sql, and returns a function that tells it to stop.
type starter func(t *testing.T, url, sql string) (p *process, stop func() error)

func startCommand(args ...string) starter {
	return func(t *testing.T, url, sql string) (*process, func() error) {
		p := command(t, append(args[:len(args):len(args)], "--db", url, sql)...)
		check(t, p.Start())
		return p, func() error { return p.Process.Signal(os.Interrupt) }
	}
}

func startOnStdio(bySignal bool) starter {
	return func(t *testing.T, url, sql string) (*process, func() error) {
		p := command(t, "serve", "--allow-writes", "--timeout=10m", "--db", url)
		p.Stdout = nil
		in, inErr := p.StdinPipe()
		out, outErr := p.StdoutPipe()
		check(t, errors.Join(inErr, outErr, p.Start()))
		fmt.Fprint(in, initializeLine, callLine("execute_sql", sql))
		if bySignal {
			return p, func() error { return p.Process.Signal(os.Interrupt) }
		}
		return p, func() error { return errors.Join(out.Close(), in.Close()) }
	}
}

// startOverHTTP stops by dropping the request and signalling the server at once, so
// that the server has a call to finish which no client is waiting for.
func startOverHTTP(t *testing.T, url, sql string) (*process, func() error) {
	p := command(t, "serve", "--allow-writes", "--timeout=10m", "--db", url, "--http", "127.0.0.1:0")
	check(t, p.Start())
	p.stderr.await(t, "/mcp\n")
	drop := post(t, listening.FindStringSubmatch(p.stderr.String())[1], callLine("execute_sql", sql))
	return p, func() error {
		drop()
		return p.Process.Signal(os.Interrupt)
	}
}

var starters = map[string]starter{
	"query":               startCommand("query"),
	"call":                startCommand("call", "--allow-writes", "--timeout=10m", "execute_sql"),
	"serve, signal":       startOnStdio(true),
	"serve, pipes closed": startOnStdio(false),
	"serve, client gone":  startOverHTTP,
}

// wantStopped waits for p to end. By then its statement must be over, and undone.
func wantStopped(t *testing.T, p *process, d *dbtest.Database, monitor *dbtest.Monitor) {
	t.Helper()
	status := exitStatus(p.Wait())
	if running := monitor.Running(t, "slow_"+d.Database); running != nil {
		monitor.Kill(t, "slow_"+d.Database)
		t.Errorf("the command has ended, and its statement runs on as %s", running)
	}
	if p.Args[1] == "serve" && status != 0 {
		t.Errorf("exit status %d", status)
	}
	if p.Args[1] != "serve" {
		if e := envelopetest.Want(t, p.stdout.String(), envelope.Canceled); strings.Contains(e.Summary, cursor.Unconfirmed) {
			t.Errorf("the summary is %q", e.Summary)
		}
	}
	wantRows(t, d.URL, "SELECT count(*) FROM w", "[[0]]")
}

func TestCancelThatOvertakesItsStatementIsRepeatedBeforeExit(t *testing.T) {
	needSignals(t)
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		t.Parallel()
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE w (n int)")
		monitor := d.Monitor(t)
		plain := map[string]string{"pgx": "sslmode=disable", "mysql": "ssl-mode=DISABLED"}[s.Driver]
		for _, name := range []string{"query", "call"} {
			far, proxy := d.ThroughProxy(t)
			held, release := proxy.Hold("INSERT INTO w")
			p, stop := starters[name](t, withQuery(far.URL, plain), slowInsert(d))
			<-held
			check(t, stop())
			time.AfterFunc(holdTime, release)
			wantStopped(t, p, d, monitor)
		}
	}, "postgres", "mariadb", "mysql")
}

func TestCommandDoesNotExitBeforeItsCancelIsDelivered(t *testing.T) {
	needSignals(t)
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		t.Parallel()
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE w (n int)")
		monitor := d.Monitor(t)
		for name, start := range starters {
			t.Run(name, func(t *testing.T) {
				far, proxy := d.ThroughProxy(t)
				p, stop := start(t, withQuery(far.URL, ""), slowInsert(d)) // over TLS, if the server offers it
				dbtest.Eventually(t, "the statement runs", func() bool { return monitor.Running(t, "slow_"+d.Database) != nil })
				release := proxy.HoldNewConnections()
				check(t, stop())
				time.AfterFunc(holdTime, release)
				wantStopped(t, p, d, monitor)
			})
		}
	}, "postgres", "mariadb", "mysql")
}

func TestSignalEndsTheCommandOnADeadLink(t *testing.T) {
	needSignals(t)
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		t.Parallel()
		d := s.NewDatabase(t)
		monitor := d.Monitor(t)
		defer monitor.Kill(t, "slow_"+d.Database)
		far, proxy := d.ThroughProxy(t)
		p, stop := starters["query"](t, far.URL, slowQuery(d))
		dbtest.Eventually(t, "the statement runs", func() bool { return monitor.Running(t, "slow_"+d.Database) != nil })
		proxy.Freeze()
		check(t, stop())
		began := time.Now()
		_ = p.Wait() // the envelope says more than the status
		// The promise is five seconds. The rest is for a busy machine.
		if took := time.Since(began); took > 15*time.Second {
			t.Errorf("the command took %v to end", took)
		}
		if e := envelopetest.Want(t, p.stdout.String(), envelope.Canceled); !strings.Contains(e.Summary, cursor.Unconfirmed) {
			t.Errorf("the summary is %q", e.Summary)
		}
	}, "postgres", "mariadb", "mysql", "trino")
}

// post sends a request that is never answered, and returns a function that drops it.
func post(t *testing.T, endpoint, body string) (drop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(body))
	check(t, err)
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if response, err := (&bearer{token: token}).RoundTrip(r); err == nil {
			response.Body.Close()
		}
	}()
	return func() {
		cancel()
		<-done
	}
}
