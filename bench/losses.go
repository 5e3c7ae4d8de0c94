package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/document"
)

// tie is how close two costs are when they may change sides in the next run.
const tie = 0.05

// A loss is a rival that takes clearly less wall time or client CPU than rowjson.
type loss struct {
	outcome
	rival     figures
	wall, cpu float64 // against rowjson's
}

// A cause explains losses. It states only what holds however the figures come out.
type cause struct {
	title, explanation string
	explains           func(loss) bool
}

// causes are tried in order.
var causes = []cause{
	{
		"A server's own JSON",
		"It moves the encoding to the server, whose CPU is in the full tables, and the client only copies one cell. " +
			"The query must be rewritten, the whole result sits in memory until the last row is read, and decimals " +
			"and large integers become numbers that JavaScript rounds.",
		func(l loss) bool {
			return l.rival.Name == serverSide && (l.Job.Engine == postgresEngine || l.Job.Engine == mysqlEngine)
		},
	},
	{
		"An embedded database's own JSON",
		"It encodes inside the engine, so no cell passes through the driver, and DuckDB can use several threads for it. It has the same drawbacks as a server's.",
		func(l loss) bool { return l.rival.Name == serverSide },
	},
	{
		"Decoding",
		"`DecodeStream` holds one row at a time: it reads each cell as a JSON value, and then sets its field by reflection. " +
			"The rivals decode a whole document into a slice in one call, and cannot read compact rows.",
		func(l loss) bool { return l.Job.Part == decodePart },
	},
	{
		"One row or a few",
		"A call has a fixed cost that the rivals do not pay: it plans the columns, writes the envelope, and gets ready to stop the statement.",
		func(l loss) bool {
			return slices.Contains([]string{oneRow.name, small.name, concurrentPart}, l.Job.Part)
		},
	},
	{
		"Hand-made loops",
		"They check nothing. Text may be invalid UTF-8, JSON cells are passed through as they come, and digits and times " +
			"that arrive as text are copied in the database's spelling. rowjson checks every cell, and spells it the same on every engine.",
		func(l loss) bool { return slices.Contains([]string{handBinary, handText, handScan}, l.rival.Name) },
	},
	{
		"Long text",
		"The time goes into escaping, for which rowjson calls goccy itself. sonic does not check that text is UTF-8.",
		func(l loss) bool { return l.Job.Part == prose.name && l.Job.Engine == noEngine },
	},
	{"Others", "No cause has been established for these.", func(loss) bool { return true }},
}

func (l loss) cause() int {
	return slices.IndexFunc(causes, func(c cause) bool { return c.explains(l) })
}

// best returns the figures of the cheapest contender among some.
func (o outcome) best(cost func(figures) float64, among func(name string) bool) (best figures) {
	for _, f := range o.Figures {
		if among(f.Name) && (best.Name == "" || cost(f) < cost(best)) {
			best = f
		}
	}
	return best
}

// hasRivals reports whether o compares rowjson with other ways to do the same.
func (o outcome) hasRivals() bool {
	isShape := slices.ContainsFunc(shapes, func(s shape) bool { return s.name == o.Job.Part })
	return o.of(ours).CPU > 0 && (isShape || slices.Contains([]string{nextGoPart, concurrentPart, decodePart}, o.Job.Part))
}

// losses holds a rival on native pgx against rowjson on native pgx, and any other against Query.
func (o outcome) losses() (all []loss) {
	for _, f := range o.Figures {
		q := o.of(ours)
		if native := o.of(oursNative); onNativePgx(f.Name) && native.CPU > 0 {
			q = native
		}
		l := loss{o, f, f.Wall / q.Wall, f.CPU / q.CPU}
		if o.hasRivals() && isRival(f.Name) && min(l.wall, l.cpu) < 1-tie {
			all = append(all, l)
		}
	}
	return all
}

func (r *results) losses() (all []loss) {
	for _, o := range r.Outcomes {
		all = append(all, o.losses()...)
	}
	return all
}

func (r *results) lossTable() string {
	t := table{labels: 3, head: []string{"Job", "Rival", "Cause", "Wall ÷ rowjson", "Client CPU ÷ rowjson"}}
	for _, l := range r.losses() {
		t.add("`"+l.Job.String()+"`", l.rival.Title, causes[l.cause()].title, times(l.wall, 1), times(l.cpu, 1))
	}
	return t.String()
}

// whereWeLose counts the comparisons, explains those that are lost, and names the missed targets.
func (r *results) whereWeLose() string {
	var compared, lostWall, lostCPU int
	for _, o := range r.Outcomes {
		if o.hasRivals() {
			compared++
			lostWall += count(slices.ContainsFunc(o.losses(), func(l loss) bool { return l.wall < 1-tie }))
			lostCPU += count(slices.ContainsFunc(o.losses(), func(l loss) bool { return l.cpu < 1-tie }))
		}
	}
	text := wrap("", fmt.Sprintf("Of %d comparisons, some rival is more than %s ahead in wall time in %d, and in client CPU in %d. "+
		"[The results](../bench/RESULTS.md#rivals-that-are-ahead) list each.", compared, percent(tie), lostWall, lostCPU)) + "\n"
	losses := r.losses()
	for i, c := range causes {
		var cpu, wall []float64
		jobs := map[job]bool{}
		for _, l := range losses {
			if l.cause() == i {
				cpu, wall, jobs[l.Job] = append(cpu, l.cpu), append(wall, l.wall), true
			}
		}
		if len(jobs) > 0 {
			text += wrap("- ", fmt.Sprintf("**%s** (%s): %s of rowjson's client CPU, and %s of its wall time. %s",
				c.title, document.Count(len(jobs), "comparison"), spanOf(cpu), spanOf(wall), c.explanation))
		}
	}
	return strings.TrimRight(text, "\n") + "\n\n" + r.missedTargets()
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (r *results) missedTargets() string {
	var met, open int
	var missed string
	targets := r.targets()
	for _, t := range targets {
		met, open = met+count(t.met()), open+count(!t.measured())
		if t.measured() && !t.met() {
			missed += "- " + strings.TrimPrefix(t.job.On+": ", ": ") + t.what + "\n"
		}
	}
	text := fmt.Sprintf("Of its own %d [targets](../bench/RESULTS.md#targets), rowjson meets %d.", len(targets), met)
	if open > 0 {
		text += fmt.Sprintf(" The run did not measure %d.", open)
	}
	if failed := r.failed(); failed != nil {
		text += " These jobs failed, wholly or in part: " + strings.Join(failed, ", ") + "."
	}
	if missed == "" {
		return wrap("", text)
	}
	return wrap("", text+" It misses these:") + "\n" + missed
}
