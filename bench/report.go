package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/document"
)

// fullPage is RESULTS.md.
func (r *results) fullPage() string {
	text := "# Benchmark results\n\n`make bench` writes this file. [Performance](../docs/performance.md) has the summary, the machine and the method.\n" +
		"Each table is one job, and its ratios are within that job. To repeat one, with a CPU profile:\n\n" +
		"    cd bench && go run . -only '^postgres/large$' -contenders floor,query -profiles /tmp\n" +
		"    go tool pprof -top -tagfocus contender=query /tmp/postgres-large.prof\n\n"
	text += section("Targets", "The shape is "+large.title+", unless a line names another.\n\n"+targetTable(r.targets()))
	text += section("Other bounds", targetTable(r.bounds()))
	text += section("Rivals that are ahead", r.lossTable())
	return strings.TrimSuffix(text+r.tables(), "\n")
}

// section is "" if its body is.
func section(title, body string) string {
	if body == "" {
		return ""
	}
	return "## " + title + "\n\n" + strings.TrimRight(body, "\n") + "\n\n"
}

// tables has every figure, by engine.
func (r *results) tables() string {
	var text, failures string
	for _, engine := range engines {
		var body, title string
		for _, o := range r.Outcomes {
			if o.Job.Engine == engine && o.Failure != "" {
				reason, _, _ := strings.Cut(o.Failure, "\n")
				failures += fmt.Sprintf("- `%s`: %.200s\n", o.Job, reason)
			}
			if o.Job.Engine == engine && o.Figures != nil {
				body += o.table() + "\n"
				title, _, _ = strings.Cut(o.On, " ")
			}
		}
		if engine == noEngine {
			title = "Without a database"
		}
		text += section(title, body)
	}
	return section("Jobs that failed", failures) + text +
		section("Tokens of whole tasks", taskTable(r.of(noEngine, tasksPart).Tasks)) +
		section("Bytes and tokens of a result", sizeTable(r.of(noEngine, sizesPart).Sizes))
}

// table leaves out the columns that the job has not measured.
func (o outcome) table() string {
	q := o.of(ours)
	columns := []struct {
		title  string
		of     func(figures) float64
		format func(float64) string
	}{
		{"Wall", wallOf, duration},
		{"Wall ÷ Query", wallOf, func(wall float64) string { return times(wall, q.Wall) }},
		{"Client CPU", cpuOf, duration},
		{"CPU ÷ Query", cpuOf, func(cpu float64) string { return times(cpu, q.CPU) }},
		{"Server CPU", func(f figures) float64 { return f.ServerCPU }, duration},
		{"Round trips", func(f figures) float64 { return f.RoundTrips }, whole},
		{"Allocations", func(f figures) float64 { return f.Allocs }, whole},
		{"Peak memory", func(f figures) float64 { return f.PeakRSS }, megabytes},
		{"First byte", func(f figures) float64 { return f.FirstByte }, duration},
	}
	t := table{labels: 2, head: []string{"Contender", "Name"}}
	for _, f := range o.Figures {
		t.add(f.Title, f.Name)
	}
	for _, c := range columns {
		measured := slices.ContainsFunc(o.Figures, func(f figures) bool { return c.of(f) > 0 })
		if !measured || strings.Contains(c.title, "÷") && q.Wall == 0 {
			continue
		}
		t.head = append(t.head, c.title)
		for i, f := range o.Figures {
			t.rows[i] = append(t.rows[i], c.format(c.of(f)))
		}
	}
	rounds := ""
	if o.Rounds > 0 {
		rounds = ", " + document.Count(o.Rounds, "round")
	}
	return fmt.Sprintf("### %s: %s\n\n`%s`%s.\n\n%s", o.On, o.Title, o.Job, rounds, t)
}

func taskTable(costs []taskCost) string {
	if costs == nil {
		return ""
	}
	t := table{head: []string{"Task", "Calls", "Tokens", "With `--lean`"}, labels: 1}
	for _, c := range costs {
		t.add(c.Title, fmt.Sprint(c.Calls), whole(float64(c.Usual)), whole(float64(c.Lean)))
	}
	return "Scripted calls on a generated SQLite schema. Each count has the instructions, the tools' definitions, and every call\n" +
		"and result once, in `o200k_base`.\n\n" + t.String()
}

func sizeTable(sizes []size) string {
	if sizes == nil {
		return ""
	}
	t := table{labels: 2, head: slices.Concat([]string{"Shape", "In"}, formats, []string{"Compact ÷ records"})}
	add := func(title, unit string, counts []float64) {
		row := []string{title, unit}
		for _, n := range counts {
			row = append(row, whole(n))
		}
		t.add(append(row, percent(counts[0]/counts[1]))...)
	}
	for _, s := range sizes {
		add(s.Title, "bytes", s.Bytes)
		add("", "tokens", s.Tokens)
	}
	return "Whole envelopes, and TSV with a header line. TSV has no types, no nesting and no way to tell NULL from empty text.\n\n" + t.String()
}
