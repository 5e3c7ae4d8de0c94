// Command rowjson prints the result of a query or an agent tool as one JSON
// envelope, and serves the tools over MCP. See docs/command.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/rowjson/rowjson/internal/dberror"
)

const (
	exitFailure = 1
	exitUsage   = 2
	exitPipe    = 128 + 13 // as a shell reports death by SIGPIPE
)

// errReported says that a failure has been printed already.
var errReported = errors.New("the output reports a failure")

// runError is a failure after the work began. Any other error is wrong usage.
type runError struct{ error }

func (e runError) Unwrap() error { return e.error }

// failed marks err, unless it is nil, as a [runError].
func failed(err error) error {
	if err == nil {
		return nil
	}
	return runError{err}
}

func main() {
	root := rootCommand()
	args, err := prepare(os.Args[1:])
	if err == nil {
		root.SetArgs(args)
		err = root.Execute()
	}
	switch {
	case err == nil:
		return
	case errors.Is(err, errReported):
		os.Exit(exitFailure)
	case errors.Is(err, syscall.EPIPE):
		os.Exit(exitPipe)
	}
	fmt.Fprintln(redactor{}, "rowjson:", strings.TrimSpace(err.Error()))
	if errors.As(err, new(runError)) {
		os.Exit(exitFailure)
	}
	os.Exit(exitUsage)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "rowjson",
		Short: "SQL results as one compact JSON envelope, for programs and agents",
		Long: `rowjson prints SQL results as one compact JSON envelope, and serves database tools to agents.

A database is a URL that begins with postgres:, mysql:, sqlite: or trino:.
Give it with --db or in $ROWJSON_DB. --db demo is a small database in memory.

Exit status: 0 for success, 1 for a failure envelope, 2 for wrong usage.`,
		Example: `  rowjson query --db demo "SELECT name, city FROM customers LIMIT 3"
  rowjson call --db sqlite:shop.db list_all_tables
  rowjson serve --db postgres://reader@localhost/shop`,
		Version:       "(devel)",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		root.Version = info.Main.Version
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	root.AddCommand(queryCommand(), callCommand(), serveCommand(), checkCommand())
	return root
}

// interruptible returns a context that ends at the first SIGINT or SIGTERM. A
// later one ends the process, but not within a second: timeout(1) and other
// wrappers signal both their child and its group.
func interruptible() (context.Context, context.CancelFunc) {
	// Dying at a closed pipe would leave queries running on their servers.
	signal.Ignore(syscall.SIGPIPE)
	signaled, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(signaled, func() { time.AfterFunc(time.Second, stop) })
	// The caller does not get stop, or a second signal could kill a process that is about to exit.
	return context.WithCancel(signaled)
}

// redactor writes whole messages to standard error, without their passwords.
type redactor struct{}

func (redactor) Write(message []byte) (int, error) {
	_, err := os.Stderr.WriteString(dberror.Redact(string(message)))
	return len(message), err
}
