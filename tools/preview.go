package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/advisor"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
)

// preview is a query for a table's first rows, in which the server shortens the cells
// that it can, so that they are never sent.
type preview struct {
	query   string
	columns []catalog.Column
	stubAt  map[int]int // for a column, the index in a row of its stub: see [catalog.Reader.Shorten]
}

func (c *call) previewTable(ctx context.Context) error {
	const usual, most = 5, 100
	limit := min(usual, cmp.Or(c.box.MaxRows, usual))
	if c.args.limit != nil {
		limit = *c.args.limit
	}
	if limit < 1 || limit > most {
		return fail(envelope.InvalidArgument, `"limit" must be from 1 to %d. Use %s for more rows.`, most, runQueryTool)
	}
	var p preview
	err := c.source.browse(ctx, func(b *browser) (err error) {
		p, err = b.planPreview(ctx, c.args, limit)
		return err
	})
	if err != nil {
		return err
	}
	rows, w, err := c.source.selectRows(ctx, p.query)
	if err != nil {
		return err
	}
	if c.box.MaxRows > 0 && len(rows) > c.box.MaxRows {
		return dberror.New(envelope.ResultTooLarge, "", &document.LimitError{Limit: document.Count(c.box.MaxRows, "row"), Rows: c.box.MaxRows})
	}
	e, err := p.element(rows)
	if err != nil {
		return err
	}
	summaryOf := func(e element) string { return previewSummary(e, w) }
	tooLarge := c.show(summaryOf(e), e)
	if tooLarge != nil {
		// The hint counts the rows that the document holds. The list of shortened cells
		// takes room too, so leave it only the rows that fit together with that list.
		_ = c.showFirstRows(e, summaryOf)
	}
	return tooLarge
}

func previewSummary(e element, w warnings) string {
	shortened := ""
	if n := len(e.Shortened); n > 0 {
		shortened = "Shortened " + document.Count(n, "cell") + "; " + runQueryTool + " gives whole values."
	}
	geometry := advisor.Geometry(advisor.Answer{Columns: e.Columns, First: firstRow(e.Rows)})
	return dberror.Sentences(document.Count(len(e.Rows), "row"), w.String(), shortened, geometry)
}

// documentType matches the types that may hold JSON. MariaDB's is longtext.
var documentType = regexp.MustCompile(`(?i)json|text|clob|struct|^map|^$`)

func (b *browser) planPreview(ctx context.Context, a arguments, limit int) (p preview, err error) {
	tables, _, err := b.resolve(ctx, a)
	if err != nil {
		return p, err
	}
	t := tables[0]
	hasHidden, err := b.readDetails(ctx, tables)
	switch {
	case err != nil || t.Unreadable != nil:
		return p, cmp.Or(err, t.Unreadable)
	case hasHidden && len(t.Columns) == 0:
		return p, fail(envelope.PermissionDenied, "table %s has no column that may be read", quoted(t.Name))
	}
	// A JSON document has to come whole for its keys to be kept. These cells share an allowance.
	const documentBytes = 2 << 20
	isDocument := func(c catalog.Column) bool { return documentType.MatchString(cmp.Or(c.Detail, c.Type)) }
	documents := len(filtered(t.Columns, isDocument))
	p.columns, p.stubAt = t.Columns, map[int]int{}
	list := mapped(t.Columns, func(c catalog.Column) string { return b.tx.Syntax().QuoteName(c.Name) })
	for i, column := range t.Columns {
		longest := longestText
		if isDocument(column) {
			longest = max(longest, documentBytes/documents/limit)
		}
		if value, stub := b.catalog.Shorten(column, longest, startLength); stub != "" && len(list) < maxSelectList {
			list[i], p.stubAt[i] = value, len(list)
			list = append(list, stub)
		}
	}
	p.query = b.firstRows(t, list, limit)
	return p, nil
}

// element puts the server's stubs in place of their cells, and shortens the other long cells.
func (p preview) element(rows [][]json.RawMessage) (e element, err error) {
	e.Columns = mapped(p.columns, func(c catalog.Column) string { return c.Name })
	for i, cells := range rows {
		shown := make(envelope.Row, len(p.columns))
		for j, column := range p.columns {
			short := shortenCell(cells[j], column)
			if at, ok := p.stubAt[j]; ok && string(cells[at]) != "null" {
				if short, err = parseStub(cells[at]); err != nil {
					return e, err
				}
			}
			shown[j] = cells[j]
			if short != nil {
				shown[j], e.Shortened = short, append(e.Shortened, [2]int{i, j})
			}
		}
		e.Rows = append(e.Rows, shown)
	}
	return e, nil
}
