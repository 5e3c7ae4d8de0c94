package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/rowjson/rowjson/internal/agent/limits"
	"github.com/rowjson/rowjson/tools/mcpserver"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [flags]",
		Short: "Serve the agent tools over MCP",
		Long: `Serve the agent tools over MCP: on standard input and output, or with --http at the path /mcp.

Over HTTP, $ROWJSON_TOKEN is the bearer token, unless the config file has callers or oidc.
Without any of them, only loopback is allowed.
Flags override the config file. Warnings and a record of each call go to standard error.`,
		Example: `  rowjson serve --db postgres://reader@localhost/shop
  rowjson serve --db shop=mysql://reader@localhost/shop --db notes=sqlite:notes.db
  rowjson serve --config rowjson.yaml --http 127.0.0.1:8080`,
		Args: takes(0, 0, "no arguments but flags"),
		RunE: runServe,
	}
	addQueryFlags(cmd, "a database, as `[NAME=]URL`; repeat it for several")
	addToolFlags(cmd)
	cmd.Flags().String("http", "", "serve streamable HTTP on `HOST:PORT`")
	cmd.Flags().String("log", "", "log `format`: text or json (default text)")
	return cmd
}

func newLogger(format string) *slog.Logger {
	if format == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, nil))
}

func runServe(cmd *cobra.Command, _ []string) error {
	c, err := settings(cmd)
	if err != nil {
		return err
	}
	token := strings.TrimSpace(os.Getenv("ROWJSON_TOKEN")) // a secret from a file ends in a newline
	log := newLogger(c.Log)
	logDriversTo(log)
	if err := limitHeaps(c); err != nil {
		return err
	}
	box, err := openToolbox(c, log)
	if err != nil {
		return err
	}
	defer box.close()
	switch {
	case c.HasCallers() && c.HTTP == "":
		return errors.New("callers and oidc need HTTP, since a call on standard input has no token: add --http HOST:PORT")
	case c.HasCallers() && token != "":
		return errors.New("ROWJSON_TOKEN would let calls in that have no caller: unset it, or give it to one of the callers")
	case c.HTTP != "" && c.ExportDir != "" && c.Offers("run_query"):
		return errors.New("an export directory cannot be used over HTTP, since the file would be on the wrong machine: remove --export-dir (exportDir) or --http (http)")
	}
	ctx, stop := interruptible()
	defer stop()
	var inspections sync.WaitGroup
	for _, s := range box.sources {
		inspections.Go(func() { s.Inspect(ctx, log) })
	}
	err = mcpserver.Serve(ctx, box.tools, mcpserver.Options{
		HTTP:     c.HTTP,
		Token:    token,
		Callers:  c.ServerCallers(),
		MaxCalls: c.MaxCalls,
		MaxWait:  c.Timeout,
		Logger:   log,
	})
	stop()
	inspections.Wait()
	if errors.Is(err, limits.ErrNoToken) {
		return fmt.Errorf("%w: set ROWJSON_TOKEN, or listen on 127.0.0.1", err)
	}
	return failed(err)
}
