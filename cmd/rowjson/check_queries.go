package main

import (
	"context"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/tools"
)

// checkQueries prepares each of the source's named queries, under each role that it is offered to.
func (c *sourceCheck) checkQueries(ctx context.Context) {
	usersOf := usersByTool(c.box.tools, c.callers)
	for _, q := range c.config.Queries {
		if q.Datasource != "" && !strings.EqualFold(q.Datasource, c.Name) {
			continue
		}
		users := usersOf[q.Name]
		if !c.config.HasCallers() {
			users = []tools.Caller{{}} // the account itself
		}
		if len(users) == 0 {
			c.findings = append(c.findings, agent.Finding{Level: agent.Warning, Subject: "query " + q.Name, Text: "no caller is offered it"})
		}
		for _, role := range rolesOf(users) {
			subject := "query " + q.Name
			if role != "" {
				subject += " as " + role
			}
			trial := agent.Trial{SQL: q.SQL, Parameters: len(q.Parameters), Role: role, Hidden: c.hidden}
			c.step(ctx, subject, func(ctx context.Context) error { return c.checkQuery(ctx, trial, users) })
		}
	}
}

// checkQuery prepares a query under the settings of each user that has the trial's
// role, since a search_path decides what its names mean. It stops at the first failure.
func (c *sourceCheck) checkQuery(ctx context.Context, trial agent.Trial, users []tools.Caller) (err error) {
	for _, user := range users {
		if user.Role != trial.Role {
			continue
		}
		trial.Settings = user.Settings
		refusal := c.engine.Checker.Prepare(ctx, c.DB, trial)
		if refusal == nil {
			continue
		}
		text := dberror.Failure(ctx, refusal).Summary
		if user.Settings != nil {
			text += ", with the settings of " + user.Name
		}
		var fix []string
		if c.engine.Grants != nil {
			fix, err = c.engine.Grants.MissingGrants(ctx, c.DB, trial, refusal)
		}
		c.report(agent.Problem, text, fix...)
		return err
	}
	c.report(agent.OK, "it prepares")
	return nil
}

// rolesOf returns each role of callers once, with "" for a caller that has none.
func rolesOf(callers []tools.Caller) (roles []string) {
	for _, caller := range callers {
		roles = append(roles, caller.Role)
	}
	slices.Sort(roles)
	return slices.Compact(roles)
}

// usersByTool returns those of callers that are offered each tool.
func usersByTool(offered []*tools.Tool, callers []tools.Caller) map[string][]tools.Caller {
	users := map[string][]tools.Caller{}
	for _, caller := range callers {
		own, _ := tools.For(offered, caller) // openToolbox has accepted each caller
		for _, tool := range own {
			users[tool.Name()] = append(users[tool.Name()], caller)
		}
	}
	return users
}
