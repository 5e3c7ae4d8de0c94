package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// hint looks in the catalog for what a failed statement may have meant. It does
// its best: if the catalog cannot be read, there is no hint.
func (c *call) hint(ctx context.Context, failure *envelope.Error, s guard.Statement) (hint string) {
	if failure.Code != envelope.TableNotFound && failure.Code != envelope.ColumnNotFound {
		return ""
	}
	d, _ := dberror.Diagnose(failure.Err)
	if d.Missing == "" || len(d.Missing) > maxName {
		return ""
	}
	_ = c.source.browse(ctx, func(b *browser) error {
		if failure.Code == envelope.TableNotFound {
			hint = b.tableHint(ctx, d.Missing)
			return nil
		}
		columns, err := b.columnsNamedIn(ctx, s)
		near := nearest(d.Missing, columns)
		switch {
		case len(columns) == 0:
		case len(near) == 0:
			hint = "The statement's tables have " + choices(columns) + "."
		case strings.Contains(d.Hint, near[0]): // the database's own hint says no more
			failure.Summary = strings.TrimSuffix(failure.Summary, " "+d.Hint)
			fallthrough
		default:
			hint = didYouMean(quotedAll(near))
		}
		return err
	})
	return hint
}

// tableHint looks in the database that missing begins with, or else in the connection's own.
func (b *browser) tableHint(ctx context.Context, missing string) string {
	databases, err := b.databasesIn(ctx, []string{missing})
	if err != nil {
		return ""
	}
	tables, others, err := b.tables(ctx, arguments{database: cmp.Or(databases...)}, []string{missing})
	if err != nil {
		return ""
	}
	return suggestTables(missing, append(tables, others...))
}

// columnsNamedIn returns the columns of those tables whose names s has, in the
// databases that it names and the connection's own.
func (b *browser) columnsNamedIn(ctx context.Context, s guard.Statement) (columns []string, err error) {
	words := map[string]bool{}
	for _, t := range s {
		words[strings.ToLower(t.Text)] = true
	}
	names := dottedNames(s)
	databases, err := b.databasesIn(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, database := range append(databases, "") {
		in := &browser{catalog: b.catalog, tx: b.tx}
		tables, others, err := in.tables(ctx, arguments{database: database}, names)
		tables = slices.DeleteFunc(append(tables, others...), func(t *catalog.Table) bool { return !words[strings.ToLower(t.Name)] })
		if err != nil || len(tables) == 0 {
			continue
		}
		if err := in.catalog.Describe(ctx, in.tx, in.database, tables[:min(len(tables), maxTables)]); err != nil {
			return nil, err
		}
		for _, t := range tables {
			for _, column := range t.Columns {
				if !slices.Contains(columns, column.Name) {
					columns = append(columns, column.Name)
				}
			}
		}
	}
	return columns, nil
}

// dottedNames returns the first few names in s that have several parts, quoted.
func dottedNames(s guard.Statement) (names []string) {
	const most = 200
	for i := 0; i < len(s) && len(names) < most; i++ {
		if !s.At(i + 1).Is(".") {
			continue
		}
		parts := []string{s[i].Text}
		for ; s.At(i + 1).Is("."); i += 2 {
			parts = append(parts, s.At(i+2).Text)
		}
		if name := strings.Join(quotedAll(parts), "."); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// suggestTables names the schema too, unless there is just one and it is not the mistake.
func suggestTables(missing string, tables []*catalog.Table) string {
	tables = slices.DeleteFunc(tables, func(t *catalog.Table) bool { return t.Partition })
	var names, suggestions []string
	for _, t := range tables {
		names = append(names, t.Name)
	}
	several := slices.ContainsFunc(tables, func(t *catalog.Table) bool { return t.Schema != tables[0].Schema })
	for _, name := range nearest(missing, slices.Compact(slices.Sorted(slices.Values(names)))) {
		inNamedSchema := slices.ContainsFunc(tables, func(t *catalog.Table) bool { return t.Name == name && mayBeIn(t.Schema, missing) })
		for _, t := range tables {
			switch {
			case t.Name != name, inNamedSchema && !mayBeIn(t.Schema, missing):
			case several || name == lastPart(missing):
				suggestions = append(suggestions, qualifiedName(t))
			default:
				suggestions = append(suggestions, quoted(name))
			}
		}
	}
	if suggestions == nil {
		return "Use list_all_tables to see what there is."
	}
	return didYouMean(suggestions[:min(len(suggestions), 5)])
}

func notFound(code envelope.Code, noun, name string, names []string) error {
	hint := ""
	if near := nearest(name, names); near != nil {
		hint = didYouMean(quotedAll(near))
	} else if names != nil {
		hint = "There is " + choices(slices.Sorted(slices.Values(names))) + "."
	}
	return fail(code, "%s", dberror.Sentences(noun+" "+quoted(name)+" does not exist", hint))
}

// nearest returns up to three names that are the closest to the last part of
// missing, if any is a slip or a prefix or suffix away.
func nearest(missing string, names []string) (near []string) {
	missing = strings.ToLower(lastPart(missing))
	length := utf8.RuneCountInString(missing)
	best := -1
	for _, name := range names {
		folded := strings.ToLower(name)
		distance := levenshtein.ComputeDistance(missing, folded)
		related := min(length, len(folded)) >= 3 && (strings.Contains(folded, missing) || strings.Contains(missing, folded))
		switch {
		case distance > min(max(2, length/3), max(1, length-1)) && !related:
		case best < 0 || distance < best:
			best, near = distance, []string{name}
		case distance == best && len(near) < 3:
			near = append(near, name)
		}
	}
	return near
}

func lastPart(name string) string { return cmp.Or(name[strings.LastIndex(name, ".")+1:], name) }

func didYouMean(names []string) string { return "Did you mean " + strings.Join(names, " or ") + "?" }

func quoted(name string) string { return sqltext.Quote(name, `"`) }

func quotedAll(names []string) []string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = quoted(name)
	}
	return all
}

func choices(names []string) string { return listOf(quotedAll(names)) }

// listOf keeps a long list from filling a model's context.
func listOf(items []string) string {
	const most = 30
	if len(items) > most {
		return strings.Join(items[:most], ", ") + " and more"
	}
	return strings.Join(items, ", ")
}
