package engine

import (
	"path"
	"strings"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Mock serves a driver such as go-sqlmock, which fails every statement that its test does
// not expect. It must get none of those with which an engine checks or stops a call.
var Mock = MockOf(Standard)

// MockOf returns an engine that has e's value rules and syntax, and sends nothing of its own.
func MockOf(e Engine) Engine { return mock{imitated: e} }

type mock struct {
	standard
	imitated Engine
}

func (m mock) Syntax() sqltext.Dialect                  { return m.imitated.Syntax() }
func (m mock) Column(databaseType string) cursor.Column { return m.imitated.Column(databaseType) }

// isMock goes by the name of a driver's package, since nothing else tells a mock from a fork.
func isMock(importPath string) bool { return strings.Contains(path.Base(importPath), "mock") }
