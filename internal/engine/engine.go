// Package engine is the seam between rowjson and one kind of database. Each
// folder under drivers/ fills in an [Engine] and registers it; no other code
// knows an engine by name.
package engine

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"net/url"
	"slices"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Engine is everything that is particular to one kind of database.
type Engine struct {
	Name string
	// Driver is the name that rowjson.Register was given.
	Driver string
	// DSN, if set, makes the command's data source name from a --db URL and from
	// what xo/dburl makes of it. Its errors hold no password.
	DSN func(u *url.URL, dsn string) (string, error)
	// Packages are the import paths of the drivers that speak to it.
	Packages []string
	Syntax   sqltext.Dialect
	// Rule picks a column's encoder from the driver's name for its type.
	Rule func(typeName string) encode.Func
	// Diagnose recognises the errors of this engine's drivers.
	Diagnose func(err error) (dberror.Diagnosis, bool)
	// Drains says that closing rows early reads the rest of them.
	Drains bool
	// Stop, if set, ends a query that may outlive both its context and an early
	// Close of its rows. It is called after both, even at the cost of a transaction.
	Stop func(rows driver.Rows)
	// Open, if set, replaces [Statement.Cursor] with something faster or better at stopping.
	Open func(ctx context.Context, s Statement) (Cursor, error)
	// Arm, if set, gives conn an Interrupt before query runs on it, where a done
	// context alone does not stop a statement on the server.
	Arm func(ctx context.Context, conn *Conn, query string)
	// Correct, if set, mends the counts that the driver reports for query.
	Correct func(query string, o document.Outcome) document.Outcome
	// Superuser, if set, reports whether db's account may do anything on its server.
	Superuser func(ctx context.Context, db *sql.DB) (bool, error)
	Tools     Tools
}

// engines is written only while packages are initialised.
var engines []*Engine

// Register makes e known. Call it from an init function.
func Register(e *Engine) {
	engines = append(engines, e)
	dberror.Register(e.Diagnose)
}

// All returns the engines that this program links.
func All() []*Engine { return slices.Clone(engines) }

// Rules picks the encoder of each of the n columns of rows.
func (e *Engine) Rules(rows driver.Rows, n int) []encode.Func {
	typed, _ := rows.(driver.RowsColumnTypeDatabaseTypeName)
	rules := make([]encode.Func, n)
	for i := range rules {
		var typeName string
		if typed != nil {
			typeName = typed.ColumnTypeDatabaseTypeName(i)
		}
		rules[i] = e.Rule(typeName)
	}
	return rules
}

// Outcome reads what query, which returned no rows, has done.
func (e *Engine) Outcome(query string, r driver.Result) document.Outcome {
	var o document.Outcome
	if r == nil {
		return o
	}
	if n, err := r.RowsAffected(); err == nil {
		o.RowsAffected, o.Counted = n, true
	}
	if id, err := r.LastInsertId(); err == nil {
		o.LastInsertID = id
	}
	if e.Correct != nil {
		o = e.Correct(query, o)
	}
	return o
}
