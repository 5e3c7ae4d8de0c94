package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/tools"
	"github.com/rowjson/rowjson/tools/mcpserver"
)

// Caller returns the tools' form of r, with the first of its roles.
func (r Rights) Caller(name string) tools.Caller {
	c := tools.Caller{Name: name, Sources: texts(r.Sources), Tools: texts(r.Tools), AllowWrites: r.AllowWrites}
	if len(r.Roles) > 0 {
		c.Role = r.Roles[0].Text
	}
	if len(r.Settings) > 0 {
		c.Settings = map[string]string{}
	}
	for _, s := range r.Settings {
		c.Settings[s.Text] = s.Value
	}
	return c
}

// ServerCallers returns the server's form of the callers and the issuer, or nil.
func (c *Config) ServerCallers() *mcpserver.Callers {
	if !c.HasCallers() {
		return nil
	}
	all := &mcpserver.Callers{Tokens: map[string]tools.Caller{}}
	for _, caller := range c.Callers {
		all.Tokens[caller.Token] = caller.Caller(caller.Name)
	}
	if o := c.OIDC; o != nil {
		each := o.Caller("")
		all.OIDC = &mcpserver.OIDC{
			Issuer: o.Issuer, Audience: o.Audience, Scopes: texts(o.Scopes), RoleClaim: o.RoleClaim, Roles: texts(o.Roles),
			Settings: each.Settings, Sources: each.Sources, Tools: each.Tools, AllowWrites: each.AllowWrites,
		}
	}
	return all
}

// CheckCallers refuses, with its line, a right that the offered tools cannot give.
func (c *Config) CheckCallers(offered []*tools.Tool) error {
	for _, caller := range c.Callers {
		if err := caller.check(caller.Name, offered); err != nil {
			return err
		}
	}
	if c.OIDC != nil {
		return c.OIDC.check("oidc", offered)
	}
	return nil
}

// check tries one value at a time, to learn which line is at fault.
func (r Rights) check(name string, offered []*tools.Tool) error {
	type trial struct {
		place  string
		rights Rights
	}
	var trials []trial
	for _, s := range r.Sources {
		trials = append(trials, trial{s.Place, Rights{Sources: []Name{s}, AllowWrites: true}})
	}
	for _, t := range r.Tools {
		trials = append(trials, trial{t.Place, Rights{Sources: r.Sources, Tools: []Name{t}, AllowWrites: r.AllowWrites}})
	}
	for _, role := range r.Roles {
		trials = append(trials, trial{role.Place, Rights{Sources: r.Sources, Roles: []Name{role}}})
	}
	for _, s := range r.Settings {
		trials = append(trials, trial{s.Place, Rights{Sources: r.Sources, Settings: []Setting{s}}})
	}
	for _, t := range trials {
		if _, err := tools.For(offered, t.rights.Caller(name)); err != nil {
			return At(t.place, err)
		}
	}
	own, err := tools.For(offered, r.Caller(name))
	if err == nil && len(own) == 0 {
		err = fmt.Errorf("caller %q would have no tools: give it more sources, or allowWrites", name)
	}
	return At(r.Place, err)
}

// MayUse reports whether r covers a source.
func (r Rights) MayUse(source string) bool {
	return r.Sources == nil || slices.ContainsFunc(r.Sources, func(n Name) bool { return strings.EqualFold(n.Text, source) })
}

// CallersOf returns the callers that may use a source. The issuer gives one for each of
// its roles, without settings, since only a token has their values.
func (c *Config) CallersOf(source string) (callers []tools.Caller) {
	for _, caller := range c.Callers {
		if caller.MayUse(source) {
			callers = append(callers, caller.Caller(caller.Name))
		}
	}
	if c.OIDC == nil || !c.OIDC.MayUse(source) {
		return callers
	}
	each := c.OIDC.Caller("oidc")
	each.Settings = nil
	if len(c.OIDC.Roles) == 0 {
		return append(callers, each)
	}
	for _, role := range c.OIDC.Roles {
		each.Role = role.Text
		callers = append(callers, each)
	}
	return callers
}

// ToolsOf returns those of the offered tools that the named caller gets.
func (c *Config) ToolsOf(name string, offered []*tools.Tool) ([]*tools.Tool, error) {
	i := slices.IndexFunc(c.Callers, func(caller Caller) bool { return caller.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("the config file has no caller%s", quoted(name))
	}
	return tools.For(offered, c.Callers[i].Caller(name))
}
