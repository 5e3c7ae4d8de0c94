package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
)

// maxReferencedBy keeps a table that thousands refer to within MaxBytes.
const maxReferencedBy = 100

// description is all that get_tables_schema says of one table.
type description struct {
	*catalog.Table
	name         string // as a later call can give it
	referencedBy []string
	remark       string // a sentence for the summary, or ""
	sample       sample
	leftOut      bool // to fit MaxBytes
}

func (c *call) describeTables(ctx context.Context) error {
	var described []*description
	var unresolved string
	began := time.Now()
	err := c.source.browse(ctx, func(b *browser) (err error) {
		var tables []*catalog.Table
		if tables, unresolved, err = b.resolve(ctx, c.args); err == nil {
			described, err = c.descriptions(ctx, b, tables)
		}
		return err
	})
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(described, func(d *description) bool { return d.Unreadable == nil || d.Definition != "" }) {
		return described[0].Unreadable // there is nothing to show
	}
	c.sampleTables(ctx, described, time.Since(began))
	return c.showDescriptions(described, unresolved)
}

func (c *call) descriptions(ctx context.Context, b *browser, tables []*catalog.Table) (described []*description, err error) {
	if err := b.summarize(ctx, tables); err != nil {
		return nil, err
	}
	if err := b.describe(ctx, tables); err != nil {
		return nil, err
	}
	links, err := b.links(ctx, tables, tables)
	if err != nil {
		return nil, err
	}
	referrers := map[*catalog.Table][]string{}
	for _, l := range links {
		referrers[l.to] = append(referrers[l.to], nameFrom(l.to.Schema, l.from))
	}
	for _, t := range tables {
		d := &description{Table: t, name: qualifiedName(t), referencedBy: referrers[t]}
		switch n := len(d.referencedBy); {
		case t.Unreadable != nil:
			d.remark = capitalized(dberror.Abridge(dberror.Failure(ctx, t.Unreadable).Summary))
		case n > maxReferencedBy:
			d.referencedBy, d.remark = d.referencedBy[:maxReferencedBy], fmt.Sprintf("%d tables refer to %s, and referencedBy has the first %d.", n, d.name, maxReferencedBy)
		}
		if c.box.SampleValues {
			d.sample = b.planSample(t)
		}
		described = append(described, d)
	}
	return described, nil
}

// capitalized lets a failure's summary follow another sentence.
func capitalized(summary string) string {
	_, size := utf8.DecodeRuneInString(summary)
	return strings.ToUpper(summary[:size]) + summary[size:]
}

func (c *call) element(d *description) element {
	return element{
		Columns: []string{"name", "type", "nullable", "default", "comment", "values"},
		Rows: mapped(d.Columns, func(c catalog.Column) envelope.Row {
			return append(rowOf(c.Name, strings.TrimSpace(c.Type+" "+c.Detail), c.Nullable, orNull(c.Default), orNull(c.Comment)), d.sample.valuesOf(c))
		}),
		Schema: d.Schema, Table: d.Name, Type: cmp.Or(d.Type, "table"), Comment: c.source.commentOn(d.Table),
		PrimaryKey: d.PrimaryKey, ForeignKeys: d.ForeignKeys, Joins: d.Joins, ReferencedBy: d.referencedBy, Indexes: d.Indexes,
		Checks: d.Checks, Definition: d.Definition, PartitionKey: d.PartitionKey, RowSecurity: d.RowSecurity,
	}
}

// commentOn returns t's comment, and then the operator's note on it.
func (s *source) commentOn(t *catalog.Table) string {
	return dberror.Sentences(t.Comment, s.notes.Table(t))
}

// showDescriptions shows each table that still fits MaxBytes, in order, and names the
// others. It fails if none fits.
func (c *call) showDescriptions(described []*description, unresolved string) error {
	elements := mapped(described, c.element)
	if c.show(describedSummary(described, unresolved), elements...) == nil {
		return nil
	}
	for _, d := range described {
		d.leftOut = true
	}
	var shown []element
	room := c.box.MaxBytes + len(",") // the first element has no comma
	for i, d := range described {
		size := elementSize(c.doc.Options, elements[i])
		d.leftOut = false // for the summary that it would have
		if size+envelopeSize(c.doc.Options, describedSummary(described, unresolved)) <= room {
			shown, room = append(shown, elements[i]), room-size
		} else {
			d.leftOut = true
		}
	}
	if shown == nil {
		shown, described[0].leftOut = elements[:1], false // so that show fails
	}
	return c.show(describedSummary(described, unresolved), shown...)
}

func describedSummary(described []*description, unresolved string) string {
	var remarks, leftOut, partlySampled, notSampled []string
	for _, d := range described {
		if d.leftOut {
			leftOut = append(leftOut, d.name)
			continue
		}
		remarks = append(remarks, d.remark)
		switch {
		case d.sample.failed:
			notSampled = append(notSampled, d.name)
		case d.sample.partial:
			partlySampled = append(partlySampled, d.name)
		}
	}
	list := func(format string, names []string) string {
		if names == nil {
			return ""
		}
		return fmt.Sprintf(format, strings.Join(names, ", "))
	}
	return dberror.Sentences(document.Count(len(described)-len(leftOut), "table"),
		list("Left out to fit the size limit, so ask for them in another call: %s.", leftOut), capitalized(unresolved), dberror.Sentences(remarks...),
		list("The values of %s are those of the first rows, and may be incomplete.", partlySampled),
		list("No values could be sampled from %s.", notSampled))
}
