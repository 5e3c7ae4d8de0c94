package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Caller is who a call is made for, and what they may do. On PostgreSQL a caller's
// SQL may not run or define code: there is no DO, CALL or CREATE FUNCTION.
type Caller struct {
	// Name goes into each audit record. It is required.
	Name string
	// Role and Settings, such as app.tenant, are set in each call's transaction, so
	// that grants and row-level security apply. They need PostgreSQL, and an account
	// that is a member of the role.
	Role     string
	Settings map[string]string
	// Sources and Tools name those that the caller may use. Nil means all, and an
	// empty list means none.
	Sources, Tools []string
	// AllowWrites lets the caller write to the sources that allow it too.
	AllowWrites bool
}

// For returns those of ts that c may use. They describe only c's sources, and run
// as c. It reports a source or a tool that c cannot have, and a role on an engine
// where that is no boundary.
//
// A tool that already has a caller can only lose rights. It keeps its role and
// settings, except where c has its own.
func For(ts []*Tool, c Caller) ([]*Tool, error) {
	offered, err := c.offer(ts)
	if err != nil {
		return nil, fmt.Errorf("tools: %w", fmt.Errorf("caller %q: %w", c.Name, err)) // Unwrap takes off only the package's name
	}
	return offered, nil
}

type callerKey struct{}

// WithCaller makes each call under the returned context run as if its tool came
// from [For]. It suits tools that are set up once and serve many users. A call that
// c may not make fails with PERMISSION_DENIED.
func WithCaller(ctx context.Context, c Caller) context.Context {
	c.Settings, c.Sources, c.Tools = maps.Clone(c.Settings), slices.Clone(c.Sources), slices.Clone(c.Tools)
	return context.WithValue(ctx, callerKey{}, &c)
}

func (c *Caller) offer(ts []*Tool) (offered []*Tool, err error) {
	var sources []string
	boxes := map[*toolbox]*toolbox{}
	for _, t := range ts {
		if boxes[t.box] == nil {
			if boxes[t.box], err = t.box.narrow(c); err != nil {
				return nil, err
			}
			sources = append(sources, mapped(t.box.sources, sourceName)...)
		}
		def, err := boxes[t.box].offer(t.def, c)
		if err != nil && slices.Contains(c.Tools, t.Name()) {
			return nil, err
		}
		if def != nil {
			offered = append(offered, &Tool{boxes[t.box], def})
		}
	}
	for _, name := range c.Sources {
		if !containsFold(sources, name) {
			return nil, fmt.Errorf("there is no source %s: the sources are %s", quoted(dberror.Redact(name)), choices(sources))
		}
	}
	names := mapped(ts, (*Tool).Name)
	for _, name := range c.Tools {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no tool %s: the tools are %s", quoted(dberror.Redact(name)), strings.Join(names, ", "))
		}
	}
	return offered, nil
}

// identity is as much of a [Caller] as a call's transaction needs. The zero value is the
// source's own account.
type identity struct {
	name, role string
	settings   map[string]string
}

func (id identity) hasRoleOrSettings() bool { return id.role != "" || len(id.settings) > 0 }

// narrow returns the toolbox as c sees it.
func (b *toolbox) narrow(c *Caller) (*toolbox, error) {
	if c.Name == "" {
		return nil, errors.New("a caller needs a name")
	}
	narrowed := &toolbox{Options: b.Options, maxFileBytes: b.maxFileBytes}
	narrowed.SampleValues = b.SampleValues && c.mayUse(runQueryTool)
	for _, s := range b.sources {
		if c.Sources != nil && !containsFold(c.Sources, s.Name) {
			continue
		}
		theirs := *s
		theirs.AllowWrites = s.AllowWrites && c.AllowWrites
		theirs.caller = identity{c.Name, cmp.Or(c.Role, s.caller.role), map[string]string{}}
		maps.Copy(theirs.caller.settings, s.caller.settings)
		maps.Copy(theirs.caller.settings, c.Settings)
		if err := theirs.checkRole(); err != nil {
			return nil, err
		}
		narrowed.sources = append(narrowed.sources, &theirs)
	}
	return narrowed, nil
}

func (c *Caller) mayUse(tool string) bool { return c.Tools == nil || slices.Contains(c.Tools, tool) }

func (s *source) checkRole() error {
	if !s.caller.hasRoleOrSettings() {
		return nil
	}
	if s.agent.CheckRole == nil {
		return fmt.Errorf("a role or a setting is no boundary on source %q (%s): leave it out of the caller's sources, or give each caller a source with an account of its own", s.Name, s.agent.Dialect)
	}
	return s.agent.CheckRole(s.caller.role, s.caller.settings)
}

// checkCallerSQL refuses what could take a caller out of its role. A caller without a role
// is checked too, since it could otherwise take the role of another.
func (s *source) checkCallerSQL(statement sqltext.Tokens) error {
	if s.caller.name == "" || s.agent.Policy.RefuseCaller == nil && !s.caller.hasRoleOrSettings() {
		return nil
	}
	return s.agent.Policy.CheckCaller(statement)
}

// offer returns def as it is on b, which has been narrowed to c. It returns nil, and
// no error, for a tool that c has no need of.
func (b *toolbox) offer(def *definition, c *Caller) (*definition, error) {
	if !c.mayUse(def.name) {
		return nil, fmt.Errorf("%s is not among the caller's tools", def.name)
	}
	if len(b.sources) == 0 {
		return nil, fmt.Errorf("%s has no source that is among the caller's", def.name)
	}
	if def.source == "" {
		all := b.definitions()
		if i := slices.IndexFunc(all, func(d *definition) bool { return d.name == def.name }); i >= 0 {
			return all[i], nil
		}
		return nil, nil
	}
	switch s, err := b.source(def.source); {
	case err != nil:
		return nil, fmt.Errorf("%s runs on a source that is not among the caller's", def.name)
	case def.writes && !s.AllowWrites:
		return nil, fmt.Errorf("%s writes, and the caller may not", def.name)
	}
	return def, nil
}

// assumeCaller narrows the call to the caller in ctx, if there is one.
func (c *call) assumeCaller(ctx context.Context) error {
	c.callerName = c.box.sources[0].caller.name // a tool has at least one source, and all have the same caller
	caller, ok := ctx.Value(callerKey{}).(*Caller)
	if !ok {
		return nil
	}
	c.callerName = caller.Name
	box, err := c.box.narrow(caller)
	var def *definition
	if err == nil {
		def, err = box.offer(c.def, caller)
	}
	if err != nil {
		return fail(envelope.PermissionDenied, "%v", err)
	}
	c.box, c.def = box, cmp.Or(def, c.def)
	return nil
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
