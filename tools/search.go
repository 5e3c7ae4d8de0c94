package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/search"
)

// searchTables returns a page of the tables that match the call's search. The first
// page has only the clearly best.
func (c *call) searchTables(ctx context.Context, b *browser, schemas []string) (page, error) {
	tables, err := c.listedTables(ctx, b, schemas)
	if err != nil {
		return page{}, err
	}
	ranking, err := search.New(c.args.search, b.schemas, tables)
	if err != nil {
		return page{}, fail(envelope.InvalidArgument, `"search" %v`, err)
	}
	if ranking.HasWords() {
		if err := b.eachEntry(ctx, tables, ranking.Fragments(), ranking.Add); err != nil {
			return page{}, err
		}
		if err := b.eachNote(ctx, tables, ranking.Fragments(), ranking.Add); err != nil {
			return page{}, err
		}
	}
	matches, size := ranking.Rank()
	if c.args.offset > 0 {
		size = pageSize
	}
	p := page{offset: c.args.offset, total: len(matches), matched: map[*catalog.Table]string{}}
	for _, m := range window(matches, p.offset, size) {
		p.tables = append(p.tables, m.Table)
		p.matched[m.Table] = b.whatMatched(m)
	}
	switch {
	case p.total == 0:
		p.note = "Try search with other words, or leave it out to list the tables."
	case p.offset == 0:
		if err := b.outlineHits(ctx, &p, ranking.Sought(matches[:size])); err != nil {
			return page{}, err
		}
	}
	return p, b.summarize(ctx, slices.Concat(p.tables, p.joining))
}

// outlineHits adds to p what a query on hits needs: their columns, and the tables that join them.
func (b *browser) outlineHits(ctx context.Context, p *page, hits []*catalog.Table) (err error) {
	if len(hits) > 1 {
		links, err := b.links(ctx, hits, nil)
		if err != nil {
			return err
		}
		var between map[*catalog.Table]link
		p.joining, between = joiningTables(hits, links)
		hits = slices.Concat(hits, p.joining)
		p.joining = slices.DeleteFunc(p.joining, func(t *catalog.Table) bool { return slices.Contains(p.tables, t) })
		for _, t := range p.joining {
			p.matched[t] = "(joins " + nameFrom(t.Schema, between[t].from) + " and " + nameFrom(t.Schema, between[t].to) + ")"
		}
	}
	p.outlines, _, err = b.outlines(ctx, hits)
	return err
}

// eachNote calls found for each of the operator's notes on tables and their columns, as if it were a comment.
func (b *browser) eachNote(ctx context.Context, tables []*catalog.Table, fragments []string, found func(catalog.Entry)) error {
	notes := b.source.notes
	var noted []*catalog.Table
	for _, t := range tables {
		if note := notes.Table(t); note != "" {
			found(catalog.Entry{Schema: t.Schema, Table: t.Name, Comment: note})
		}
		if text := notes.OnColumns(t); text != "" && search.HoldsAny(text, fragments) {
			noted = append(noted, t)
		}
	}
	_, err := b.readDetails(ctx, noted) // only a column that the caller can see has its note shown
	for _, t := range noted {
		for _, c := range t.Columns {
			if note := notes.Column(t, c.Name); note != "" {
				found(catalog.Entry{Schema: t.Schema, Table: t.Name, Column: c.Name, Type: c.Type, Comment: note})
			}
		}
	}
	return err
}

// eachEntry calls found for each column and comment in the schemas of tables, unless it
// is hidden. fragments are those of [catalog.Reader.Search].
func (b *browser) eachEntry(ctx context.Context, tables []*catalog.Table, fragments []string, found func(catalog.Entry)) error {
	if len(tables) == 0 {
		return nil
	}
	schemas := catalog.SchemasOf(tables)
	version, err := b.cacheVersion(ctx, tables)
	if err != nil {
		return err
	}
	read := func(schemas, fragments []string, found func(catalog.Entry)) error {
		return b.catalog.Search(ctx, b.tx, b.database, schemas, fragments, found)
	}
	return b.source.cache.search(version, read, schemas, fragments, func(e catalog.Entry) {
		if e.Column == "" || !b.hidden.Column(e.Schema, e.Table, e.Column) {
			found(e)
		}
	})
}

var placeNames = []struct {
	place search.Place
	name  string
}{
	{search.TableName, "table name"},
	{search.TableComment, "table comment"},
	{search.SchemaName, "schema name"},
	{search.SchemaComment, "schema comment"},
}

// whatMatched returns text such as `phone text, tel text /* Phone */ (table name)`.
func (b *browser) whatMatched(m *search.Match) string {
	columns := mapped(m.Columns, func(c search.Column) string {
		text := strings.TrimSpace(b.sqlName(c.Name) + " " + c.Type)
		if c.Comment != "" {
			text += " /* " + c.Comment + " */"
		}
		return text
	})
	var places []string
	for _, p := range placeNames {
		if m.Places&p.place != 0 {
			places = append(places, p.name)
		}
	}
	text := strings.Join(columns, ", ")
	if places != nil {
		text += " (" + strings.Join(places, ", ") + ")"
	}
	return strings.TrimSpace(text)
}
