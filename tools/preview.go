package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
)

func (c *call) previewTable(ctx context.Context) error {
	const usual, most = 5, 100
	limit := min(usual, cmp.Or(c.box.MaxRows, usual))
	if c.args.limit != nil {
		limit = *c.args.limit
	}
	if limit < 1 || limit > most {
		return fail(envelope.InvalidArgument, `"limit" must be from 1 to %d. Use %s for more rows.`, most, runQueryTool)
	}
	err := c.preview(ctx, limit, false)
	if failure := dberror.Failure(ctx, err); failure != nil && failure.Code == envelope.PermissionDenied {
		c.doc.Discard()
		return c.preview(ctx, limit, true) // the account may have been granted only some columns
	}
	return err
}

func (c *call) preview(ctx context.Context, limit int, byColumn bool) error {
	return c.source.browse(ctx, func(b *browser) error {
		tables, err := b.resolve(ctx, c.args, []string{c.args.table})
		if err == nil && byColumn {
			err = b.catalog.Describe(ctx, b.tx, b.database, tables)
		}
		if err != nil {
			return err
		}
		var columns []string
		for _, column := range tables[0].Columns {
			columns = append(columns, b.tx.Syntax().QuoteName(column.Name))
		}
		from := b.catalog.Reference(b.database, tables[0])
		return c.stream(ctx, b.tx, fmt.Sprintf("SELECT %s FROM %s LIMIT %d", cmp.Or(strings.Join(columns, ", "), "*"), from, limit))
	})
}
