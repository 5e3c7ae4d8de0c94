// Package fakedriver is a scripted database/sql driver, for the faults and the
// combinations of optional interfaces that no real driver offers.
package fakedriver

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"sync"
)

//go:generate go run ../../wrap/mirrorgen legacy_gen.go composeLegacy conn queryer execer pinger resetter validator
//go:generate go run ../../wrap/mirrorgen modern_gen.go composeModern modernConn contextQueryer contextExecer pinger resetter validator

// Shape is a set of optional interfaces.
type Shape int

// The members of a Shape. The first five are in the order of the parts above.
const (
	Queryer Shape = 1 << iota
	Execer
	Pinger
	Resetter
	Validator
	Modern // a connection has the context forms of its methods, and checks arguments
	StmtContext
	StmtChecker
	StmtConverter
	ResultSets
	ColumnTypes

	// All has every interface, and no Shape is greater.
	All Shape = 1<<iota - 1
)

// Script is what a query does. One without a script returns no rows.
type Script struct {
	Sets   []int // the number of rows in each result set
	Inputs int   // the number of arguments
	Text   string
	// BadConns is how many runs fail with driver.ErrBadConn before each that does not.
	BadConns int
	Skip     bool // it runs only through a statement
	Kills    bool // it leaves its connection dead

	// The errors of each stage. Next's takes the place of the first io.EOF.
	Prepare, Start, Next, NextSet, Close error
}

// Driver is a driver.Driver and a driver.Connector. Set its fields before use.
type Driver struct {
	Shape   Shape
	Scripts map[string]Script
	// The errors of these calls.
	Connecting, Ping, Begin, Commit, Rollback error

	mu    sync.Mutex
	calls []string
	runs  map[string]int
}

// Open implements driver.Driver.
func (d *Driver) Open(string) (driver.Conn, error) {
	d.log("Open")
	if d.Connecting != nil {
		return nil, d.Connecting
	}
	c, has := &conn{d: d}, int(d.Shape%Modern)
	if d.Shape&Modern != 0 {
		return composeModern(&modernConn{c}, has), nil
	}
	return composeLegacy(c, has), nil
}

// Connect implements driver.Connector.
func (d *Driver) Connect(context.Context) (driver.Conn, error) { return d.Open("") }

// Driver implements driver.Connector.
func (d *Driver) Driver() driver.Driver { return d }

// Close is the connector's.
func (d *Driver) Close() error {
	d.log("Connector.Close")
	return nil
}

// Calls returns the calls so far, but for those that only read a description.
func (d *Driver) Calls() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.calls)
}

func (d *Driver) log(method string, args ...any) {
	for _, arg := range args {
		method += fmt.Sprintf(" %#v", arg)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls = append(d.calls, method)
}

// flaky counts a run of query, and reports whether it is one of its BadConns.
func (d *Driver) flaky(query string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.runs == nil {
		d.runs = map[string]int{}
	}
	d.runs[query]++
	return d.runs[query]%(d.Scripts[query].BadConns+1) != 0
}
