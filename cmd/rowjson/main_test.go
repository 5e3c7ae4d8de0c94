package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// TestMain puts this binary on PATH as the command, which saves building another.
func TestMain(m *testing.M) {
	testscript.Main(cleanEnvironment{m}, map[string]func(){"rowjson": main})
}

// cleanEnvironment runs the tests on the demo, without the settings of whoever started them.
type cleanEnvironment struct{ *testing.M }

func (m cleanEnvironment) Run() int {
	err := errors.Join(
		os.Setenv("GORACE", "atexit_sleep_ms=0 halt_on_error=1"), os.Setenv("ROWJSON_DB", "demo"), os.Unsetenv("ROWJSON_TOKEN"),
		// Most of a test is waiting for a process or a server. A -parallel flag overrides this.
		flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0))))
	if err != nil {
		panic(err)
	}
	return m.M.Run()
}

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status},
	})
}

// status N PROGRAM ARG... is exec with an exact exit status. It also checks what
// always holds: wrong usage prints only to standard error, query and call print one
// envelope whose verdict is the status, and nothing prints the password hunter2.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := exitStatus(ts.Exec(args[1], args[2:]...))
	stdout, stderr := ts.ReadFile("stdout"), ts.ReadFile("stderr")
	switch {
	case strconv.Itoa(got) != args[0]:
		ts.Fatalf("exit status %d", got)
	case strings.Contains(stdout+stderr, "hunter2"):
		ts.Fatalf("the password is in the output")
	case got == exitUsage && (stdout != "" || stderr == ""):
		ts.Fatalf("wrong usage is not reported on standard error alone")
	case got != exitUsage && (args[2] == "query" || args[2] == "call"):
		e, err := envelopetest.Check(stdout)
		ts.Check(err)
		if e.Success != (got == 0) || !strings.HasSuffix(stdout, "}\n") {
			ts.Fatalf("the envelope and the status disagree, or the newline is missing")
		}
	}
}

func exitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -2
	}
	return 0
}

// output may be read while a process writes it.
type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

func (o *output) await(t *testing.T, text string) {
	t.Helper()
	dbtest.Eventually(t, "the command prints "+text, func() bool { return strings.Contains(o.String(), text) })
}

// process is a run of the command, which is killed if it hangs or outlasts its test.
type process struct {
	*exec.Cmd
	stdout, stderr output
}

func command(t *testing.T, args ...string) *process {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, "rowjson", args...)}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	t.Cleanup(func() {
		if p.Process != nil && p.ProcessState == nil {
			_ = p.Process.Kill()
			_ = p.Wait()
		}
		if text := p.stderr.String(); t.Failed() {
			t.Logf("standard error ends:\n%s", text[max(0, len(text)-4000):])
		}
	})
	return p
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// endless returns a query that works without end before its first row.
func endless(s *dbtest.Server) string {
	if s.Engine == "postgres" {
		return "SELECT count(*) FROM pg_sleep(600)"
	}
	return "SELECT sum(n) FROM (" + s.Numbers(12) + ") x"
}

// awaitEndless waits for that query itself, as a short one may run before it.
func awaitEndless(t *testing.T, d *dbtest.Database) {
	t.Helper()
	running := "SELECT count(*) FROM information_schema.processlist WHERE db = database() AND id <> connection_id() AND info LIKE '%sum(n)%'"
	if d.Engine == "postgres" {
		running = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
	}
	db := d.Open(t, d.Driver)
	defer db.Close()
	dbtest.Eventually(t, "the query runs", func() bool {
		var n int
		return db.QueryRow(running).Scan(&n) == nil && n > 0
	})
}
