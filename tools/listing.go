package tools

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/catalog"
	"github.com/rowjson/rowjson/internal/document"
)

const pageSize = 500

type row = []driver.Value

// addResult adds one result that has a row for each item. MaxRows is a limit on
// data, and does not apply to the catalog.
func addResult[T any](c *call, columns []string, items []T, cells func(T) row, members []byte) error {
	c.doc.MaxRows = 0
	keys := c.doc.Begin(document.Header{Columns: columns})
	rules := slices.Repeat([]encode.Func{encode.Value}, len(columns))
	for _, item := range items {
		if err := c.doc.AddRow(keys.AppendValues(c.doc.StartRow(), rules, cells(item))); err != nil {
			return err
		}
	}
	c.doc.End(members)
	return nil
}

func orNull(s string) driver.Value {
	if s == "" {
		return nil
	}
	return s
}

func (c *call) listDatasources(context.Context) error {
	c.summary = document.Count(len(c.box.sources), "datasource")
	return addResult(c, []string{"name", "engine", "writable", "description"}, c.box.sources,
		func(s *source) row { return row{s.Name, s.engineName, s.AllowWrites, orNull(s.Description)} }, nil)
}

func (c *call) listDatabases(ctx context.Context) error {
	return c.source.browse(ctx, func(b *browser) error {
		databases, err := b.catalog.Databases(ctx, b.tx)
		if err != nil {
			return err
		}
		slices.SortFunc(databases, func(a, b catalog.Database) int { return cmp.Compare(a.Name, b.Name) })
		c.summary = document.Count(len(databases), "database")
		return addResult(c, []string{"name", "current", "system"}, databases,
			func(d catalog.Database) row { return row{d.Name, d.Current, d.System} }, nil)
	})
}

func (c *call) listSchemas(ctx context.Context) error {
	return c.source.browse(ctx, func(b *browser) error {
		if err := b.open(ctx, c.args.database); err != nil {
			return err
		}
		c.summary = document.Count(len(b.schemas), "schema")
		return addResult(c, []string{"name", "system"}, b.schemas, func(s catalog.Schema) row { return row{s.Name, s.System} }, nil)
	})
}

func (c *call) listTables(ctx context.Context) error {
	return c.source.browse(ctx, func(b *browser) error {
		tables, _, err := b.search(ctx, c.args, nil)
		if err != nil {
			return err
		}
		matches := matcher(c.args.pattern)
		tables = slices.DeleteFunc(tables, func(t *catalog.Table) bool { return t.Partition || !matches(t) })
		page := tables[min(c.args.offset, len(tables)):]
		page = page[:min(pageSize, len(page))]
		if len(page) > 0 {
			if err := b.catalog.Summarize(ctx, b.tx, b.database, page); err != nil {
				return err
			}
		}
		// A page that long comments take past MaxBytes shrinks: nextOffset leads to the rest.
		for {
			if err := c.addPage(page, len(tables)); err == nil || len(page) <= 1 {
				return err
			}
			c.doc.Discard()
			page = page[:len(page)/2]
		}
	})
}

func (c *call) addPage(page []*catalog.Table, total int) error {
	c.summary = document.Count(total, "table")
	if len(page) < total {
		c.summary = fmt.Sprintf("%d of %s, from offset %d", len(page), c.summary, c.args.offset)
	}
	var members []byte
	if next := c.args.offset + len(page); next < total {
		members = fmt.Appendf(nil, `,"nextOffset":%d`, next)
	}
	return cmp.Or(addResult(c, []string{"schema", "name", "type", "estimatedRows", "comment"}, page, func(t *catalog.Table) row {
		estimate, _ := t.EstimatedRows.Value()
		return row{t.Schema, t.Name, cmp.Or(t.Type, "table"), estimate, orNull(t.Comment)}
	}, members), c.fits())
}

// matcher takes a pattern with % or * as LIKE does, and any other as part of a
// name. A pattern with a dot may also match schema.table.
func matcher(pattern string) func(*catalog.Table) bool {
	expr := regexp.QuoteMeta(pattern)
	if strings.ContainsAny(pattern, "%*") {
		expr = "^" + strings.NewReplacer(`\\_`, "_", `\\%`, "%", `\\`, `\\`, "%", ".*", `\*`, ".*", "_", ".").Replace(expr) + "$"
	}
	re := regexp.MustCompile("(?is)" + expr)
	return func(t *catalog.Table) bool {
		return re.MatchString(t.Name) || strings.Contains(pattern, ".") && re.MatchString(t.Schema+"."+t.Name)
	}
}

// tableKeys are the members of a described table's result, after its rows.
type tableKeys struct {
	Schema      string                `json:"schema"`
	Table       string                `json:"table"`
	Type        string                `json:"type"`
	Comment     string                `json:"comment,omitempty"`
	PrimaryKey  []string              `json:"primaryKey,omitempty"`
	ForeignKeys []envelope.ForeignKey `json:"foreignKeys,omitempty"`
	Indexes     []envelope.Index      `json:"indexes,omitempty"`
}

func (c *call) describeTables(ctx context.Context) error {
	return c.source.browse(ctx, func(b *browser) error {
		tables, err := b.resolve(ctx, c.args, c.args.tables)
		if err != nil {
			return err
		}
		if err := b.catalog.Summarize(ctx, b.tx, b.database, tables); err != nil {
			return err
		}
		if err := b.catalog.Describe(ctx, b.tx, b.database, tables); err != nil {
			return err
		}
		c.summary = document.Count(len(tables), "table")
		for _, t := range tables {
			object, err := json.MarshalWithOption(
				tableKeys{t.Schema, t.Name, cmp.Or(t.Type, "table"), t.Comment, t.PrimaryKey, t.ForeignKeys, t.Indexes}, json.DisableHTMLEscape())
			if err != nil {
				return err
			}
			if err := addResult(c, []string{"name", "type", "nullable", "default", "comment"}, t.Columns, func(c catalog.Column) row {
				return row{c.Name, c.Type, c.Nullable, orNull(c.Default), orNull(c.Comment)}
			}, append([]byte{','}, object[1:len(object)-1]...)); err != nil {
				return err
			}
		}
		return nil
	})
}
