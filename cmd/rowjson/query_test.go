package main

import (
	"crypto/rand"
	"io"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// query runs rowjson query, which must end with this code and a quiet standard error.
func query(t *testing.T, url, sql string, code envelope.Code) envelope.Envelope {
	t.Helper()
	p := command(t, "query", "--db", url, sql)
	if got := exitStatus(p.Run()); got != min(len(code), exitFailure) || p.stderr.String() != "" {
		t.Errorf("%s: exit status %d", sql, got)
	}
	return envelopetest.Want(t, p.stdout.String(), code)
}

// newAccount returns d under an account that can only read it.
func newAccount(t *testing.T, d *dbtest.Database, password string) (account *dbtest.Database, user string) {
	user = "u" + strings.ToLower(rand.Text()[:12])
	if d.Engine == "postgres" {
		d.Exec(t, "CREATE USER "+user+" PASSWORD '"+password+"'")
	} else {
		d.Exec(t, "CREATE USER "+user+" IDENTIFIED BY '"+password+"'", "GRANT SELECT ON "+d.Database+".* TO "+user)
	}
	t.Cleanup(func() { d.Exec(t, "DROP USER "+user) })
	return d.As(user, password), user
}

func needSignals(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no signals to send")
	}
}

func TestQueryWritesAndReadsOnEachEngine(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		url := s.NewDatabase(t).URL
		query(t, url, "CREATE TABLE t (id int, day date)", "")
		e := query(t, url, "INSERT INTO t VALUES (1, '2024-03-05'), (2, NULL);", "")
		if n := e.Data[0].RowsAffected; e.Tool != "run_query" || n == nil || *n != 2 {
			t.Errorf("an insert gave %+v", e)
		}
		e = query(t, url, "-- all of it\nSELECT * FROM t ORDER BY id", "")
		if got, want := envelopetest.Rows(e.Data[0]), `[[1,"2024-03-05"],[2,null]]`; got != want {
			t.Errorf("rows %s, want %s", got, want)
		}
		if s.Engine != "mysql" {
			e = query(t, url, "DELETE FROM t WHERE id = 2 RETURNING id", "")
			if got := envelopetest.Rows(e.Data[0]); got != "[[2]]" {
				t.Errorf("RETURNING gave %s", got)
			}
		}
		query(t, url, "SELECT nothing_such FROM t", envelope.ColumnNotFound)
	})
}

func TestMySQLKeepsItsOwnModeAndDates(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		url := strings.Replace(s.NewDatabase(t).URL, "mysql:", "mariadb:", 1)
		e := query(t, url, `SELECT "text", CAST('2024-03-00' AS DATE)`, "")
		if got, want := envelopetest.Rows(e.Data[0]), `[["text","2024-03-00"]]`; got != want {
			t.Errorf("rows %s, want %s", got, want)
		}
	}, "mariadb")
}

func TestEncodedPasswordConnectsAndWrongOneIsNotPrinted(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		account, user := newAccount(t, d, "p@tcp(x)/?#%41 +&=:é")
		query(t, account.URL, "SELECT 1", "")
		e := query(t, d.As(user, "hunter2 @/hunter2").URL, "SELECT 1", envelope.AuthenticationFailed)
		if strings.Contains(e.Summary, "hunter2") {
			t.Errorf("the summary holds the password: %s", e.Summary)
		}
	}, "postgres", "mariadb", "mysql")
}

func TestSignalEndsTheDocumentAndTheQuery(t *testing.T) {
	t.Parallel()
	needSignals(t)
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		interrupt := func(signal os.Signal, ready func(*process), args ...string) envelope.Envelope {
			p := command(t, append(args, "--db", d.URL)...)
			check(t, p.Start())
			ready(p)
			check(t, p.Process.Signal(signal))
			time.Sleep(time.Millisecond)
			_ = p.Process.Signal(signal) // as timeout(1) does; the process may have ended
			if got := exitStatus(p.Wait()); got != exitFailure {
				t.Errorf("%q: exit status %d", args, got)
			}
			d.AwaitIdle(t)
			return envelopetest.Want(t, p.stdout.String(), envelope.Canceled)
		}
		e := interrupt(os.Interrupt, func(p *process) { p.stdout.await(t, "rows") }, "query", s.Numbers(12))
		if !e.Data[0].Partial {
			t.Error("the rows are not marked partial")
		}
		if s.Engine != "sqlite" { // which shows no sign of having begun
			busy := func(*process) { awaitEndless(t, d) }
			interrupt(syscall.SIGTERM, busy, "query", endless(s))
			interrupt(syscall.SIGTERM, busy, "query", "CREATE TABLE t AS "+endless(s))
			interrupt(os.Interrupt, busy, "call", "run_query", endless(s))
		}
	})
}

func TestClosedPipeEndsTheQueryQuietly(t *testing.T) {
	t.Parallel()
	needSignals(t)
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		p := command(t, "query", "--db", d.URL, s.Numbers(12))
		p.Stdout = nil
		pipe, err := p.StdoutPipe()
		check(t, err)
		check(t, p.Start())
		_, err = io.CopyN(io.Discard, pipe, 100)
		check(t, err)
		check(t, pipe.Close())
		if err := p.Wait(); err == nil || err.Error() != "exit status 141" || p.stderr.String() != "" {
			t.Errorf("the command ended with %v", err)
		}
		d.AwaitIdle(t)
	})
}

func TestSQLOnStandardInputMayHaveByteOrderMark(t *testing.T) {
	t.Parallel()
	for _, sql := range []string{"\uFEFFVALUES\r\n('é')", "\xff\xfeV\x00A\x00L\x00U\x00E\x00S\x00(\x00'\x00\xe9\x00'\x00)\x00"} {
		p := command(t, "query", "-")
		p.Stdin = strings.NewReader(sql)
		check(t, p.Run())
		if got := envelopetest.Rows(envelopetest.Want(t, p.stdout.String(), "").Data[0]); got != `[["é"]]` {
			t.Errorf("%q gives %s", sql, got)
		}
	}
}
