package main

import (
	"database/sql"
	"io"
	"testing"
	"time"

	"github.com/mattn/go-sqlite3"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/examples/internal/programtest"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/enginetest"
)

// pausing is the driver with an SQL function that sleeps. The suite gives each of its slow
// statements a long head start, and with this they can wait side by side.
const pausing = "sqlite3-pausing"

func init() {
	d := &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		return conn.RegisterFunc("pause", func(n int) int { time.Sleep(5 * time.Millisecond); return n }, false)
	}}
	sql.Register(pausing, d)
	rowjson.Register(pausing, d)
}

func TestConformance(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		subject := enginetest.On(t, s)
		subject.Driver = pausing
		subject.Slow, subject.Sleeps = "SELECT max(pause(n)) AS n FROM ("+subject.Endless+") s", true
		subject.HeadStart = 400 * time.Millisecond // the driver interrupts only once
		enginetest.Run(t, subject)
		enginetest.RunSQLiteLibrary(t, subject)
		enginetest.RunSQLiteTools(t, subject)
		programtest.Run(t, func(w io.Writer, query string) error { return run(t.Context(), w, s.NewDatabase(t).DSN, query) })
	}, "sqlite")
}
