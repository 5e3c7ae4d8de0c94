package fakedriver

import (
	"context"
	"database/sql/driver"
	"fmt"
)

type stmt struct {
	c     *conn
	query string
}

func newStmt(c *conn, query string) driver.Stmt {
	s := &stmt{c, query}
	switch c.d.Shape & (StmtContext | StmtChecker | StmtConverter) {
	case StmtContext:
		return struct {
			*stmt
			contextStmt
		}{s, contextStmt{s}}
	case StmtChecker:
		return struct {
			*stmt
			checker
		}{s, checker{}}
	case StmtContext | StmtChecker:
		return struct {
			*stmt
			contextStmt
			checker
		}{s, contextStmt{s}, checker{}}
	case StmtConverter:
		return struct {
			*stmt
			converter
		}{s, converter{}}
	case StmtContext | StmtConverter:
		return struct {
			*stmt
			contextStmt
			converter
		}{s, contextStmt{s}, converter{}}
	case StmtChecker | StmtConverter:
		return struct {
			*stmt
			checker
			converter
		}{s, checker{}, converter{}}
	case StmtContext | StmtChecker | StmtConverter:
		return struct {
			*stmt
			contextStmt
			checker
			converter
		}{s, contextStmt{s}, checker{}, converter{}}
	}
	return s
}

func (s *stmt) Close() error  { return s.c.call(nil, "Stmt.Close", s.query) }
func (s *stmt) NumInput() int { return s.c.d.Scripts[s.query].Inputs }

func (s *stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.c.query(false, "Stmt.Query", s.query, args)
}

func (s *stmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.c.exec(false, "Stmt.Exec", s.query, args)
}

type contextStmt struct{ s *stmt }

func (p contextStmt) QueryContext(_ context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return p.s.c.query(false, "Stmt.QueryContext", p.s.query, args)
}

func (p contextStmt) ExecContext(_ context.Context, args []driver.NamedValue) (driver.Result, error) {
	return p.s.c.exec(false, "Stmt.ExecContext", p.s.query, args)
}

// checker takes a uint64 as it is.
type checker struct{}

func (checker) CheckNamedValue(v *driver.NamedValue) error {
	if _, ok := v.Value.(uint64); ok {
		return nil
	}
	return driver.ErrSkip
}

// converter turns every argument into text.
type converter struct{}

func (c converter) ColumnConverter(int) driver.ValueConverter { return c }
func (converter) ConvertValue(v any) (driver.Value, error)    { return fmt.Sprint(v), nil }
