package tools

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
)

// pageSize is how many tables a page of a listing has at most.
const pageSize = 100

func (c *call) listDatasources(context.Context) error {
	return c.showList("datasource", []string{"name", "engine", "writable", "description"},
		mapped(c.box.sources, func(s *source) envelope.Row {
			return rowOf(s.Name, engine.Name(s.engine), s.AllowWrites, orNull(s.Description))
		}))
}

func (c *call) listDatabases(ctx context.Context, b *browser) error {
	databases, err := b.allDatabases(ctx)
	if err != nil {
		return err
	}
	slices.SortFunc(databases, func(a, b catalog.Database) int { return cmp.Compare(a.Name, b.Name) })
	return c.showList("database", []string{"name", "current", "system"},
		mapped(databases, func(d catalog.Database) envelope.Row { return rowOf(d.Name, d.Current, d.System) }))
}

func (c *call) listSchemas(ctx context.Context, b *browser) error {
	if err := b.open(ctx, c.args.database); err != nil {
		return err
	}
	return c.showList("schema", []string{"name", "system", "comment"},
		mapped(b.schemas, func(s catalog.Schema) envelope.Row { return rowOf(s.Name, s.System, orNull(s.Comment)) }))
}

func (c *call) showList(noun string, columns []string, rows []envelope.Row) error {
	return c.show(document.Count(len(rows), noun), element{Columns: columns, Rows: rows})
}

func (c *call) listTables(ctx context.Context, b *browser) error {
	schemas, err := b.searchedSchemas(ctx, c.args.database, c.args.schema)
	if err != nil {
		return err
	}
	find := c.pageOfTables
	if c.args.search != "" {
		find = c.searchTables
	}
	p, err := find(ctx, b, schemas)
	if err != nil {
		return err
	}
	for {
		if err := c.show(p.summary(), p.element(c.source)); err == nil || len(p.tables) <= 1 {
			return err
		}
		// Long comments have taken the page past MaxBytes. nextOffset leads to the rest.
		p.tables, p.joining = p.tables[:len(p.tables)/2], nil
	}
}

// listedTables returns, sorted, the tables of schemas that fit the call's pattern.
func (c *call) listedTables(ctx context.Context, b *browser, schemas []string) ([]*catalog.Table, error) {
	tables, err := b.tables(ctx, schemas)
	matches := matcher(c.args.pattern)
	return slices.DeleteFunc(tables, func(t *catalog.Table) bool { return t.Partition || !matches(t) }), err
}

// pageOfTables continues the listing that the call's offset belongs to, or reads a new one.
func (c *call) pageOfTables(ctx context.Context, b *browser, schemas []string) (page, error) {
	l, err := c.listing(ctx, b, schemas)
	if err != nil {
		return page{}, err
	}
	p := page{offset: c.args.offset, total: len(l.tables), tables: mapped(window(l.tables, c.args.offset, pageSize), listedTable.table)}
	c.source.listings.keep(l, p)
	whole := false
	if p.total <= pageSize {
		p.outlines, whole, err = b.outlines(ctx, p.tables)
	}
	switch {
	case p.total == 0:
		p.note = "Try search, which also looks at columns and comments."
	case !whole: // with the columns of only some tables, a model would overlook the others
		p.outlines, p.note = nil, "Use search to find tables, with their columns."
	}
	return p, err
}

// page is part of a list of tables.
type page struct {
	offset, total int
	tables        []*catalog.Table
	outlines      map[*catalog.Table]string
	note          string

	// These are set only for a search.
	matched map[*catalog.Table]string
	joining []*catalog.Table // did not match, but connect those that did
}

func (p page) end() int      { return p.offset + len(p.tables) }
func (p page) hasNext() bool { return p.end() < p.total }

func (p page) summary() string {
	summary := document.Count(p.total, "table")
	if len(p.tables) < p.total {
		summary = fmt.Sprintf("%d of %s, from offset %d", len(p.tables), summary, p.offset)
	}
	if len(p.joining) > 0 {
		summary += fmt.Sprintf(", and %d more to join them", len(p.joining))
	}
	return dberror.Sentences(summary, p.note)
}

func (p page) element(s *source) element {
	columns := []string{"schema", "name", "type", "estimatedRows", "comment"}
	if p.matched != nil {
		columns = append(columns, "matched")
	}
	e := element{Columns: append(columns, "columns")}
	for _, t := range slices.Concat(p.tables, p.joining) {
		estimate, _ := t.EstimatedRows.Value()
		values := []driver.Value{t.Schema, t.Name, cmp.Or(t.Type, "table"), estimate, orNull(s.commentOn(t))}
		if p.matched != nil {
			values = append(values, p.matched[t])
		}
		e.Rows = append(e.Rows, rowOf(append(values, orNull(p.outlines[t]))...))
	}
	if p.hasNext() {
		e.NextOffset = p.end()
	}
	return e
}

// matcher takes a pattern with % or * as LIKE does, and any other as part of a
// name. A pattern with a dot may also match schema.table.
func matcher(pattern string) func(*catalog.Table) bool {
	if pattern == "" {
		return func(*catalog.Table) bool { return true }
	}
	expr := regexp.QuoteMeta(pattern)
	if strings.ContainsAny(pattern, "%*") {
		expr = "^" + strings.NewReplacer(`\\_`, "_", `\\%`, "%", `\\`, `\\`, "%", ".*", `\*`, ".*", "_", ".").Replace(expr) + "$"
	}
	re := regexp.MustCompile("(?is)" + expr)
	return func(t *catalog.Table) bool {
		return re.MatchString(t.Name) || strings.Contains(pattern, ".") && re.MatchString(t.Schema+"."+t.Name)
	}
}
