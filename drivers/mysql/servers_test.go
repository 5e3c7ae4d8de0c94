package mysql

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

// These tests stand in for servers that only speak the protocol, with a proxy that changes statements.

func TestToolsDoWithoutAConvenience(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t AS SELECT 1 AS id")
		for _, missing := range [][]string{
			{"sql_select_limit =", "AND NO CHAIN", "UUID_SHORT"},
			{"@@max_", "@@completion_type", "read_only", "CONNECTION_ID"},
			{"SET SESSION"},
		} {
			front, proxy := d.ThroughProxy(t)
			for _, text := range missing {
				proxy.Refuse(text)
			}
			for _, open := range []pool{applicationPool, commandPool} {
				call := toolsOn(t, open(t, front), tools.Options{})
				succeeded(t, call("execute_sql", "UPDATE t SET id = 1"))
				wantRows(t, call("run_query", "SELECT * FROM t"), "[[1]]")
			}
		}
	})
}

func TestMissingLayerOfTheGuardIsNamed(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		for missing, named := range map[string]string{
			"READ ONLY": "read-only transaction", "@@sql_mode": "sql_mode", "information_schema.views": "look into views", "sql_select_limit =": "lift sql_select_limit",
		} {
			front, proxy := d.ThroughProxy(t)
			db := applicationPool(t, front, "SQL_SELECT_LIMIT=5")
			proxy.Refuse(missing)
			summary := envelopetest.Want(t, toolsOn(t, db, tools.Options{})("run_query", "SELECT 1"), envelope.InternalError).Summary
			if !strings.Contains(summary, "rowjson's own statement") || !strings.Contains(summary, named) {
				t.Errorf("without %s: %s", missing, summary)
			}
		}
		// This server accepts the setting, and ignores it.
		front, proxy := d.ThroughProxy(t)
		proxy.Rewrite("read_only = 1", "read_only = 0")
		if e := envelopetest.Decode(t, toolsOn(t, commandPool(t, front), tools.Options{})("run_query", "SELECT 1")); e.Success || !strings.Contains(e.Summary, "read-only") {
			t.Error(e.Summary)
		}
	})
}

func testNoKillIsSentUnlessItsVictimIsCertain(t *testing.T, d *dbtest.Database) {
	var calls sync.WaitGroup
	for name, c := range map[string]struct {
		old, new string
		restarts bool
	}{
		"the server has restarted": {"UUID_SHORT()", "0", true},
		"a proxy has its own ids":  {"SELECT CONNECTION_ID()", fmt.Sprint("SELECT ", math.MaxInt32), false},
		"Vitess":                   {"VERSION()", "'Vitess'", false},
	} {
		calls.Go(func() { // each waits for a stop that never comes
			t.Run(name, func(t *testing.T) {
				front, proxy := d.ThroughProxy(t)
				killed, _ := proxy.Hold("KILL")
				change := func() { proxy.Rewrite(c.old, c.new) }
				if !c.restarts {
					change()
				}
				if summary := cancelWrite(t, d, applicationPool(t, front), change); !strings.Contains(summary, cursor.Unconfirmed) {
					t.Error(summary)
				}
				select {
				case <-killed:
					t.Error("a KILL was sent")
				default:
				}
			})
		})
	}
	calls.Wait()
}
