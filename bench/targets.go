package main

import (
	"fmt"
	"math"
	"strings"
)

// A target is a bound that the project has set itself, and the figure measured against it.
type target struct {
	what       string
	job        outcome
	got, bound float64 // got is NaN where it was not measured
	relation   relation
	format     string
}

type relation string

const (
	atLeast relation = "≥"
	above   relation = ">"
	atMost  relation = "≤"
	under   relation = "<"
)

func (t target) measured() bool { return !math.IsNaN(t.got) }

func (t target) met() bool {
	return map[relation]bool{atLeast: t.got >= t.bound, above: t.got > t.bound, atMost: t.got <= t.bound, under: t.got < t.bound}[t.relation]
}

// known makes NaN of a figure that was not measured, and so of all that is computed from it.
func known(figure float64) float64 {
	if figure == 0 {
		return math.NaN()
	}
	return figure
}

// ratio is the target for a's cost against b's.
func (o outcome) ratio(what string, cost func(figures) float64, a, b string, r relation, bound float64) target {
	return target{what, o, known(cost(o.of(a))) / known(cost(o.of(b))), bound, r, "%.2f×"}
}

// allocations is the target for those that Query makes beyond base, over so many rows or calls.
func (o outcome) allocations(what, name string, base, over, bound float64) target {
	f := o.of(name)
	return target{what, o, max(0, f.Allocs-base)/over + 0*known(f.Wall), bound, atMost, "%.4f"}
}

// noneForEachRow leaves room for a query's fixed allocations, spread over the large shape's rows.
const noneForEachRow = 0.001

func (o outcome) noAllocationForARow() target {
	return o.allocations("Allocations for each row", ours, 0, float64(large.rows), noneForEachRow)
}

func (o outcome) roundTrips(what, name string, bound float64) target {
	return target{what, o, known(o.of(name).RoundTrips), bound, atMost, "%g"}
}

// targets are those of this release.
func (r *results) targets() []target {
	const lessThanMaps = "Less client CPU than maps with encoding/json"
	lite, pg, my, next := r.of(sqliteEngine, large.name), r.of(postgresEngine, large.name), r.of(mysqlEngine, large.name), r.of(mysqlEngine, nextGoPart)
	pgFar, myFar := r.of(postgresEngine, latencyPart), r.of(mysqlEngine, latencyPart)
	all := []target{
		lite.ratio(lessThanMaps, cpuOf, mapsStd, ours, atLeast, 6),
		lite.noAllocationForARow(),
		lite.ratio("Less CPU than json_group_array", cpuOf, serverSide, ours, atLeast, 1.3),
		pg.ratio(lessThanMaps, cpuOf, mapsStd, ours, atLeast, 15),
		pg.ratio(lessThanMaps+", on native pgx", cpuOf, mapsStd, oursNative, atLeast, 15),
		my.ratio(lessThanMaps, cpuOf, mapsStd, ours, atLeast, 10),
		next.ratio(lessThanMaps+", on the next Go", cpuOf, mapsStd, ours, atLeast, 15),
		pg.ratio("Less client CPU than the hand-made loop", cpuOf, handBinary, ours, atLeast, 1.4),
		pg.ratio("Less client CPU than the hand-made loop that takes text", cpuOf, handText, ours, atLeast, 1.4),
		r.of(postgresEngine, documents.name).ratio("1 KB `json` cells: client CPU against passing them through unchecked", cpuOf, ours, handBinary, atMost, 1.5),
		r.of(postgresEngine, exotic.name).ratio("uuid, interval, inet and numeric columns: wall time against the floor", wallOf, ours, floor, atMost, 1.1),
		r.of(postgresEngine, concurrentPart).ratio("Concurrent one-row lookups on a pgxpool: client CPU against CollectRows with encoding/json", cpuOf, oursNative, collectStd, atMost, 1),
	}
	for _, s := range shapes {
		if o := r.of(noEngine, s.name); o.Job.seconds() > 0 {
			rival := o.best(cpuOf, func(name string) bool { return name == arraysGoccy || name == arraysSonic })
			all = append(all, o.ratio("Less CPU than goccy and sonic: "+s.title, cpuOf, rival.Name, ours, above, 1))
		}
	}
	all = append(all,
		pgFar.roundTrips("Round trips of `run_query`", lineClient, 2),
		pgFar.roundTrips("Round trips of `run_query` with a caller's role", withRole, 2),
		myFar.roundTrips("Round trips of `run_query` from `serve`", lineClient, 5),
		myFar.roundTrips("Round trips of `run_query` from `serve`, with a warning", withWarning, 5),
		r.of(postgresEngine, mcpRowPart).ratio("A whole MCP call of one row: wall time against the release's", wallOf, lineClient, releaseClient, atMost, 0.5),
		r.of(postgresEngine, mcpRowsPart).ratio("A whole MCP call of 1,000 rows: wall time against the bare query", wallOf, lineClient, floor, atMost, 2.5),
	)
	for _, engine := range withTools {
		all = append(all, r.catalogGrowth(engine, "Paging through a catalog", everyPage, 15))
	}
	counted := r.of(noEngine, tasksPart)
	for i, t := range tasks {
		if t.target > 0 {
			tokens := math.NaN()
			if i < len(counted.Tasks) {
				tokens = float64(counted.Tasks[i].Lean)
			}
			all = append(all, target{"Tokens with `--lean`: " + t.title, counted, tokens, float64(t.target), under, "%.0f"})
		}
	}
	return all
}

