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
	// Begin starts a transaction on o.SQLConn, or returns a session that will start
	// one with its first statement. If it fails, the caller ends the session if it has
	// been given one all the same, and otherwise closes the connection.
	Begin func(ctx context.Context, o SessionOptions) (Session, error)

	// The fields below are nil where an engine has no such thing.

	Checker Checker
	Grants  GrantReader
	// ForeignKeys returns the tables of schemas that have a foreign key or a join, with
	// only their Schema, Name, ForeignKeys and Joins. The keys are those that Describe
	// gives. It may include tables that the catalog does not list. If to is not nil,
	// it may leave out those that refer to none of these tables.
	ForeignKeys func(ctx context.Context, q catalog.Querier, database string, schemas []string, to []*catalog.Table) ([]*catalog.Table, error)
	// EachColumn calls visit for each column of each table and view, even for those
	// that the account may not read.
	EachColumn func(ctx context.Context, db *sql.DB, visit func(schema, table, column string)) error
	// CheckRole returns an error unless a session could run under this role and these
	// settings, which the caller's SQL then cannot change.
	CheckRole func(role string, settings map[string]string) error
	// CheckHiding returns an error unless sessions on this driver can themselves refuse
	// to read what is hidden.
	CheckHiding func(d driver.Driver) error
	// HiddenIn returns all that s refuses to read, which is more than
	// [SessionOptions.Hidden] names. It is valid until s ends.
	HiddenIn func(s Session) *catalog.Hidden
	// Dedicate readies a driver's own connection that the command has opened. No
	// application shares it, so the engine may change it for good, and trust what it knows of it.
	Dedicate func(ctx context.Context, conn driver.Conn) error
	// LimitHeap bounds the memory that an embedded database takes. That holds for the
	// whole process, so only the command calls it, before it opens any database. See
	// [SessionOptions] for maxRowBytes.
	LimitHeap func(maxRowBytes int) error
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
