package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// release is the commit whose command the current one is compared with.
const release = "b90fc06"

// programs each build an executable on their first call, and return its path.
type programs struct {
	command, release func() (string, error) // cmd/rowjson
	duckdb, nextGo   func() (string, error) // this program
}

func programsIn(ctx context.Context, dir, nextGo string) programs {
	execute := func(env []string, name string, args ...string) error {
		cmd := exec.CommandContext(ctx, name, args...)
		cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s %s: %w", name, args[0], err)
		}
		return nil
	}
	build := func(name, module string, env []string, args ...string) func() (string, error) {
		return sync.OnceValues(func() (string, error) {
			path := filepath.Join(dir, name)
			return path, execute(env, "go", append([]string{"build", "-C", module, "-buildvcs=false", "-o", path}, args...)...)
		})
	}
	source := filepath.Join(dir, release)
	return programs{
		command: build("rowjson", "..", nil, "./cmd/rowjson"),
		duckdb:  build("bench-duckdb", ".", nil, "-tags=duckdb", "."),
		nextGo:  build("bench-next-go", ".", []string{"GOTOOLCHAIN=" + nextGo}, "."),
		release: sync.OnceValues(func() (path string, err error) {
			if err = execute(nil, "git", "-C", "..", "archive", "--prefix="+release+"/", "-o", source+".tar", release); err == nil {
				err = execute(nil, "tar", "-xf", source+".tar", "-C", dir)
			}
			if err == nil {
				path, err = build("rowjson-release", source, nil, "./cmd/rowjson")()
			}
			if err != nil {
				fmt.Fprintln(os.Stderr, "bench: the release is left out:", err)
				return "", err
			}
			return path, nil
		}),
	}
}

// of returns the build of this program that can do j.
func (p programs) of(j job) (string, error) {
	switch {
	case j.Engine == duckdbEngine:
		return p.duckdb()
	case j.Part == nextGoPart:
		return p.nextGo()
	}
	return os.Executable()
}
