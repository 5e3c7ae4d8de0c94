package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// load is what its clients have seen so far.
type load struct {
	answered, refused, canceled atomic.Int64
}

// run calls until stop is set, and cancels every fifth call.
func (l *load) run(t *testing.T, c client, s *dbtest.Server, id int, stop *atomic.Bool) {
	for n := id; !stop.Load(); n++ {
		sql, patience := fmt.Sprintf("SELECT %d, %d, count(*) FROM (%s) x", id, n, s.Numbers(3)), time.Minute
		if n%5 == 0 {
			sql, patience = endless(s), time.Duration(n%7+1)*50*time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		e, err := c.try(ctx, "run_query", arguments{"datasource": "shop", "sql": sql})
		cancel()
		switch {
		case n%5 == 0 && errors.Is(err, context.DeadlineExceeded):
			l.canceled.Add(1)
		case err == nil && e.ErrorCode == envelope.ConnectionFailed:
			l.refused.Add(1)
			time.Sleep(200 * time.Millisecond) // leaves the database some CPU to start with
		case err == nil && e.Success && envelopetest.Rows(e.Data[0]) == fmt.Sprintf("[[%d,%d,1000]]", id, n):
			l.answered.Add(1)
		default:
			t.Errorf("client %d, call %d: %+v, %v", id, n, e, err)
			return
		}
	}
}

func awaitMore(t *testing.T, what string, count *atomic.Int64, more int64) {
	t.Helper()
	goal := count.Load() + more
	dbtest.Eventually(t, what, func() bool { return count.Load() >= goal || t.Failed() })
}

// resident returns a process's memory, for the log, where the system shows it.
func resident(p *process) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	return string(regexp.MustCompile(`VmRSS:.*`).Find(status))
}

func TestFiftyClientsOutlastCancelsAndRestart(t *testing.T) {
	t.Parallel()
	dbtest.Private(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		s.Stop(t)
		endpoint, p := serveHTTP(t, "--db", "shop="+d.URL, "--db", "other=sqlite::memory:", "--timeout", "10m")
		first := dial(t, endpoint, "")
		p.stderr.await(t, "cannot reach")
		first.want(t, "list_all_tables", arguments{"datasource": "shop"}, envelope.ConnectionFailed)
		first.want(t, "list_all_tables", arguments{"datasource": "other"}, "")
		query(t, d.URL, "SELECT 1", envelope.ConnectionFailed)
		s.Start(t)

		var l load
		var stop atomic.Bool
		var clients sync.WaitGroup
		defer clients.Wait()
		defer stop.Store(true)
		dialed := make([]client, 50) // before any of them keeps the server busy
		for id := range dialed {
			dialed[id] = dial(t, endpoint, protocols[id%2])
		}
		for id, c := range dialed {
			clients.Go(func() { l.run(t, c, s, id, &stop) })
		}
		awaitMore(t, "calls are answered", &l.answered, 50)
		p.stderr.await(t, "superuser")
		t.Log("before the restart:", resident(p))
		s.Stop(t)
		awaitMore(t, "calls fail", &l.refused, 20)
		s.Start(t)
		awaitMore(t, "calls are answered again", &l.answered, 50)
		awaitMore(t, "calls are canceled", &l.canceled, 10)
		stop.Store(true)
		clients.Wait()
		t.Log("after it:", resident(p), "answered", l.answered.Load(), "refused", l.refused.Load(), "canceled", l.canceled.Load())

		d.AwaitIdle(t)
		if n := strings.Count(p.stderr.String(), "superuser"); n != 1 {
			t.Errorf("%d superuser warnings, want 1", n)
		}
	}, "postgres")
}
