// Withservers runs a command beside throwaway database servers.
//
//	withservers KIND... -- COMMAND [ARG]...
//
// The command finds them in ROWJSON_TEST_SERVERS, and its exit status is passed
// on. If that variable is set already, no server is started.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rowjson/rowjson/internal/testkit/servers"
)

func main() {
	args := os.Args[1:]
	split := slices.Index(args, "--")
	if split < 1 || split == len(args)-1 {
		fmt.Fprintln(os.Stderr, "usage: withservers KIND... -- COMMAND [ARG]...\nkinds:", strings.Join(servers.Kinds(), " "))
		os.Exit(2)
	}
	err := run(args[:split], args[split+1:])
	if err == nil {
		return
	}
	status := 1
	if failure, ok := errors.AsType[commandFailure](err); ok {
		status = int(failure)
	}
	fmt.Fprintln(os.Stderr, "withservers:", err)
	os.Exit(status)
}

// A commandFailure is the exit status of a command that failed.
type commandFailure int

func (f commandFailure) Error() string {
	return fmt.Sprintf("the command ended with status %d", int(f))
}

func run(kinds, command []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	if os.Getenv(servers.Env) == "" {
		set, startErr := servers.StartAll(ctx, kinds...)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, set.Close()) }()
		cmd.Env = append(os.Environ(), set.Environ(), set.TLSEnviron())
	}
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return commandFailure(exit.ExitCode())
	}
	return err
}
