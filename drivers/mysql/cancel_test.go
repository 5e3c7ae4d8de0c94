package mysql

import (
	"context"
	"crypto/rand"
	"database/sql"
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
	"github.com/rowjson/rowjson/internal/testkit/enginetest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

// A KILL for a statement that was never sent would wait on the connection.
func TestCallCanceledBeforeItIsSentKillsNothing(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		conn, err := d.Open(t, "mysql+json").Conn(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		done, cancel := context.WithCancel(t.Context())
		cancel()
		for _, call := range []func(io.Writer) error{
			func(w io.Writer) error { return rowjson.Query(done, w, conn, "SELECT 1") },
			func(w io.Writer) error { return rowjson.Exec(done, w, conn, "DO 1") },
		} {
			envelopetest.Want(t, envelopetest.Query(t, conn, "SELECT 1"), "") // learns the connection's id
			var out strings.Builder
			_ = call(&out)
			envelopetest.Want(t, out.String(), envelope.Canceled)
			d.AwaitIdle(t) // MariaDB shows a waiting KILL as work
			if got := envelopetest.Rows(envelopetest.Want(t, envelopetest.Query(t, conn, "SELECT SLEEP(0.01)"), "").Data[0]); got != "[[0]]" {
				t.Errorf("the next statement was interrupted: %s", got)
			}
		}
	})
}

// cancelWrite cancels a slow INSERT once it runs, and returns its summary.
func cancelWrite(t *testing.T, d *dbtest.Database, e rowjson.Execer, meanwhile func()) string {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	answer := make(chan string)
	slow, marker := enginetest.On(t, d.Server).Slow, "slow_"+rand.Text()
	go func() {
		var out strings.Builder
		_ = rowjson.Exec(ctx, &out, e, "INSERT INTO t SELECT * FROM ("+slow+") AS "+marker)
		answer <- out.String()
	}()
	monitor := d.Monitor(t)
	defer monitor.Kill(t, marker)
	dbtest.Eventually(t, "the statement runs", func() bool { return monitor.Running(t, marker) != nil })
	meanwhile()
	cancel()
	summary := envelopetest.Want(t, <-answer, envelope.Canceled).Summary
	if !strings.Contains(summary, cursor.Unconfirmed) {
		dbtest.Eventually(t, "the statement is over", func() bool { return monitor.Running(t, marker) == nil })
	}
	return summary
}

// On a bare driver this fails if private.go can no longer read a connection's settings.
func TestKillDoesNotWaitForAFullPool(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t (id int)")
		for _, name := range []string{"mysql", "mysql+json"} {
			db := d.Open(t, name)
			db.SetMaxOpenConns(1)
			waiter := make(chan *sql.Conn, 1)
			summary := cancelWrite(t, d, db, func() {
				go func() {
					conn, _ := db.Conn(t.Context())
					waiter <- conn
				}()
			})
			conn := <-waiter
			if summary += cancelWrite(t, d, conn, func() {}); strings.Contains(summary, cursor.Unconfirmed) {
				t.Errorf("%s: %s", name, summary)
			}
			wantRows(t, envelopetest.Query(t, conn, "SELECT count(*) FROM t"), "[[0]]")
			check(t, conn.Close())
		}
	})
}

// Each of these waits seconds for a stop that never comes, so they run side by side whatever -parallel says.
func TestCallGivesUpOnAStopThatCannotBeConfirmed(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t (id int)")
		var tests sync.WaitGroup
		for name, test := range map[string]func(*testing.T, *dbtest.Database){
			"no second connection": testStopWithoutASecondConnection,
			"no deadline":          testQueryWithoutADeadlineOnADeadLink,
			"a tool's link dies":   testToolReturnsWhereverItsLinkDies,
			"an uncertain victim":  testNoKillIsSentUnlessItsVictimIsCertain,
		} {
			tests.Go(func() { t.Run(name, func(t *testing.T) { test(t, d) }) })
		}
		tests.Wait()
	})
}

func testStopWithoutASecondConnection(t *testing.T, d *dbtest.Database) {
	front, proxy := d.ThroughProxy(t)
	if summary := cancelWrite(t, d, front.Open(t, "mysql"), func() { proxy.HoldNewConnections() }); !strings.Contains(summary, cursor.Unconfirmed) {
		t.Error(summary)
	}
}

type failingWriter struct{ first func() }

func (w failingWriter) Write([]byte) (int, error) {
	w.first()
	return 0, io.ErrClosedPipe
}

// This fails if private.go can no longer reach a connection's socket.
func testQueryWithoutADeadlineOnADeadLink(t *testing.T, d *dbtest.Database) {
	front, proxy := d.ThroughProxy(t)
	defer proxy.Close()
	err := rowjson.Query(context.Background(), failingWriter{func() { proxy.Freeze() }}, front.Open(t, "mysql+json"), d.Numbers(12))
	if !errors.Is(err, io.ErrClosedPipe) || !strings.Contains(err.Error(), cursor.Unconfirmed) {
		t.Error(err)
	}
}

func testToolReturnsWhereverItsLinkDies(t *testing.T, d *dbtest.Database) {
	var calls sync.WaitGroup
	for _, text := range []string{"CONNECTION_ID", "@@hostname", "@@sql_mode", "SET SESSION", "START", "routines", "soundex", "SHOW WARNINGS", "ROLLBACK"} {
		front, proxy := d.ThroughProxy(t)
		db := applicationPool(t, front)
		check(t, db.Ping())
		tool := toolsByName(t, tools.Source{DB: db}, tools.Options{})["run_query"]
		held, _ := proxy.Hold(text)
		calls.Go(func() {
			defer proxy.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			returned := make(chan struct{})
			go func() {
				defer close(returned)
				_, _ = tool.Call(ctx, "SELECT soundex('a'), 1 / 0")
			}()
			select {
			case <-held:
			case <-returned:
				t.Errorf("the call never sent %s", text)
			}
			cancel()
			select {
			case <-returned:
			case <-time.After(9 * time.Second): // the contract is 5, and the rest is for a busy machine
				t.Errorf("the call still waits for the answer to %s", text)
			}
		})
	}
	calls.Wait()
}
