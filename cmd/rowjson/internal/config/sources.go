package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/rowjson/rowjson/cmd/rowjson/internal/source"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/notes"
	"github.com/rowjson/rowjson/tools"
)

// Add appends a source whose name is not taken.
func (c *Config) Add(s source.Spec) error {
	if slices.ContainsFunc(c.Sources, func(other source.Spec) bool { return strings.EqualFold(other.Name, s.Name) }) {
		return fmt.Errorf("two sources are named %q", s.Name)
	}
	c.Sources = append(c.Sources, s)
	return nil
}

func (c *Config) addSource(d decoder, n *yaml.Node) error {
	var s source.Spec
	var tables, columns, joins []Name
	err := d.mapping(n, fields{
		"name":        scalar(d, &s.Name, checked(source.CheckName)),
		"url":         scalar(d, &s.Address, source.ParseURL),
		"description": scalar(d, &s.Description, parseProse),
		"allowWrites": scalar(d, &s.AllowWrites, parseBool),
		"hideTables":  d.names(&tables, checked(catalog.CheckTablePattern)),
		"hideColumns": d.names(&columns, checked(catalog.CheckColumnPattern)),
		"notes":       func(n *yaml.Node) error { return readNotes(d, n, &s) },
		"joins":       orEmpty(d.names(&joins, checked(notes.CheckJoin))),
	})
	switch {
	case err != nil:
		return err
	case s.Name == "" || s.Engine == nil:
		return d.at(n, errors.New("a source needs a name and a url"))
	}
	if patterns := slices.Concat(tables, columns); len(patterns) > 0 {
		s.Hidden, s.HiddenPlace = &tools.Hidden{Tables: texts(tables), Columns: texts(columns)}, patterns[0].Place
	}
	s.Joins = texts(joins)
	return d.at(n, c.Add(s))
}

func readNotes(d decoder, n *yaml.Node, s *source.Spec) error {
	if resolve(n).Kind != yaml.MappingNode {
		return d.at(n, errors.New("expected TABLE: TEXT and TABLE.COLUMN: TEXT pairs"))
	}
	s.Notes = map[string]string{}
	for pair := range slices.Chunk(resolve(n).Content, 2) {
		var name, text string
		readName, readText := scalar(d, &name, checked(notes.CheckName)), d.literal(scalar(d, &text, parseProse))
		if err := cmp.Or(readName(pair[0]), readText(pair[1])); err != nil {
			return err
		}
		if _, given := s.Notes[name]; given {
			return d.at(pair[0], errors.New("this name has a note already"))
		}
		s.Notes[name] = text
	}
	return nil
}
