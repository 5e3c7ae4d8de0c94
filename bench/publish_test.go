package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// someResults have one job that rowjson partly loses, and one that has failed.
func someResults() *results {
	return &results{Machine: "A machine.\n", Outcomes: []outcome{
		{Job: job{postgresEngine, large.name}, On: "PostgreSQL 15", Title: large.title, Rounds: 3, Figures: []figures{
			{Name: floor, Wall: 1, CPU: 0.5},
			{Name: ours, Wall: 1, CPU: 1},
			{Name: oursNative, Wall: 1, CPU: 0.8},
			{Name: handBinary, Wall: 1, CPU: 1.399},
			{Name: handText, Wall: 1, CPU: 0.8}, // a tie with native pgx
			{Name: structsGoccy, Wall: 2, CPU: 3},
			{Name: mapsStd, Wall: 7, CPU: 15},
			{Name: serverSide, Title: "json_agg", Wall: 5, CPU: 0.7},
		}},
		{Job: job{sqliteEngine, large.name}, Failure: "it ran out of time"},
	}}
}

func TestTargetsAreJudgedByTheFigures(t *testing.T) {
	const want = "| Target | Job | Bound | Measured | Verdict |\n|---|---|--:|--:|--:|\n" +
		"| Less client CPU than maps with encoding/json | `sqlite/large` | ≥ 6.00× | – | not measured |\n" +
		"| Allocations for each row | `sqlite/large` | ≤ 0.0010 | – | not measured |\n" +
		"| Less CPU than json_group_array | `sqlite/large` | ≥ 1.30× | – | not measured |\n" +
		"| Less client CPU than maps with encoding/json | `postgres/large` | ≥ 15.00× | 15.00× | met |\n" +
		"| Less client CPU than maps with encoding/json, on native pgx | `postgres/large` | ≥ 15.00× | 18.75× | met |\n" +
		"| Less client CPU than the hand-made loop | `postgres/large` | ≥ 1.40× | 1.3990× | **missed** |\n" +
		"| Less client CPU than the hand-made loop that takes text | `postgres/large` | ≥ 1.40× | 0.80× | **missed** |\n"
	r := someResults()
	if got := targetTable(slices.DeleteFunc(r.targets(), func(t target) bool { return r.index(t.job.Job) < 0 })); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestEveryTargetHasAJob(t *testing.T) {
	r := new(results)
	for _, target := range append(r.targets(), r.bounds()...) {
		if !slices.Contains(allJobs(), target.job.Job) || target.measured() || target.met() {
			t.Errorf("%s: job %s, measured %v", target.what, target.job.Job, target.got)
		}
	}
}

// A whole run takes minutes, so a lost marker must show sooner.
func TestThePagesSayWhatWasMeasuredAndWhatFailed(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	root, err := copyPages("..")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []*results{{}, someResults()} {
		if err := publish(r, root); err != nil {
			t.Fatal(err)
		}
	}
	for page, wants := range map[string][]string{
		readmePage: {"on PostgreSQL, maps with encoding/json take 15.0× the client CPU of `Query`, typed structs with goccy 3.00×", "checks nothing, 0.80×."},
		performancePage: {
			"| Maps, encoding/json | 15.0× (7.00×) |", "Of 1 comparisons, some rival is more than 5% ahead in wall time in 0, and in client CPU in 1.",
			"**A server's own JSON** (1 comparison): 0.70× of rowjson's client CPU, and 5.00× of its wall time.", "rowjson meets 2.",
			"These jobs failed, wholly or in part: sqlite/large.", "- PostgreSQL 15: Less client CPU than the hand-made loop", "A machine.",
		},
		"bench/RESULTS.md": {"- `sqlite/large`: it ran out of time", "| `postgres/large` | json_agg | A server's own JSON | 5.00× | 0.70× | ## Jobs"},
	} {
		content, err := os.ReadFile(filepath.Join(root, page))
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range wants {
			if !strings.Contains(strings.Join(strings.Fields(string(content)), " "), want) {
				t.Errorf("%s lacks %q:\n%s", page, want, content)
			}
		}
	}
}