var withTools = []string{postgresEngine, mysqlEngine, sqliteEngine}

func (r *results) catalogGrowth(engine, what, call string, bound float64) target {
	return r.of(engine, catalogPart).ratio(fmt.Sprintf("%s of %d× the tables", what, catalogGrowth),
		wallOf, catalogName(call, catalogGrowth), catalogName(call, 1), atMost, bound)
}

// bounds are those that earlier releases have set, and that still hold.
func (r *results) bounds() []target {
	pg, my, calls := r.of(postgresEngine, large.name), r.of(mysqlEngine, large.name), r.of(postgresEngine, mcpRowsPart)
	all := []target{
		pg.ratio("Less client CPU than arrays with goccy", cpuOf, arraysGoccy, ours, atLeast, 3),
		my.ratio("Less client CPU than arrays with goccy", cpuOf, arraysGoccy, ours, atLeast, 2.5),
		pg.ratio("Wall time against the floor", wallOf, ours, floor, atMost, 1.1),
		my.ratio("Wall time against the floor", wallOf, ours, floor, atMost, 1.1),
		pg.noAllocationForARow(),
		my.allocations("Allocations for each row, beyond the driver's", ours, my.of(floor).Allocs, float64(large.rows), noneForEachRow),
		r.of(mysqlEngine, nextGoPart).noAllocationForARow(),
		{"The MCP server's peak memory", calls, known(calls.of(lineClient).PeakRSS) / 1e6, 40, atMost, "%.1f MB"},
	}
	for _, engine := range withTools {
		const noneForEachCall = 0.5 // leaves room for the runtime's own, spread over a turn's calls
		lookups := r.of(engine, lookupPart)
		all = append(all,
			r.of(engine, growthPart).ratio(fmt.Sprintf("Peak memory at %d× the rows", growth), func(f figures) float64 { return f.PeakRSS }, repeated, once, atMost, 1.2),
			lookups.ratio("One row: wall time against QueryRow and Scan", pairedOf, ours, bareRow, atMost, 1.1),
			lookups.ratio("An uncaptured call: wall time against the bare driver", pairedOf, wrappedRow, bareRow, atMost, 1.02),
			lookups.allocations("An uncaptured call: allocations gained", wrappedRow, lookups.of(bareRow).Allocs, 1, noneForEachCall),
			r.catalogGrowth(engine, "The first page of a catalog", firstPage, catalogGrowth),
			r.catalogGrowth(engine, "Describing tables in a catalog", describeFew, catalogGrowth),
		)
	}
	return all
}

func targetTable(targets []target) string {
	t := table{head: []string{"Target", "Job", "Bound", "Measured", "Verdict"}, labels: 2}
	for _, target := range targets {
		bound, got, verdict := fmt.Sprintf(target.format, target.bound), fmt.Sprintf(target.format, target.got), "**missed**"
		switch {
		case !target.measured():
			got, verdict = unmeasured, "not measured"
		case target.met():
			verdict = "met"
		case got == bound: // only by rounding
			got = fmt.Sprintf(strings.Replace(target.format, ".2f", ".4f", 1), target.got)
		}
		t.add(target.what, "`"+target.job.Job.String()+"`", string(target.relation)+" "+bound, got, verdict)
	}
	return t.String()
}
