package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/rowjson/rowjson/cmd/rowjson/internal/config"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/issuer"
	"github.com/rowjson/rowjson/tools"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [flags]",
		Short: "Check that each database and its account are fit to be served",
		Long: `Check that each database and its account are fit to be served, and print the SQL that
would fix each problem. It changes nothing.

Exit status: 0 if there is no problem, 1 if there is one, 2 for wrong usage.`,
		Example: `  rowjson check --db postgres://reader@localhost/shop
  rowjson check --config rowjson.yaml`,
		Args:              takes(0, 0, "no arguments but flags"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              runCheck,
	}
	addDBFlag(cmd, "a database, as `[NAME=]URL`; repeat it for several")
	addConfigFlag(cmd)
	cmd.Flags().Bool("allow-writes", false, "the account is meant to write")
	return cmd
}

// maxInstructions is the length at which some MCP clients cut a server's instructions.
const maxInstructions = 2048

func runCheck(cmd *cobra.Command, _ []string) error {
	c, err := settings(cmd)
	if err != nil {
		return err
	}
	box, err := openToolbox(c, nil)
	if err != nil {
		return err
	}
	defer box.close()
	ctx, stop := interruptible()
	defer stop()
	var r report
	for _, s := range box.sources {
		r.section("source "+s.Name, checkSource(ctx, c, box, s))
	}
	if size := len(tools.Instructions(box.tools)); size > maxInstructions {
		text := fmt.Sprintf("with the tools' own they take %d bytes, and some clients cut them at %d: move what is about a table to its notes", size, maxInstructions)
		r.section("server", []agent.Finding{{Level: agent.Warning, Subject: "instructions", Text: text}})
	}
	if c.OIDC != nil {
		r.section("oidc", []agent.Finding{checkIssuer(ctx, c)})
	}
	return r.finish()
}

func checkIssuer(ctx context.Context, c config.Config) agent.Finding {
	if err := issuer.CheckKeys(ctx, &http.Client{Timeout: c.Timeout}, c.OIDC.Issuer); err != nil {
		return agent.Finding{Level: agent.Problem, Subject: "issuer", Text: fmt.Sprintf("%.300v", err)}
	}
	return agent.Finding{Subject: "issuer", Text: c.OIDC.Issuer + " answers, and has keys"}
}
