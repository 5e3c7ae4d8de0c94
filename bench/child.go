package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// orderEnv carries an order to a child process. It holds a password, so it is no argument.
const orderEnv = "ROWJSON_BENCH_ORDER"

// An order is all that a child process needs to do a job.
type order struct {
	Job        job
	URL        string
	ServerPID  int       // 0 where there is no server, or it is not ours
	Until      time.Time // when the job should end
	Contenders []string  // nil for all
	Tiny       bool
	Profiles   string // the folder for a CPU profile, or ""
	// Command and Release are the executables of cmd/rowjson. Release may be "".
	Command, Release string
	// Query, if set, replaces the job's own. With Peak, the one contender runs it once,
	// for its peak memory. Otherwise it is the reader's.
	Query string
	Peak  bool
}

// delegate has a new process of program carry out o.
func delegate(ctx context.Context, program string, o order) (result outcome, err error) {
	encoded, err := json.Marshal(o)
	if err != nil {
		return result, err
	}
	cmd := exec.CommandContext(ctx, program)
	cmd.Env, cmd.Stderr = append(os.Environ(), orderEnv+"="+string(encoded)), os.Stderr
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}, time.Second
	out, err := cmd.Output()
	if err != nil {
		return result, cmp.Or(context.Cause(ctx), err)
	}
	if err := json.Unmarshal(out, &result); err != nil {
		return result, err
	}
	if result.Failure != "" {
		return result, errors.New(result.Failure)
	}
	return result, nil
}

// serveOrder is the child's side of delegate.
func serveOrder(ctx context.Context, encoded string) error {
	var o order
	if err := json.Unmarshal([]byte(encoded), &o); err != nil {
		return err
	}
	result, err := o.carryOut(ctx)
	if err != nil {
		result.Failure = err.Error()
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}

func (o order) carryOut(ctx context.Context) (result outcome, err error) {
	if o.Job.Part == ownPart {
		return compareOwnQuery(ctx, o)
	}
	measure := o.Job.part().measure
	if o.Peak {
		measure = measurePeak
	}
	if o.Job.Engine == noEngine {
		return measure(ctx, o, nil)
	}
	d, err := open(o.URL)
	if err != nil {
		return result, fmt.Errorf("connecting: %w", err)
	}
	defer d.close()
	result, err = measure(ctx, o, d)
	result.On = d.title + result.On
	return result, err
}

// sized returns s, or for a tiny run its first rows.
func (o order) sized(s shape) shape {
	if o.Tiny {
		s.rows = min(s.rows, 30)
	}
	return s
}
