package main

import (
	"log/slog"
	"slices"
	"time"

	"github.com/rowjson/rowjson/cmd/rowjson/internal/config"
	"github.com/rowjson/rowjson/cmd/rowjson/internal/source"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/tools"
)

// toolbox is the tools that a config offers, on its open sources.
type toolbox struct {
	sources []*source.Source
	tools   []*tools.Tool
	builtIn []*tools.Tool // also those that are not offered
}

// openToolbox opens the sources, and checks the names in c. audit may be nil.
func openToolbox(c config.Config, audit *slog.Logger) (*toolbox, error) {
	b := new(toolbox)
	if err := b.open(c, audit); err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

func (b *toolbox) open(c config.Config, audit *slog.Logger) error {
	var sources []tools.Source
	for _, spec := range c.Sources {
		s, err := spec.Open("rowjson")
		if err != nil {
			return err
		}
		s.DB.SetMaxIdleConns(c.MaxCalls)
		s.DB.SetConnMaxIdleTime(5 * time.Minute)
		b.sources = append(b.sources, s)
		offered := tools.Source{
			Name: s.Name, Description: s.Description, DB: s.DB, Engine: engine.Name(s.Engine),
			AllowWrites: s.AllowWrites, Notes: s.Notes, Joins: s.Joins, Hidden: s.Hidden,
		}
		if s.Hidden != nil { // It is tried alone, to name the line if its engine cannot hide.
			if _, err := tools.New([]tools.Source{offered}, tools.Options{}); err != nil {
				return config.At(s.HiddenPlace, err)
			}
		}
		sources = append(sources, offered)
	}
	c.Logger, c.SampleValues = audit, c.Offers("run_query")
	var err error
	if b.builtIn, err = tools.New(sources, c.Options); err != nil {
		return err
	}
	if b.tools, err = c.AddQueries(b.builtIn); err != nil {
		return err
	}
	if err := c.CheckTools(b.names()); err != nil {
		return err
	}
	b.tools = slices.DeleteFunc(b.tools, func(t *tools.Tool) bool { return !c.Offers(t.Name()) })
	return c.CheckCallers(b.tools)
}

func (b *toolbox) names() []string {
	names := make([]string, len(b.tools))
	for i, t := range b.tools {
		names[i] = t.Name()
	}
	return names
}

func (b *toolbox) close() {
	for _, s := range b.sources {
		_ = s.Close() // every call has had its verdict
	}
}
