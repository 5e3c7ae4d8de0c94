package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

// A run holds what its jobs share. Each thing is made once, when it is first
// asked for, and a failure to make it fails only the jobs that need it.
type run struct {
	settings
	began    time.Time
	dir      string
	programs programs
	servers  map[string]func() (*server, error)
	started  []*server
}

// runJobs hands the outcome of each job to done, whether or not it has failed.
func runJobs(ctx context.Context, s settings, jobs []job, done func(outcome)) (err error) {
	r := &run{settings: s, began: time.Now(), servers: map[string]func() (*server, error){}}
	if r.dir, err = os.MkdirTemp("", "rowjson-bench-"); err != nil {
		return err
	}
	defer func() {
		for _, started := range r.started {
			err = errors.Join(err, started.close())
		}
		err = errors.Join(err, os.RemoveAll(r.dir))
	}()
	r.programs = programsIn(ctx, r.dir, s.nextGo)
	for _, engine := range engines {
		r.servers[engine] = sync.OnceValues(func() (*server, error) { return r.start(ctx, engine) })
	}

	r.progress("building, and starting servers")
	for _, j := range jobs {
		_, _, _ = r.prepare(j) // the job reports a failure
	}
	scale := s.time.Seconds() / defaultTime.Seconds()
	for _, j := range jobs {
		share := j.seconds() * scale
		limit := seconds(3*j.seconds()*max(scale, 1) + 60) // only a job that hangs is stopped
		if s.tiny {
			share, limit = 0, defaultTime
		}
		r.progress(j.String())
		o, err := r.do(ctx, j, seconds(share), limit)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			o.Failure = err.Error()
			r.progress(j.String() + " failed: " + o.Failure)
		}
		o.Job = j
		done(o)
	}
	r.progress("done")
	return nil
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func (r *run) progress(text string) {
	fmt.Fprintf(os.Stderr, "%4.0fs  %s\n", time.Since(r.began).Seconds(), text)
}

func (r *run) start(ctx context.Context, engine string) (*server, error) {
	kind, ok := r.settings.servers[engine]
	if !ok {
		return inFile(engine, r.dir)
	}
	s, err := startServer(ctx, *kind)
	if err == nil {
		r.started = append(r.started, s)
	}
	return s, err
}

// prepare returns the program that does j, and its order.
func (r *run) prepare(j job) (program string, o order, err error) {
	o = order{Job: j, Contenders: r.contenders, Tiny: r.tiny, Profiles: r.profiles}
	if j.Engine != noEngine {
		s, err := r.servers[j.Engine]()
		if err != nil {
			return "", o, err
		}
		o.URL, o.ServerPID = s.url, s.pid
	}
	if j.Part == mcpRowPart || j.Part == mcpRowsPart || j.Part == latencyPart {
		if o.Command, err = r.programs.command(); err != nil {
			return "", o, err
		}
		// Without the release the job still runs, and its target shows as not measured.
		o.Release, _ = r.programs.release()
	}
	program, err = r.programs.of(j)
	return program, o, err
}

// do aims to end j after share, and stops it after limit.
func (r *run) do(ctx context.Context, j job, share, limit time.Duration) (outcome, error) {
	program, o, err := r.prepare(j)
	if err != nil {
		return outcome{}, err
	}
	o.Until = time.Now().Add(share)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errors.New("it ran out of time"))
	defer cancel()
	return delegate(ctx, program, o)
}
