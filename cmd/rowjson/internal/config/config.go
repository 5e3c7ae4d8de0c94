// Package config holds the settings of the tools and the server, and reads them
// from YAML.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/rowjson/rowjson/cmd/rowjson/internal/source"
	"github.com/rowjson/rowjson/internal/agent/limits"
	"github.com/rowjson/rowjson/tools"
)

// Config is what a file and the flags set.
type Config struct {
	tools.Options
	Sources  []source.Spec
	Tools    []Name // none means all
	Queries  []Query
	HTTP     string
	MaxCalls int
	Log      string // one of LogFormats, or "" for text
	Callers  []Caller
	OIDC     *OIDC
}

// Name is a name in the file. It is kept with its place, as in "c.yaml: line 3", because
// it can be checked only once the tools exist.
type Name struct {
	Text, Place string
}

func texts(names []Name) (all []string) {
	for _, name := range names {
		all = append(all, name.Text)
	}
	return all
}

// At returns an error of package tools with its place in the file, or nil if err is nil.
func At(place string, err error) error {
	if err == nil {
		return nil
	}
	return &placedError{place: place, err: cmp.Or(errors.Unwrap(err), err)} // without the package's name
}

// Default returns the settings that hold without a file or a flag.
func Default() Config {
	return Config{Options: tools.Options{Timeout: limits.Timeout}, MaxCalls: limits.MaxCalls}
}

// Load reads a file over [Default]. Its errors name the line.
func Load(path string) (Config, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return Default(), err
	}
	return parse(path, file)
}

func parse(path string, file []byte) (Config, error) {
	c, d := Default(), decoder{path}
	text, err := d.decode(file)
	if err != nil {
		return c, err
	}
	root, err := d.document(text)
	if err == nil {
		err = d.mapping(root, c.fields(d))
	}
	if err != nil {
		return c, cmp.Or(d.findFalseSpace(text), err)
	}
	return c, nil
}

func (c *Config) fields(d decoder) fields {
	return fields{
		"sources":      d.list(func(n *yaml.Node) error { return c.addSource(d, n) }),
		"rows":         scalar(d, &c.RowFormat, RowFormats.Parse),
		"maxRows":      scalar(d, &c.MaxRows, AtLeast(0)),
		"maxBytes":     scalar(d, &c.MaxBytes, AtLeast(1)),
		"timeout":      scalar(d, &c.Timeout, ParseTimeout),
		"requireLimit": scalar(d, &c.RequireLimit, parseBool),
		"tools":        d.list(d.appendName(&c.Tools, nonEmpty)), // stored files may have tags here, which d.names refuses
		"http":         scalar(d, &c.HTTP, ParseAddress),
		"maxCalls":     scalar(d, &c.MaxCalls, AtLeast(1)),
		"lean":         scalar(d, &c.Lean, parseBool),
		"log":          scalar(d, &c.Log, LogFormats.Parse),
		"instructions": scalar(d, &c.Instructions, parseProse),
		"exportDir":    scalar(d, &c.ExportDir, ParseFolder),
		"queries":      d.list(func(n *yaml.Node) error { return c.addQuery(d, n) }),
		"callers":      d.list(func(n *yaml.Node) error { return c.addCaller(d, n) }),
		"oidc":         func(n *yaml.Node) error { return c.readOIDC(d, n) },
	}
}

// Offers reports whether the tool of this name is offered.
func (c *Config) Offers(tool string) bool {
	return len(c.Tools) == 0 || slices.ContainsFunc(c.Tools, func(n Name) bool { return n.Text == tool })
}

// CheckTools returns an error if the file offers a tool that is not among all.
func (c *Config) CheckTools(all []string) error {
	for _, t := range c.Tools {
		if !slices.Contains(all, t.Text) {
			return fmt.Errorf("%s: unknown tool%s: the tools are %s", t.Place, quoted(t.Text), strings.Join(all, ", "))
		}
	}
	return nil
}
