package tools

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/rowjson/rowjson/internal/agent/guard"
	"github.com/rowjson/rowjson/internal/agent/namedquery"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
)

// Query is one of the operator's own statements, offered as a tool.
type Query struct {
	// Name and Description are the tool's.
	Name, Description string
	// Datasource is needed only if there are several.
	Datasource string
	// SQL is one statement, with its engine's placeholders. One that reads may be a CALL.
	SQL string
	// Parameters are bound in this order. They never become part of the SQL.
	Parameters []Parameter
	// Writes lets the statement change data. Its source must allow that too.
	Writes bool
}

// Parameter is one argument of a [Query].
type Parameter struct {
	Name, Description string
	// Type is "string", "integer", "number" or "boolean", or a list of at most 1,000
	// items: "string[]", "integer[]" or "number[]". The SQL takes a list as = ANY($1) on
	// PostgreSQL, and as IN (?) elsewhere. An empty list matches nothing.
	Type string
	// Default, if set, is the JSON that stands for an argument that is left out. It
	// may be null. Without it the argument is required.
	Default json.RawMessage
}

// AddQuery returns ts, which came from [New], and a tool that runs q on their
// sources, within their limits. RequireLimit does not apply to it. AddQuery does not
// connect, but it reports SQL that does not fit q's Parameters or Writes.
func AddQuery(ts []*Tool, q Query) ([]*Tool, error) {
	if len(ts) == 0 {
		return nil, errors.New("tools: AddQuery needs tools from New, for their sources")
	}
	def, err := ts[0].box.namedQuery(q, ts)
	if err != nil {
		return nil, fmt.Errorf("tools: %w", fmt.Errorf("query %q: %w", q.Name, err)) // Unwrap takes off only the package's name
	}
	return append(slices.Clip(ts), &Tool{ts[0].box, def}), nil
}

// withoutCode turns what would fail a call into an error for the operator, who needs no error code.
func withoutCode(err error) error {
	return errors.New(dberror.Failure(context.Background(), err).Summary)
}

// mistake returns an error in one field of a [Query], so that a config file can point to its line.
func mistake(field, format string, args ...any) error {
	return &namedquery.Error{Field: field, Err: fmt.Errorf(format, args...)}
}

func (b *toolbox) namedQuery(q Query, others []*Tool) (*definition, error) {
	if err := namedquery.CheckName(q.Name); err != nil {
		return nil, mistake("Name", "the name %w", err)
	}
	// Lean leaves some of the eight out, but their names keep their meaning.
	builtIn := (&toolbox{sources: b.sources}).definitions()
	if slices.ContainsFunc(builtIn, func(d *definition) bool { return d.name == q.Name }) ||
		slices.ContainsFunc(others, func(t *Tool) bool { return t.Name() == q.Name }) {
		return nil, mistake("Name", "another tool has that name")
	}
	s, err := b.source(q.Datasource)
	if err != nil {
		return nil, mistake("Datasource", "%w", withoutCode(err))
	}
	if q.Writes && !s.AllowWrites {
		return nil, mistake("Writes", "it writes, but source %q does not allow writes", s.Name)
	}
	binder, err := s.checkQuery(q)
	if err != nil {
		return nil, mistake("SQL", "%w", err)
	}
	def := &definition{name: q.Name, description: q.Description, source: s.Name, sql: q.SQL, writes: q.Writes, sizeHint: namedQuerySizeHint}
	defaults := make([]driver.Value, len(q.Parameters))
	for i, p := range q.Parameters {
		if defaults[i], err = def.addParameter(p); err != nil {
			return nil, mistake("Parameters", "parameter %q: %w", p.Name, err)
		}
	}
	def.run = func(c *call, ctx context.Context) error {
		values := slices.Clone(defaults)
		for i, given := range c.args.given {
			values[i] = given
		}
		c.args.sql, c.args.values = binder.Bind(values)
		return c.runSQL(ctx, q.Writes)
	}
	return def, nil
}

// addParameter makes p one of d's arguments, and returns its default.
func (d *definition) addParameter(p Parameter) (fallback driver.Value, err error) {
	if err := namedquery.CheckName(p.Name); err != nil {
		return nil, fmt.Errorf("the name %w", err)
	}
	if err := namedquery.CheckType(p.Type); err != nil {
		return nil, fmt.Errorf("the type %w", err)
	}
	if d.parameter(p.Name) != nil {
		return nil, errors.New("the name is used twice")
	}
	if p.Default != nil {
		if fallback, err = namedquery.Value(p.Type, p.Default); err != nil {
			return nil, fmt.Errorf("the default %w", err)
		}
	}
	if fallback != nil {
		p.Description = dberror.Sentences(p.Description, "Default: "+string(p.Default))
	}
	position, kind, items := len(d.parameters), p.Type, ""
	if item, isList := namedquery.ItemType(kind); isList {
		kind, items = "array", item
	}
	d.parameters = append(d.parameters, parameter{
		name: p.Name, kind: kind, items: items, description: p.Description, required: p.Default == nil, allowEmpty: p.Type == "string",
		set: func(a *arguments, argument json.RawMessage) (problem string) {
			value, err := namedquery.Value(p.Type, argument)
			if err != nil {
				return err.Error()
			}
			if a.given == nil {
				a.given = map[int]driver.Value{}
			}
			a.given[position] = value
			return ""
		},
	})
	return fallback, nil
}

// checkQuery finds now what would fail every call of q, and returns what binds its values.
func (s *source) checkQuery(q Query) (*namedquery.Binder, error) {
	statement, err := guard.Parse(s.engine.Syntax(), q.SQL)
	if err != nil {
		return nil, withoutCode(err)
	}
	found, err := s.agent.Placeholders.Find(statement)
	if err != nil {
		return nil, err
	}
	if q.Writes {
		err = s.agent.Policy.CheckWrite(statement)
	} else {
		err = s.agent.Policy.AllowingCalls().CheckRead(statement, "A query that writes must say so.")
	}
	if err != nil {
		return nil, withoutCode(err)
	}
	positions := mapped(found, func(p namedquery.Placeholder) int { return p.Position })
	for _, n := range positions {
		if n < 1 || n > len(q.Parameters) {
			return nil, fmt.Errorf("its SQL takes a value number %d, but it has %s", n, document.Count(len(q.Parameters), "parameter"))
		}
	}
	for i, p := range q.Parameters {
		if !slices.Contains(positions, i+1) {
			return nil, fmt.Errorf("its SQL has no %s placeholder for parameter %d, %q", s.agent.Dialect, i+1, p.Name)
		}
	}
	kinds := mapped(q.Parameters, func(p Parameter) string { return p.Type })
	return s.agent.Placeholders.NewBinder(q.SQL, statement, found, kinds)
}

func namedQuerySizeHint(c *call, o document.LimitError) string {
	if len(c.def.parameters) == 0 {
		return dberror.Sentences(whatFitted(o), "Only a higher limit can show it.")
	}
	return dberror.Sentences(whatFitted(o), "Give arguments that match less.")
}
