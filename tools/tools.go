// Package tools gives an LLM agent eight tools over an application's own
// *sql.DB, wrapped or not: list_all_datasources, list_all_databases,
// list_all_schemas, list_all_tables, get_tables_schema, preview_table, run_query
// and execute_sql.
//
// Every outcome, a bad argument and a panic included, is an envelope. Queries are
// read-only unless a source allows writes, and are bounded in time and size.
// Those checks catch an agent's mistakes; a database account with few privileges
// is the real boundary.
//
// Import the package under drivers/ for each engine that a source uses.
package tools

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/limits"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
)

// Options apply to every tool. The zero value is a safe default.
type Options struct {
	// RowFormat is envelope.Compact, the default, or envelope.Records.
	RowFormat envelope.RowFormat
	// MaxRows fails a query or a preview that has more rows. 0 means no limit.
	MaxRows int
	// MaxBytes fails a call whose envelope would be longer. The default is 32 KiB.
	MaxBytes int
	// Timeout stops a call, on the server too. The default is 30 seconds.
	Timeout time.Duration
	// RequireLimit refuses a query whose outermost level has no LIMIT.
	RequireLimit bool
	// Logger, if set, gets one audit record for each call.
	Logger *slog.Logger
	// Lean leaves out the tools that the sources can be used without, which saves a
	// model their definitions. The others are the same with it and without.
	Lean bool
	// Instructions is what the operator has to tell the model. See [Instructions].
	Instructions string
	// SampleValues has get_tables_schema show what a sample of each table holds: the
	// values of a text or enum column that has few, and the range of a date. Set it only
	// if the model may read rows. A [Caller] without run_query is shown none.
	SampleValues bool
	// ExportDir, if set, is an existing folder. run_query then takes the name of a new
	// file there, to which it writes all of its rows.
	ExportDir string
}

// toolbox is what the tools of one New share. It never changes.
type toolbox struct {
	Options
	sources      []*source
	maxFileBytes int // of an export
}

// New returns the eight tools, or with Lean those that the sources need. It reports
// every wiring mistake now, and does not connect: a source that is down fails its
// own calls until it is back.
func New(sources []Source, o Options) ([]*Tool, error) {
	box, err := newToolbox(sources, o)
	if err != nil {
		return nil, fmt.Errorf("tools: %w", err)
	}
	var tools []*Tool
	for _, def := range box.definitions() {
		tools = append(tools, &Tool{box, def})
	}
	return tools, nil
}

func newToolbox(sources []Source, o Options) (*toolbox, error) {
	o.MaxBytes, o.Timeout = cmp.Or(o.MaxBytes, limits.MaxBytes), cmp.Or(o.Timeout, limits.Timeout)
	box := &toolbox{Options: o, maxFileBytes: maxExportBytes}
	switch err := box.documentOptions("").Check(); {
	case err != nil:
		return nil, err
	case o.Timeout < 0:
		return nil, fmt.Errorf("the timeout is %v, and must not be negative", o.Timeout)
	case len(sources) == 0:
		return nil, errors.New("there are no sources")
	}
	if o.ExportDir != "" {
		var err error
		if box.ExportDir, err = checkExportDir(o.ExportDir); err != nil {
			return nil, err
		}
	}
	for i, s := range sources {
		if s.Name == "" {
			return nil, fmt.Errorf("source %d has no name", i+1)
		}
		checked, err := newSource(s, box.sources)
		if err != nil {
			return nil, fmt.Errorf("source %q: %w", s.Name, err)
		}
		checked.maxRowBytes = cursor.MaxRowBytes(o.MaxBytes)
		box.sources = append(box.sources, checked)
	}
	return box, nil
}

func (b *toolbox) documentOptions(tool string) document.Options {
	return document.Options{Tool: tool, RowFormat: b.RowFormat, MaxRows: b.MaxRows, MaxBytes: b.MaxBytes}
}

// source finds the datasource that a call names.
func (b *toolbox) source(name string) (*source, error) {
	for _, s := range b.sources {
		if strings.EqualFold(s.Name, name) || name == "" && len(b.sources) == 1 {
			return s, nil
		}
	}
	names := mapped(b.sources, sourceName)
	if name == "" {
		return nil, fail(envelope.InvalidArgument, `"datasource" is required. It is one of %s.`, choices(names))
	}
	return nil, notFound(envelope.DatasourceNotFound, "datasource", name, names)
}
