package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The pages that have generated regions among their own text.
const (
	readmePage      = "README.md"
	performancePage = "docs/performance.md"
)

// publish writes r into the documentation under root.
func publish(r *results, root string) error {
	return errors.Join(
		os.WriteFile(filepath.Join(root, "bench", "RESULTS.md"), []byte(r.fullPage()), 0o644),
		os.WriteFile(filepath.Join(root, "docs", "performance.svg"), []byte(r.chart()), 0o644),
		rewrite(filepath.Join(root, performancePage),
			region{"headline", r.headlineTable()}, region{"losses", r.whereWeLose()}, region{"machine", r.Machine}),
		rewrite(filepath.Join(root, readmePage), region{"bench", r.headlineSentence()}),
	)
}

// copyPages returns a new folder that can be published in, in place of root.
func copyPages(root string) (string, error) {
	dir, err := os.MkdirTemp("", "rowjson-bench-pages-")
	if err != nil {
		return "", err
	}
	err = errors.Join(os.Mkdir(filepath.Join(dir, "docs"), 0o755), os.Mkdir(filepath.Join(dir, "bench"), 0o755))
	for _, page := range []string{readmePage, performancePage} {
		content, readErr := os.ReadFile(filepath.Join(root, page))
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(dir, page), content, 0o644))
	}
	return dir, err
}

type headliner struct{ name, title string }

// headliners are the contenders of the headline table and the chart.
var headliners = []headliner{
	{ours, "rowjson Query"},
	{oursNative, "rowjson on native pgx"},
	{handBinary, "Hand-made loop, pgx RawValues"},
	{handText, "Hand-made loop, pgx RawValues as text"},
	{handScan, "Hand-made loop, sql.RawBytes"},
	{collectGoccy, "pgx CollectRows, goccy"},
	{structsGoccy, "Structs, goccy"},
	{structsStd, "Structs, encoding/json"},
	{mapsStd, "Maps, encoding/json"},
	{serverSide, "The database's own JSON"},
	{floor, "Floor: read the rows, do nothing"},
}

func inHeadline(name string) bool {
	return slices.ContainsFunc(headliners, func(h headliner) bool { return h.name == name })
}

// onLarge returns the outcomes of the large shape on each database that has one.
func (r *results) onLarge() (all []outcome) {
	for _, engine := range engines {
		if o := r.of(engine, large.name); engine != noEngine && o.of(ours).CPU > 0 {
			all = append(all, o)
		}
	}
	return all
}

const notMeasured = "The last run of `make bench` did not measure this.\n"

func (r *results) headlineTable() string {
	outcomes := r.onLarge()
	if outcomes == nil {
		return notMeasured
	}
	t := table{labels: 1, head: []string{large.title}}
	for _, o := range outcomes {
		t.head = append(t.head, o.On)
	}
	for _, h := range headliners[1:] {
		row := []string{h.title}
		for _, o := range outcomes {
			cell := ""
			if f, q := o.of(h.name), o.of(ours); f.CPU > 0 {
				cell = fmt.Sprintf("%s (%s)", times(f.CPU, q.CPU), times(f.Wall, q.Wall))
			}
			row = append(row, cell)
		}
		t.add(row...)
	}
	return t.String()
}

func (r *results) headlineSentence() string {
	outcomes := r.onLarge()
	if outcomes == nil {
		return notMeasured
	}
	// span gives the range, over the databases, of the best of the named rivals.
	span := func(names ...string) string {
		var ratios []float64
		for _, o := range outcomes {
			if rival := o.best(cpuOf, func(name string) bool { return slices.Contains(names, name) }); rival.CPU > 0 {
				ratios = append(ratios, rival.CPU/o.of(ours).CPU)
			}
		}
		return spanOf(ratios)
	}
	var databases []string
	for _, o := range outcomes {
		name, _, _ := strings.Cut(o.On, " ")
		databases = append(databases, name)
	}
	return wrap("", fmt.Sprintf("For %s on %s, maps with encoding/json take %s the client CPU of `Query`, "+
		"typed structs with goccy %s, and the fastest hand-made loop, which checks nothing, %s.",
		large.title, listed(databases), span(mapsStd), span(structsGoccy, collectGoccy), span(handBinary, handText, handScan)))
}
