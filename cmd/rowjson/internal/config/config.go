// Package config holds the settings of the tools and the server, and reads them
// from YAML.
package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/rowjson/rowjson/cmd/rowjson/internal/source"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/limits"
)

// Config is what a file and the flags set.
type Config struct {
	Sources      []source.Spec
	Rows         envelope.RowFormat
	MaxRows      int
	MaxBytes     int
	Timeout      time.Duration
	RequireLimit bool
	Tools        []Tool // none means all
	HTTP         string
	MaxCalls     int
}

// Tool is an entry of the tools list, kept with its place until the real names are known.
type Tool struct {
	Name, Place string
}

// Default returns the settings that hold without a file or a flag.
func Default() Config {
	return Config{Rows: envelope.Compact, MaxBytes: limits.MaxBytes, Timeout: limits.Timeout, MaxCalls: limits.MaxCalls}
}

// Load reads a file over [Default]. Its errors name the line.
func Load(path string) (Config, error) {
	c := Default()
	file, err := os.Open(path)
	if err != nil {
		return c, err
	}
	defer file.Close()
	d := decoder{path}
	root, err := d.document(file)
	if err != nil {
		return c, err
	}
	err = d.mapping(root, fields{
		"sources":      d.list(func(n *yaml.Node) error { return c.addSource(d, n) }),
		"rows":         scalar(d, &c.Rows, ParseRows),
		"maxRows":      scalar(d, &c.MaxRows, AtLeast(0)),
		"maxBytes":     scalar(d, &c.MaxBytes, AtLeast(1)),
		"timeout":      scalar(d, &c.Timeout, ParseTimeout),
		"requireLimit": scalar(d, &c.RequireLimit, parseBool),
		"tools":        d.list(func(n *yaml.Node) error { return c.addTool(d, n) }),
		"http":         scalar(d, &c.HTTP, ParseAddress),
		"maxCalls":     scalar(d, &c.MaxCalls, AtLeast(1)),
	})
	return c, err
}

func (c *Config) addSource(d decoder, n *yaml.Node) error {
	var s source.Spec
	err := d.mapping(n, fields{
		"name":        scalar(d, &s.Name, func(name string) (string, error) { return name, source.CheckName(name) }),
		"url":         scalar(d, &s.Address, source.ParseURL),
		"description": scalar(d, &s.Description, func(text string) (string, error) { return dberror.Redact(text), nil }),
		"allowWrites": scalar(d, &s.AllowWrites, parseBool),
	})
	switch {
	case err != nil:
		return err
	case s.Name == "" || s.Engine == nil:
		return d.at(n, errors.New("a source needs a name and a url"))
	}
	return d.at(n, c.Add(s))
}

// Add appends a source whose name is not taken.
func (c *Config) Add(s source.Spec) error {
	if slices.ContainsFunc(c.Sources, func(other source.Spec) bool { return strings.EqualFold(other.Name, s.Name) }) {
		return fmt.Errorf("two sources are named %q", s.Name)
	}
	c.Sources = append(c.Sources, s)
	return nil
}

func (c *Config) addTool(d decoder, n *yaml.Node) error {
	c.Tools = append(c.Tools, Tool{Place: d.place(n)})
	return scalar(d, &c.Tools[len(c.Tools)-1].Name, func(name string) (string, error) { return name, nil })(n)
}

// Offered returns those of the real tools' names that c offers.
func (c *Config) Offered(all []string) ([]string, error) {
	if len(c.Tools) == 0 {
		return all, nil
	}
	var names []string
	for _, t := range c.Tools {
		if !slices.Contains(all, t.Name) {
			return nil, fmt.Errorf("%s: unknown tool%s: the tools are %s", t.Place, quoted(t.Name), strings.Join(all, ", "))
		}
		names = append(names, t.Name)
	}
	return names, nil
}
