package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/rowjson/rowjson/internal/agent/namedquery"
	"github.com/rowjson/rowjson/tools"
)

// Query is a named query, with the places of the keys that only the tools can judge.
type Query struct {
	tools.Query
	Place  string
	Places map[string]string // by key
}

func (c *Config) addQuery(d decoder, n *yaml.Node) error {
	q := Query{Place: d.place(n), Places: d.places(n)}
	err := d.mapping(n, fields{
		"name":        scalar(d, &q.Name, checked(namedquery.CheckName)),
		"description": scalar(d, &q.Description, parseProse),
		"datasource":  scalar(d, &q.Datasource, parseName),
		"sql":         d.literal(scalar(d, &q.SQL, nonEmpty)),
		"parameters":  orEmpty(d.list(func(n *yaml.Node) error { return q.addParameter(d, n) })),
		"writes":      scalar(d, &q.Writes, parseBool),
	})
	switch {
	case err != nil:
		return err
	case q.Name == "" || q.SQL == "":
		return d.at(n, errors.New("a query needs a name and its sql"))
	}
	c.Queries = append(c.Queries, q)
	return nil
}

func (q *Query) addParameter(d decoder, n *yaml.Node) error {
	var p tools.Parameter
	var fallback *yaml.Node
	err := d.mapping(n, fields{
		"name":        scalar(d, &p.Name, checked(namedquery.CheckName)),
		"type":        scalar(d, &p.Type, checked(namedquery.CheckType)),
		"description": scalar(d, &p.Description, parseProse),
		"default":     func(n *yaml.Node) error { fallback = n; return nil }, // read once the type is known
	})
	switch {
	case err != nil:
		return err
	case p.Name == "" || p.Type == "":
		return d.at(n, errors.New("a parameter needs a name and a type"))
	case slices.ContainsFunc(q.Parameters, func(other tools.Parameter) bool { return other.Name == p.Name }):
		return d.at(n, fmt.Errorf("two parameters are named %q", p.Name))
	case fallback != nil:
		p.Default, err = readDefault(d, fallback, p.Type)
	}
	q.Parameters = append(q.Parameters, p)
	return err
}

func readDefault(d decoder, n *yaml.Node, kind string) (value json.RawMessage, err error) {
	switch {
	case isNull(n):
		return json.RawMessage("null"), nil
	case resolve(n).Kind != yaml.SequenceNode:
		err = scalar(d, &value, func(text string) (json.RawMessage, error) { return parseDefault(kind, text) })(n)
		return value, err
	}
	var items []Name
	if err := orEmpty(d.names(&items, func(text string) (string, error) { return text, nil }))(n); err != nil {
		return nil, err
	}
	value, err = parseDefault(kind, append([]string{}, texts(items)...)) // nil would be null
	return value, d.at(n, err)
}

// parseDefault makes JSON of a value that may have come from the environment, and
// so has no YAML type to go by.
func parseDefault[T string | []string](kind string, text T) (json.RawMessage, error) {
	value, _ := json.Marshal(text) // strings always marshal
	bound, err := namedquery.Value(kind, value)
	if err != nil {
		return nil, fmt.Errorf("the default %w", err)
	}
	return json.Marshal(bound)
}

// AddQueries appends the named queries to the tools. Its errors name the line.
func (c *Config) AddQueries(builtIn []*tools.Tool) ([]*tools.Tool, error) {
	all, added := slices.Clone(builtIn), map[string][]*tools.Tool{}
	for _, q := range c.Queries {
		// AddQuery searches and copies its list, which would take quadratic time on all.
		// So it gets only the tools that could have this name.
		rivals := slices.Concat(builtIn, added[q.Name])
		with, err := tools.AddQuery(rivals, q.Query)
		if mistake, ok := errors.AsType[*namedquery.Error](err); ok {
			return nil, At(cmp.Or(q.Places[strings.ToLower(mistake.Field)], q.Place), err)
		} else if err != nil {
			return nil, At(q.Place, err)
		}
		added[q.Name] = with[len(rivals):]
		all = append(all, added[q.Name]...)
	}
	return all, nil
}
