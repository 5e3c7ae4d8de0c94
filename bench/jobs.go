package main

import (
	"context"
	"slices"
)

// The engines are named as their URLs begin. Jobs of noEngine need no database.
const (
	postgresEngine = "postgres"
	mysqlEngine    = "mysql"
	sqliteEngine   = "sqlite"
	duckdbEngine   = "duckdb"
	noEngine       = "memory"
)

// The parts that are not named after a shape.
const (
	nextGoPart     = "next-go"
	lookupPart     = "lookup"
	concurrentPart = "concurrent"
	mcpRowPart     = "mcp-row"
	mcpRowsPart    = "mcp-rows"
	latencyPart    = "latency"
	catalogPart    = "catalog"
	growthPart     = "growth"
	decodePart     = "decode"
	tasksPart      = "tasks"
	sizesPart      = "sizes"
)

// A job is one comparison. It runs in a process of its own, so that its heap,
// and any crash or hang, touch no other.
type job struct{ Engine, Part string }

func (j job) String() string { return j.Engine + "/" + j.Part }

// A measurer does a job. d is nil for [noEngine].
type measurer func(ctx context.Context, o order, d *database) (outcome, error)

// A part is the jobs that do the same on several engines.
type part struct {
	name    string
	measure measurer
	// seconds is what each engine's job is given in a run of [defaultTime], with its setup.
	seconds map[string]float64
}

// parts are in the order in which they run.
func parts() []part {
	const p, m, s, d, none = postgresEngine, mysqlEngine, sqliteEngine, duckdbEngine, noEngine
	type seconds = map[string]float64
	few := seconds{p: 2, m: 1.5, s: 1.5, none: 0.7}
	return []part{
		{documents.name, compareOn(documents), seconds{p: 7, none: 2}},
		{spacedDocuments.name, compareOn(spacedDocuments), seconds{p: 7, none: 2}},
		{exotic.name, compareOn(exotic), seconds{p: 7}},
		{concurrentPart, compareConcurrent, seconds{p: 5, m: 2, s: 2}},
		{mcpRowPart, compareMCPRow, seconds{p: 4, m: 2, s: 2}},
		{mcpRowsPart, compareMCPRows, seconds{p: 4}},
		{latencyPart, compareWithLatency, seconds{p: 3, m: 4}},
		{tasksPart, countTasks, seconds{none: 3}},
		{large.name, compareOn(large), seconds{p: 55, m: 45, s: 40, d: 30, none: 8}},
		{nextGoPart, compareOnNextGo, seconds{m: 16}},
		{catalogPart, compareCatalogs, seconds{p: 10, m: 12, s: 8}},
		{events.name, compareOn(events), seconds{p: 4, m: 2.5, s: 2.5, none: 1.5}},
		{prose.name, compareOn(prose), seconds{p: 3, m: 2, s: 2, d: 2, none: 1.5}},
		{oneRow.name, compareOn(oneRow), seconds{p: 2, m: 1.5, s: 1.5, d: 1.5, none: 0.7}},
		{small.name, compareOn(small), few},
		{medium.name, compareOn(medium), seconds{p: 2, m: 1.5, s: 1.5, d: 1.5, none: 0.7}},
		{wide.name, compareOn(wide), few},
		{lookupPart, compareLookups, seconds{p: 2.5, m: 2.5, s: 2.5}},
		{decodePart, compareDecoders, seconds{none: 3}},
		{sizesPart, countSizes, seconds{none: 2}},
		{growthPart, compareGrowth, seconds{p: 4, m: 5, s: 4}},
	}
}

var engines = []string{postgresEngine, mysqlEngine, sqliteEngine, duckdbEngine, noEngine}

func allJobs() (jobs []job) {
	for _, p := range parts() {
		for _, engine := range engines {
			if p.seconds[engine] > 0 {
				jobs = append(jobs, job{engine, p.name})
			}
		}
	}
	return jobs
}

func (j job) part() part {
	all := parts()
	return all[slices.IndexFunc(all, func(p part) bool { return p.name == j.Part })]
}

func (j job) seconds() float64 { return j.part().seconds[j.Engine] }
