package source

import (
	"errors"
	"regexp"
	"strings"

	"github.com/rowjson/rowjson/internal/connect"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/tools"
)

// Spec is a database as the operator describes it.
type Spec struct {
	Name, Description string
	AllowWrites       bool
	Address
	// Notes, Joins and Hidden are those of [tools.Source].
	Notes  map[string]string
	Joins  []string
	Hidden *tools.Hidden
	// HiddenPlace is the line of the config file that has the first hidden name.
	HiddenPlace string
}

// Address is a checked database URL, or a copy of the demo.
type Address struct {
	connect.Address
	demo bool
}

// ParseURL reads a database URL or the word demo, without connecting.
func ParseURL(raw string) (Address, error) {
	if strings.TrimSpace(raw) == Demo {
		return newDemo()
	}
	a, err := connect.Parse(raw)
	return Address{Address: a}, err
}

// A name has no colon, so the text before an = within a URL is never taken for one.
var name = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]*$`)

// CheckName returns an error, which does not quote s, unless s can name a source.
func CheckName(s string) error {
	if !name.MatchString(s) {
		return errors.New("a source's name is made of letters, digits and _ . -")
	}
	return nil
}

// ParseSpec reads [NAME=]URL. The name defaults to the engine's, or to demo.
func ParseSpec(text string) (s Spec, err error) {
	if before, after, ok := strings.Cut(text, "="); ok && !strings.Contains(before, ":") {
		if err := CheckName(before); err != nil && connect.EngineOf(after) == nil {
			return s, connect.NotAURL(text)
		} else if err != nil {
			return s, err
		}
		s.Name, text = before, after
	}
	switch s.Address, err = ParseURL(text); {
	case err != nil, s.Name != "":
	case s.demo:
		s.Name, s.Description = Demo, demoDescription
	default:
		s.Name = engine.Name(s.Engine)
	}
	return s, err
}
