// Package enginetest is the suite that every engine has to pass, on each of its
// drivers, as testing/slogtest is for log handlers.
//
//	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
//		enginetest.Run(t, enginetest.On(t, s))
//	}, "postgres")
//
// It checks values, types, error codes, Rules and counts on every path from a
// query to a document, then the tools, and that statements are stopped.
package enginetest

import (
	"maps"
	"testing"
	"time"

	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

// No value may depend on the process's time zone, which is usually UTC on a test machine.
func init() { time.Local = time.FixedZone("not UTC", -(3*3600 + 1800)) }

// Subject is one driver, on one server.
type Subject struct {
	// Driver is the bare driver's name, which rowjson.Register has been given.
	Driver string
	// NewDatabase returns an empty database, on which the tools can run.
	NewDatabase func(testing.TB) *dbtest.Database
	// Settings are lists of DSN parameters, none of which may change a value.
	Settings [][]string
	// Lost gives what comes out otherwise on this driver: the rows or the error code
	// of a case by its ID, and the cell of a sample by its SQLType. The SQLType and
	// " types" gives the sample's word of "types", and with " where" the rows that
	// its Where finds. A key that starts with a setting and a space, or with
	// "tools ", holds only there.
	Lost map[string]string
	// NoEngine says that no package under drivers/ is linked, so that there are no tools.
	NoEngine bool
	// CannotStop says that the driver gives no way to stop a statement for certain.
	// The summary then has to say so.
	CannotStop bool
	// ReadsPastLimit says that a cancel would end a transaction even on the wrapped
	// driver, so that a query in one reads all of its rows.
	ReadsPastLimit bool
	// HeadStart is added to the time before a statement is stopped, for a driver that loses
	// a cancel which arrives just as the statement starts.
	HeadStart time.Duration
	// Costly says that every statement keeps the server busy for a while, so the suite
	// stops few at once, and tries every route only on the wrapped driver.
	Costly bool

	Dialect
}

// anything, in [Subject.Lost], is for a case whose result is not worth pinning down.
const anything = "*"

// Dialect is the SQL that the suite needs of an engine.
type Dialect struct {
	// Table makes the table t, as [cases.Table] does.
	Table []string
	// Cases are values and errors that need no table but t and their own.
	Cases []cases.Case
	// Samples has a value of every type.
	Samples []Sample
	// Slow is a query of one integer that takes minutes to answer. Sleeps says that
	// it leaves the processor alone meanwhile.
	Slow   string
	Sleeps bool
	// SlowSettings are DSN parameters for the connections that run Slow.
	SlowSettings []string
	// Endless is a query whose rows start at once and never end.
	Endless string
	// AppendOnly says that tables have no keys, no UPDATE and no transactions.
	AppendOnly bool
}

// On returns the subject for s's usual driver. For another driver, change its
// Driver and its Settings.
func On(t testing.TB, s *dbtest.Server) Subject {
	subject := Subject{Driver: s.Driver, NewDatabase: s.NewDatabase}
	subject.Table, subject.Endless = cases.Table, s.Numbers(12)
	switch s.Engine {
	case "postgres":
		subject.Samples, subject.Slow, subject.Sleeps = postgresSamples, "SELECT 9 AS n FROM pg_sleep(600)", true
		for _, mode := range []string{"cache_describe", "describe_exec", "exec", "simple_protocol"} {
			subject.Settings = append(subject.Settings, []string{"default_query_exec_mode=" + mode})
		}
	case "mariadb", "mysql":
		subject.Samples, subject.Slow, subject.Sleeps = mysqlSamples, "SELECT 9 + sleep(600) AS n", true
		if s.Engine == "mariadb" {
			// All of MariaDB's SLEEPs share one lock, on which a KILL can stall them for seconds.
			subject.Samples, subject.Slow = mariadbSamples, "SELECT 9 + master_gtid_wait('7-7-999999999', 600) AS n"
		}
		// A server fills the sockets before it can be stopped, and wide rows fill them sooner.
		subject.Endless = "SELECT n, repeat('x', 500) AS padding FROM (" + subject.Endless + ") numbers"
		subject.Settings = [][]string{{"parseTime=true"}, {"parseTime=true", "loc=Local"}}
		subject.Lost = map[string]string{"parseTime=true zero-dates": anything}
	case "sqlite":
		subject.Samples, subject.Slow = sqliteSamples, "SELECT max(n) AS n FROM ("+subject.Endless+") s"
		subject.Lost = maps.Clone(sqliteStored)
	case "trino":
		subject.Samples, subject.AppendOnly = trinoSamples, true
		subject.Table = []string{"CREATE TABLE t (id int, name varchar(20))", cases.Table[1]}
		subject.Costly = true
		// Trino has no sleep. A query that reads a table can be made to wait for a second worker.
		subject.Slow, subject.Sleeps = "SELECT length(name) AS n FROM tpch.tiny.region", true
		subject.SlowSettings = []string{
			"session_properties=required_workers_count:2",
			"explicitPrepare=false",        // so that the monitor sees the SQL of a query with arguments
			"request_retry_max_attempts=1", // so that a rollback on a dead link ends with its trial
		}
		// A stop reads the rows that are on their way, and wide ones make those fewer.
		subject.Endless = "SELECT orderkey AS n, rpad(comment, 500, 'x') AS padding FROM tpch.sf100000.orders"
		return subject
	}
	subject.Cases = append(cases.Load(t, "values", s.Engine), cases.Load(t, "errors", s.Engine)...)
	return subject
}

// Run runs the whole suite.
func Run(t *testing.T, s Subject) {
	t.Run("cases", func(t *testing.T) { RunCases(t, s) })
	t.Run("samples", s.testSamples)
	t.Run("codes", s.testCodes)
	t.Run("rules", s.testRules)
	t.Run("counts", s.testCounts)
	t.Run("tools", s.testTools)
	t.Run("ordinary queries", s.testOrdinaryQueries)
	t.Run("stopping", func(t *testing.T) { RunStopping(t, s, stacks...) })
}

// database returns a database that holds the table t, and whatever setup makes.
func (s Subject) database(t testing.TB, setup ...string) *dbtest.Database {
	d := s.NewDatabase(t)
	d.Exec(t, s.Table...)
	d.Exec(t, setup...)
	return d
}

// want returns what Lost has for key at the first of these places, or in general, or else right.
func (s Subject) want(key, right string, places ...string) string {
	for _, place := range places {
		if lost, ok := s.Lost[place+" "+key]; ok {
			return lost
		}
	}
	if lost, ok := s.Lost[key]; ok {
		return lost
	}
	return right
}
