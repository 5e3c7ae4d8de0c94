package main

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

func TestCommandBehindPgBouncer(t *testing.T) {
	t.Parallel()
	needSignals(t)
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE t (id int)", "CREATE SCHEMA shop", "GRANT USAGE ON SCHEMA shop TO PUBLIC")
		pooled := d.ThroughPgBouncer(t, 1)

		t.Run("values are exact, and no statement stays", func(t *testing.T) {
			// As text, these would follow what another client has left on the connection.
			pooled.Exec(t, "SET extra_float_digits = -10")
			const sql = "SELECT 9007199254740993, 1.10, 0.1::float8 + 0.2, (SELECT count(*) FROM pg_prepared_statements)"
			const want = `[["9007199254740993","1.10",0.30000000000000004,0]]`
			for range 2 {
				wantRows(t, pooled.URL, sql, want)
				p := command(t, "call", "--db", pooled.URL, "run_query", sql)
				check(t, p.Run())
				if got := envelopetest.Rows(envelopetest.Want(t, p.stdout.String(), "").Data[0]); got != want {
					t.Errorf("call gives %s, want %s", got, want)
				}
			}
		})

		t.Run("a signal stops the statement", func(t *testing.T) {
			for _, args := range [][]string{{"query", "INSERT INTO t " + endless(s)}, {"call", "run_query", endless(s)}} {
				p := command(t, append(args, "--db", pooled.URL)...)
				check(t, p.Start())
				awaitEndless(t, d)
				check(t, p.Process.Signal(os.Interrupt))
				_ = p.Wait() // The envelope says more than the status.
				envelopetest.Want(t, p.stdout.String(), envelope.Canceled)
				d.AwaitIdle(t)
			}
			wantRows(t, pooled.URL, "SELECT count(*) FROM t", "[[0]]")
		})

		t.Run("a setting that cannot pass is named", func(t *testing.T) {
			wantFailure(t, withQuery(pooled.URL, "work_mem=1MB"), envelope.ConnectionFailed, `the URL's parameter "work_mem" is refused by the connection pooler`)
			wantRows(t, withQuery(pooled.URL, "schema=public&pgbouncer=true"), "SELECT current_schema::text", `[["public"]]`)
			wantFailure(t, withQuery(pooled.URL, "schema=shop"), envelope.ConnectionFailed, `ALTER ROLE ... SET search_path = "shop"`)
			_, user := newAccount(t, d, "hunter2")
			d.Exec(t, "ALTER ROLE "+user+` SET search_path = "shop"`)
			wantRows(t, withQuery(pooled.As(user, "hunter2").URL, "schema=shop"), "SELECT current_schema::text", `[["shop"]]`)
		})

		t.Run("another client's lock stays", func(t *testing.T) {
			c, _ := serveStdio(t, protocols[0], "--db", pooled.URL)
			const locks = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"
			c.want(t, "run_query", arguments{"sql": locks}, "")
			pooled.Exec(t, "SELECT pg_advisory_lock(7)")
			for range 2 {
				if got := c.want(t, "run_query", arguments{"sql": locks}, ""); got != "[[1]]" {
					t.Errorf("the server's connection holds %s locks", got)
				}
			}
		})

		t.Run("serve keeps its calls apart", func(t *testing.T) {
			c, _ := serveStdio(t, protocols[0], "--db", d.ThroughPgBouncer(t, 3).URL)
			ctx, cancel := context.WithCancel(t.Context())
			var calls sync.WaitGroup
			calls.Go(func() { _, _ = c.try(ctx, "run_query", arguments{"sql": endless(s)}) })
			awaitEndless(t, d)
			for caller := range 6 {
				calls.Go(func() {
					for i := range 8 {
						if caller == 0 && i == 4 {
							cancel()
						}
						// Each call has a shape of its own, so that another's statement would show.
						sql, want := fmt.Sprintf("SELECT %d", caller*100+i), fmt.Sprintf("[[%d]]", caller*100+i)
						if caller%2 == 1 {
							sql, want = fmt.Sprintf("SELECT 'c%d', %d", caller, i), fmt.Sprintf(`[["c%d",%d]]`, caller, i)
						}
						if e, err := c.try(t.Context(), "run_query", arguments{"sql": sql}); err != nil || !e.Success || envelopetest.Rows(e.Data[0]) != want {
							t.Errorf("%s gives %+v, %v", sql, e, err)
						}
					}
				})
			}
			calls.Wait()
			cancel()
			d.AwaitIdle(t)
			c.want(t, "list_all_tables", arguments{}, "")
		})
	}, "postgres")
}
