package fakedriver

import (
	"context"
	"database/sql/driver"
)

type conn struct {
	d    *Driver
	dead bool
}

// call logs a call, which fails with err or because the connection is dead.
func (c *conn) call(err error, method string, args ...any) error {
	c.d.log(method, args...)
	if c.dead {
		return driver.ErrBadConn
	}
	return err
}

func (c *conn) start(direct bool, method, query string, args any) error {
	script := c.d.Scripts[query]
	err := script.Start
	switch {
	case direct && script.Skip:
		err = driver.ErrSkip
	case c.d.flaky(query):
		err = driver.ErrBadConn
	}
	err = c.call(err, method, query, args)
	c.dead = c.dead || script.Kills
	return err
}

func (c *conn) query(direct bool, method, query string, args any) (driver.Rows, error) {
	if err := c.start(direct, method, query, args); err != nil {
		return nil, err
	}
	return newRows(c.d, c.d.Scripts[query]), nil
}

func (c *conn) exec(direct bool, method, query string, args any) (driver.Result, error) {
	if err := c.start(direct, method, query, args); err != nil {
		return nil, err
	}
	return driver.RowsAffected(1), nil
}

func (c *conn) prepare(method, query string) (driver.Stmt, error) {
	if err := c.call(c.d.Scripts[query].Prepare, method, query); err != nil {
		return nil, err
	}
	return newStmt(c, query), nil
}

func (c *conn) begin(method string, args ...any) (driver.Tx, error) {
	if err := c.call(c.d.Begin, method, args...); err != nil {
		return nil, err
	}
	return tx{c}, nil
}

func (c *conn) Prepare(query string) (driver.Stmt, error) { return c.prepare("Prepare", query) }
func (c *conn) Begin() (driver.Tx, error)                 { return c.begin("Begin") }
func (c *conn) Close() error                              { return c.call(nil, "Close") }
func (c *conn) core() *conn                               { return c }

type tx struct{ c *conn }

func (t tx) Commit() error   { return t.c.call(t.c.d.Commit, "Commit") }
func (t tx) Rollback() error { return t.c.call(t.c.d.Rollback, "Rollback") }

type modernConn struct{ *conn }

func (c *modernConn) PrepareContext(_ context.Context, query string) (driver.Stmt, error) {
	return c.prepare("PrepareContext", query)
}

func (c *modernConn) BeginTx(_ context.Context, o driver.TxOptions) (driver.Tx, error) {
	return c.begin("BeginTx", o)
}

// CheckNamedValue takes an []int64 as it is, and drops a struct{}.
func (c *modernConn) CheckNamedValue(v *driver.NamedValue) error {
	switch v.Value.(type) {
	case []int64:
		return nil
	case struct{}:
		return driver.ErrRemoveArgument
	}
	return driver.ErrSkip
}

// Each part adds one optional interface to a connection of either kind.
type (
	part struct{ of interface{ core() *conn } }

	queryer        part
	execer         part
	contextQueryer part
	contextExecer  part
	pinger         part
	resetter       part
	validator      part
)

func (p queryer) Query(query string, args []driver.Value) (driver.Rows, error) {
	return p.of.core().query(true, "Query", query, args)
}

func (p execer) Exec(query string, args []driver.Value) (driver.Result, error) {
	return p.of.core().exec(true, "Exec", query, args)
}

func (p contextQueryer) QueryContext(_ context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return p.of.core().query(true, "QueryContext", query, args)
}

func (p contextExecer) ExecContext(_ context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	return p.of.core().exec(true, "ExecContext", query, args)
}

func (p pinger) Ping(context.Context) error           { return p.of.core().call(p.of.core().d.Ping, "Ping") }
func (p resetter) ResetSession(context.Context) error { return p.of.core().call(nil, "ResetSession") }
func (p validator) IsValid() bool                     { return p.of.core().call(nil, "IsValid") == nil }
