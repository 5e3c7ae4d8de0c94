// Package agent is the seam between the agent tools and one kind of database. It stands
// on package engine, which knows nothing of it.
package agent

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"regexp"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/guard"
	"github.com/rowjson/rowjson/internal/agent/namedquery"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Engine is what the tools and the command need of one kind of database.
type Engine struct {
	// Dialect names the engine's SQL to a model.
	Dialect string
	// BareName matches the names that need no quotes unless they are reserved. If it is
	// nil, any word does.
	BareName     *regexp.Regexp
	Placeholders namedquery.Style
	Policy       guard.Policy
	// Catalog returns a reader for one call.
	Catalog func() catalog.Reader
	// Begin starts a transaction on o.SQLConn, or returns a session that will start one
	// with its first statement. It may return a session with an error, and that session
	// is then ended. After an error without a session, the connection is closed.
	Begin func(ctx context.Context, o SessionOptions) (Session, error)

	// The tools use the next four where an engine has them.

	// Grants and Hider are the two ways to keep things hidden.
	Grants GrantReader
	Hider  Hider
	// EachColumn calls visit for each column of each table and view, even for those
	// that the account may not read.
	EachColumn func(ctx context.Context, db *sql.DB, visit func(schema, table, column string)) error
	// CheckRole returns an error unless a session could run under this role and these
	// settings, which the caller's SQL then cannot change.
	CheckRole func(role string, settings map[string]string) error

	// Only the command uses the last three, and they may be nil too.

	Checker Checker
	// Dedicate readies a connection that the command has opened. No application shares it,
	// so the engine may change it for good, and trust what it knows of it.
	Dedicate func(ctx context.Context, conn driver.Conn) error
	// LimitHeap bounds the memory that an embedded database takes in the whole process. It
	// is called before any database is opened. See [SessionOptions] for maxRowBytes.
	LimitHeap func(maxRowBytes int) error
}

// Hider is an engine whose sessions themselves refuse to read what is hidden.
type Hider interface {
	// CheckDriver returns an error unless sessions on d can do so.
	CheckDriver(d driver.Driver) error
	// HiddenIn returns all that s refuses to read, which is more than
	// [SessionOptions.Hidden] names. It is valid until s ends.
	HiddenIn(s Session) *catalog.Hidden
}

// engines is written only while packages are initialised.
var engines = map[string]*Engine{}

// Register lets the tools run on e. Call it from an init function.
func Register(e engine.Engine, tools *Engine) { engines[engine.Name(e)] = tools }

// For returns what was registered for e, or nil if the tools cannot run on it.
func For(e engine.Engine) *Engine { return engines[engine.Name(e)] }

// HiddenColumns returns the columns that hidden matches, by themselves or with their
// table. The engine must have EachColumn.
func (e *Engine) HiddenColumns(ctx context.Context, db *sql.DB, hidden *catalog.Hidden) (names []catalog.ColumnName, err error) {
	err = e.EachColumn(ctx, db, func(schema, table, column string) {
		if hidden.Column(schema, table, column) {
			names = append(names, catalog.ColumnName{Schema: schema, Table: table, Column: column})
		}
	})
	return names, err
}

var anyWord = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// SQLName returns name for a model's SQL. It has quotes only if it needs them.
func (e *Engine) SQLName(syntax sqltext.Dialect, name string) string {
	if cmp.Or(e.BareName, anyWord).MatchString(name) && !sqltext.IsReserved(strings.ToLower(name)) {
		return name
	}
	return syntax.QuoteName(name)
}
