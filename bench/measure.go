package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"
)

// A contender is one way to do the work that is being compared.
type contender struct {
	name  string // for flags and targets
	title string
	run   func(io.Writer) error
}

// figures are one contender's medians, for one call. Those that were not measured are 0.
type figures struct {
	Name, Title                     string
	Wall, CPU, ServerCPU, FirstByte float64 // seconds
	Allocs, RoundTrips              float64
	// Paired is wall time against the first contender's in the same round. It
	// shows a difference of a percent where the machine's speed drifts by more.
	Paired  float64
	PeakRSS float64 // bytes
}

// A race is a comparison that is ready to be timed.
type race struct {
	title      string
	contenders []contender
	// calls, if set, is the length of every turn, for contenders that make much the
	// same garbage. Otherwise turns are about equally long, and each starts with a
	// collection, so that nobody pays for another's.
	calls int
	// batch, if set, is how many calls one run of a contender makes.
	batch      int
	roundTrips func() int // nil unless a proxy counts them
}

const (
	minRounds = 3
	// wantedRounds fit into a job's time, unless a single call outlasts a turn.
	wantedRounds = 12
)

// interleave gives every contender one turn a round, in a new order each time,
// so that whatever else the machine does falls on all of them alike.
func (o order) interleave(ctx context.Context, r race) (result outcome, err error) {
	contenders := only(r.contenders, o.Contenders)
	if len(contenders) == 0 {
		return result, errors.New("-contenders names none of this job's")
	}
	stop, err := o.profile()
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, stop()) }()

	result.Title = r.title
	turnLength := time.Until(o.Until).Seconds() / float64(wantedRounds*len(contenders))
	turns, shuffle := make([][]figures, len(contenders)), rand.New(rand.NewPCG(1, 1))
	for roundLength := time.Duration(0); o.goesOn(result.Rounds, roundLength); result.Rounds++ {
		began := time.Now()
		for _, i := range shuffle.Perm(len(contenders)) {
			var f, last figures
			if result.Rounds > 0 {
				last = turns[i][result.Rounds-1]
			}
			pprof.Do(ctx, pprof.Labels("contender", contenders[i].name), func(context.Context) {
				f, err = o.turn(r, contenders[i], last, turnLength)
			})
			if err := cmp.Or(ctx.Err(), err); err != nil {
				return result, fmt.Errorf("%s: %w", contenders[i].title, err)
			}
			turns[i] = append(turns[i], f)
		}
		for _, t := range turns {
			t[result.Rounds].Paired = t[result.Rounds].Wall / turns[0][result.Rounds].Wall
		}
		roundLength = time.Since(began)
	}
	for i, c := range contenders {
		result.Figures = append(result.Figures, medians(c, turns[i]))
	}
	return result, nil
}

func (o order) goesOn(rounds int, roundLength time.Duration) bool {
	if o.Tiny {
		return rounds == 0
	}
	return rounds < minRounds || time.Until(o.Until) > roundLength/2
}

// turn times c for about length seconds. last is its previous turn, if it has had one.
func (o order) turn(r race, c contender, last figures, length float64) (figures, error) {
	batch := float64(max(1, r.batch))
	calls := max(1, r.calls)
	if r.calls == 0 {
		runtime.GC()
		if last.Wall > 0 {
			calls = max(1, int(length/(last.Wall*batch)))
		}
	}
	out := new(sink)
	// One untimed call refills the contender's pools and sizes the heap for it, as they
	// would be in a program that used nothing else. A long call that streams needs neither.
	if streams := r.calls == 0 && last.Wall > 0.05 && last.FirstByte < last.Wall/2; !streams {
		if err := c.run(out); err != nil {
			return figures{}, err
		}
	}
	before, err := o.read(r)
	if err != nil {
		return figures{}, err
	}
	var waited time.Duration
	cpu, began := clientCPU(), time.Now()
	for range calls {
		*out = sink{began: time.Now()}
		if err := c.run(out); err != nil {
			return figures{}, err
		}
		waited += out.firstByte
	}
	wall, cpu := time.Since(began), clientCPU()-cpu
	after, err := o.read(r)
	n := float64(calls) * batch
	return figures{
		Wall: wall.Seconds() / n, CPU: cpu.Seconds() / n, FirstByte: waited.Seconds() / n,
		ServerCPU:  max(0, after.serverCPU-before.serverCPU).Seconds() / n,
		Allocs:     float64(after.allocsBefore-before.allocsAfter) / n,
		RoundTrips: float64(after.roundTrips-before.roundTrips) / n,
	}, err
}

// counters are read outside of the timed calls.
type counters struct {
	serverCPU  time.Duration
	roundTrips int
	// Reading the others allocates, so allocations are counted on both sides of that.
	allocsBefore, allocsAfter uint64
}

func (o order) read(r race) (c counters, err error) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	c.allocsBefore = stats.Mallocs
	if r.roundTrips != nil {
		c.roundTrips = r.roundTrips()
	}
	c.serverCPU, err = serverCPU(o.ServerPID)
	runtime.ReadMemStats(&stats)
	c.allocsAfter = stats.Mallocs
	return c, err
}

// profile starts the job's CPU profile, if one is wanted.
func (o order) profile() (stop func() error, err error) {
	if o.Profiles == "" {
		return func() error { return nil }, nil
	}
	file, err := os.Create(filepath.Join(o.Profiles, o.Job.Engine+"-"+o.Job.Part+".prof"))
	if err != nil {
		return nil, err
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, pprof.StartCPUProfile(file)
}

// sink discards what is written, and notes when that began.
type sink struct {
	began     time.Time
	firstByte time.Duration
}

func (s *sink) Write(p []byte) (int, error) {
	if s.firstByte == 0 {
		s.firstByte = time.Since(s.began)
	}
	return len(p), nil
}

// WriteString spares io.WriteString a copy.
func (s *sink) WriteString(text string) (int, error) {
	_, err := s.Write(nil)
	return len(text), err
}

func medians(c contender, turns []figures) figures {
	median := func(of func(figures) float64) float64 {
		values := make([]float64, len(turns))
		for i, f := range turns {
			values[i] = of(f)
		}
		slices.Sort(values)
		return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return figures{
		Name: c.name, Title: c.title, Wall: median(wallOf), CPU: median(cpuOf),
		ServerCPU:  median(func(f figures) float64 { return f.ServerCPU }),
		FirstByte:  median(func(f figures) float64 { return f.FirstByte }),
		Allocs:     median(func(f figures) float64 { return f.Allocs }),
		RoundTrips: median(func(f figures) float64 { return f.RoundTrips }),
		Paired:     median(pairedOf),
	}
}

func wallOf(f figures) float64   { return f.Wall }
func cpuOf(f figures) float64    { return f.CPU }
func pairedOf(f figures) float64 { return f.Paired }

// only returns the named contenders, or all if none is named.
func only(contenders []contender, names []string) []contender {
	return slices.DeleteFunc(slices.Clone(contenders), func(c contender) bool { return len(names) > 0 && !slices.Contains(names, c.name) })
}
