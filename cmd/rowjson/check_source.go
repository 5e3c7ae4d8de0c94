package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/cmd/rowjson/internal/config"
	"github.com/rowjson/rowjson/cmd/rowjson/internal/source"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/notes"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/tools"
)

// sourceCheck gathers the findings about one source.
type sourceCheck struct {
	*source.Source
	config  config.Config
	box     *toolbox
	engine  *agent.Engine
	callers []tools.Caller  // those that may use the source
	hidden  *catalog.Hidden // nil if it hides nothing

	subject  string // of the step that is running
	findings []agent.Finding
}

func checkSource(ctx context.Context, settings config.Config, box *toolbox, s *source.Source) []agent.Finding {
	c := &sourceCheck{Source: s, config: settings, box: box, engine: agent.For(s.Engine), callers: settings.CallersOf(s.Name)}
	if c.step(ctx, "connection", c.connect); c.hasProblem("connection") {
		return c.findings
	}
	c.step(ctx, "account", c.checkAccount)
	if s.Hidden != nil {
		c.hidden = catalog.NewHidden(s.Hidden.Tables, s.Hidden.Columns)
		c.step(ctx, "hidden", c.checkGrants)
		c.step(ctx, "hidden", c.checkPatterns)
	}
	c.checkSettings(ctx)
	if !c.hasProblem("hidden") { // which fails every call, and is reported only once
		c.step(ctx, "tools", c.checkCall)
	}
	c.step(ctx, "notes", c.checkNotes)
	c.checkQueries(ctx)
	return c.findings
}

// step gives check the time that a call would have, and reports its error as a problem.
func (c *sourceCheck) step(ctx context.Context, subject string, check func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	c.subject = subject
	if err := check(ctx); err != nil {
		c.report(agent.Problem, dberror.Failure(ctx, err).Summary)
	}
}

func (c *sourceCheck) report(level agent.Level, text string, fix ...string) {
	c.findings = append(c.findings, agent.Finding{Level: level, Subject: c.subject, Text: text, Fix: fix})
}

func (c *sourceCheck) hasProblem(subject string) bool {
	return slices.ContainsFunc(c.findings, func(f agent.Finding) bool { return f.Subject == subject && f.Level == agent.Problem })
}

// connect runs a query, since a driver's Ping need not reach its server.
func (c *sourceCheck) connect(ctx context.Context) error {
	if err := c.DB.QueryRowContext(ctx, "SELECT 1").Scan(new(int)); err != nil {
		return err
	}
	c.report(agent.OK, "made")
	return nil
}

func (c *sourceCheck) checkAccount(ctx context.Context) error {
	findings, err := c.engine.Checker.Check(ctx, c.DB, agent.Use{Writes: c.AllowWrites, Roles: rolesOf(c.callers)})
	c.findings = append(c.findings, findings...)
	return err
}

// checkGrants reports each way in which the account can read what is hidden.
func (c *sourceCheck) checkGrants(ctx context.Context) error {
	if c.engine.Grants == nil { // the tools have accepted the patterns, so its sessions do the hiding
		c.report(agent.OK, "the engine refuses each read")
		return nil
	}
	exposed, err := c.engine.Grants.Exposed(ctx, c.DB, c.hidden)
	if err == nil && !slices.ContainsFunc(exposed, func(f agent.Finding) bool { return f.Level == agent.Problem }) {
		c.report(agent.OK, "neither the account nor its roles can read what is hidden")
	}
	c.findings = append(c.findings, exposed...)
	return err
}

// checkPatterns reports each pattern that matches nothing: if it is misspelt, what
// it was meant for is not hidden.
func (c *sourceCheck) checkPatterns(ctx context.Context) error {
	if c.engine.EachColumn == nil {
		return nil
	}
	columns, err := c.engine.HiddenColumns(ctx, c.DB, c.hidden)
	if err != nil {
		return err
	}
	for _, pattern := range c.hidden.Unmatched(columns) {
		level := agent.Problem // it fails every call
		if strings.Contains(pattern, "*") {
			level = agent.Warning
		}
		c.report(level, fmt.Sprintf("%q matches nothing in this database: is it misspelt?", pattern))
	}
	return nil
}

// checkSettings finds whether the account may set what each caller, and the issuer, asks for.
func (c *sourceCheck) checkSettings(ctx context.Context) {
	try := func(ctx context.Context, settings map[string]string) error {
		return c.engine.Checker.Prepare(ctx, c.DB, agent.Trial{SQL: "SELECT 1", Settings: settings})
	}
	for _, caller := range c.callers {
		if caller.Settings != nil {
			c.step(ctx, "settings of "+caller.Name, func(ctx context.Context) error { return try(ctx, caller.Settings) })
		}
	}
	if c.config.OIDC == nil || !c.config.OIDC.MayUse(c.Name) {
		return
	}
	for _, setting := range c.config.OIDC.Settings {
		c.step(ctx, "settings of oidc", func(ctx context.Context) error {
			// Only a token has the value. The server judges the name first, so it is no
			// fault if it refuses this stand-in.
			err := try(ctx, map[string]string{setting.Text: "x"})
			if err != nil && dberror.Failure(ctx, err).Code == envelope.DataError {
				return nil
			}
			return err
		})
	}
}

// checkCall runs a query as a model would, which tries the tools' own statements on this server.
func (c *sourceCheck) checkCall(ctx context.Context) error {
	i := slices.IndexFunc(c.box.builtIn, func(t *tools.Tool) bool { return t.Name() == "run_query" })
	arguments, _ := json.Marshal(map[string]string{"datasource": c.Name, "sql": "SELECT 1 LIMIT 1"}) // strings always marshal
	if _, err := c.box.builtIn[i].Run(ctx, string(arguments)); err != nil {
		return err
	}
	c.report(agent.OK, "a call of run_query succeeds")
	return nil
}

func (c *sourceCheck) checkNotes(ctx context.Context) error {
	if len(c.Notes)+len(c.Joins) == 0 {
		return nil
	}
	set, err := notes.Parse(c.Notes, c.Joins)
	if err != nil {
		return err
	}
	problems, err := set.Unmatched(ctx, c.engine.Catalog(), c.DB)
	for _, text := range problems {
		c.report(agent.Problem, text)
	}
	if len(problems) == 0 && err == nil {
		c.report(agent.OK, "each note and join names something that exists")
	}
	return err
}
