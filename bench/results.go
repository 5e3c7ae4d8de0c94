package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// An outcome is what one job has measured, or why it has not.
type outcome struct {
	Job       job
	On, Title string // such as "PostgreSQL 15.18", and a shape's
	Rounds    int
	Figures   []figures
	Tasks     []taskCost
	Sizes     []size
	// Failure may stand beside Figures, which are then of the contenders that did not fail.
	Failure string
}

// of returns zero figures for a contender that was not measured.
func (o outcome) of(name string) figures {
	if i := slices.IndexFunc(o.Figures, func(f figures) bool { return f.Name == name }); i >= 0 {
		return o.Figures[i]
	}
	return figures{}
}

// results are all that a run has measured.
type results struct {
	Machine  string
	Outcomes []outcome
}

// of returns an empty outcome for a job that has not run.
func (r *results) of(engine, part string) outcome {
	if i := r.index(job{engine, part}); i >= 0 {
		return r.Outcomes[i]
	}
	return outcome{Job: job{engine, part}}
}

func (r *results) index(j job) int {
	return slices.IndexFunc(r.Outcomes, func(o outcome) bool { return o.Job == j })
}

// put adds o, in place of any earlier outcome of its job.
func (r *results) put(o outcome) {
	if i := r.index(o.Job); i >= 0 {
		r.Outcomes[i] = o
		return
	}
	r.Outcomes = append(r.Outcomes, o)
}

func (r *results) failed() (jobs []string) {
	for _, o := range r.Outcomes {
		if o.Failure != "" {
			jobs = append(jobs, o.Job.String())
		}
	}
	return jobs
}

func (r *results) failure() error {
	if jobs := r.failed(); jobs != nil {
		return fmt.Errorf("some jobs failed; to run them again, add -update -only '^(%s)$'", strings.Join(jobs, "|"))
	}
	return nil
}

// resultsFile keeps the last whole run for -update. Git ignores it.
const resultsFile = "bench/results.json"

func (r *results) save(root string) error {
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(root, resultsFile), encoded, 0o644)
}

func loadResults(root string) (*results, error) {
	encoded, err := os.ReadFile(filepath.Join(root, resultsFile))
	if err != nil {
		return nil, fmt.Errorf("-update needs an earlier whole run: %w", err)
	}
	r := new(results)
	return r, json.Unmarshal(encoded, r)
}

func machine() string {
	libraries := []string{"github.com/jackc/pgx/v5", "github.com/go-sql-driver/mysql", "modernc.org/sqlite", "github.com/goccy/go-json", "github.com/bytedance/sonic"}
	var versions []string
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range info.Deps {
			if slices.Contains(libraries, m.Path) {
				versions = append(versions, strings.TrimPrefix(m.Path, "github.com/")+" "+m.Version)
			}
		}
	}
	return fmt.Sprintf("Measured on %s with %d cores, %s/%s and %s.\n%s.\n",
		cpuid.CPU.BrandName, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version(), strings.Join(versions, ", "))
}
