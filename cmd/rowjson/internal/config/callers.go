package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/rowjson/rowjson/internal/agent/issuer"
)

// Rights are what a caller, or each caller of an issuer, is given.
type Rights struct {
	Sources, Tools []Name // none means all
	AllowWrites    bool
	// Roles holds a caller's one role, or the roles that an issuer's callers may have.
	Roles    []Name
	Settings []Setting
	Place    string
}

// Setting is a setting's name with its value or, for an issuer, with its claim.
type Setting struct {
	Name
	Value string
}

// Caller is a caller that the file names, with its token.
type Caller struct {
	Name, Token string
	Rights
}

// OIDC is the issuer whose tokens the server accepts.
type OIDC struct {
	Issuer, Audience, RoleClaim string
	Scopes                      []Name
	Rights
}

// HasCallers reports whether the server tells its callers apart.
func (c *Config) HasCallers() bool { return len(c.Callers) > 0 || c.OIDC != nil }

// fields adds the keys that a caller and an issuer share to their own.
func (r *Rights) fields(d decoder, own fields) fields {
	own["sources"] = d.names(&r.Sources, nonEmpty)
	own["tools"] = d.names(&r.Tools, nonEmpty)
	own["allowWrites"] = scalar(d, &r.AllowWrites, parseBool)
	own["settings"] = func(n *yaml.Node) error { return r.readSettings(d, n) }
	return own
}

func (r *Rights) readSettings(d decoder, n *yaml.Node) error {
	if resolve(n).Kind != yaml.MappingNode || len(resolve(n).Content) == 0 {
		return d.at(n, errors.New("expected one or more NAME: VALUE pairs"))
	}
	for pair := range slices.Chunk(resolve(n).Content, 2) {
		s := Setting{Name: Name{Place: d.place(pair[0])}}
		if err := scalar(d, &s.Text, parseName)(pair[0]); err != nil {
			return err
		}
		if slices.ContainsFunc(r.Settings, func(other Setting) bool { return strings.EqualFold(other.Text, s.Text) }) {
			return d.at(pair[0], fmt.Errorf("%s is given twice", s.Text))
		}
		if err := d.literal(scalar(d, &s.Value, nonEmpty))(pair[1]); err != nil {
			return err
		}
		r.Settings = append(r.Settings, s)
	}
	return nil
}

func (c *Config) addCaller(d decoder, n *yaml.Node) error {
	caller := Caller{Rights: Rights{Place: d.place(n)}}
	err := d.mapping(n, caller.fields(d, fields{
		"name": d.literal(scalar(d, &caller.Name, func(name string) (string, error) {
			if slices.ContainsFunc(c.Callers, func(other Caller) bool { return other.Name == name }) {
				return "", fmt.Errorf("another caller has the name%s", quoted(name))
			}
			return nonEmpty(name)
		})),
		"token": d.literal(scalar(d, &caller.Token, c.parseToken)),
		"role":  d.literal(d.appendName(&caller.Roles, nonEmpty)),
	}))
	switch {
	case err != nil:
		return err
	case caller.Name == "" || caller.Token == "":
		return d.at(n, errors.New("a caller needs a name and a token"))
	}
	c.Callers = append(c.Callers, caller)
	return nil
}

// unexpanded matches a variable as a shell or Windows writes it. As a token, anyone could guess it.
var unexpanded = regexp.MustCompile(`^(?:\$(?:env:)?[A-Za-z_]\w*|\$\(.*\)|%\w+%)$`)

func (c *Config) parseToken(token string) (string, error) {
	token = strings.TrimSpace(token) // a secret from a file ends in a newline
	switch {
	case strings.ContainsFunc(token, unicode.IsSpace):
		return "", errors.New("must hold no white space")
	case unexpanded.MatchString(token):
		return "", errors.New("looks like the name of a variable: write ${NAME} for its value")
	case slices.ContainsFunc(c.Callers, func(other Caller) bool { return other.Token == token }):
		return "", errors.New("another caller has the same token")
	}
	return nonEmpty(token)
}

func (c *Config) readOIDC(d decoder, n *yaml.Node) error {
	o := &OIDC{Rights: Rights{Place: d.place(n)}}
	err := d.mapping(n, o.fields(d, fields{
		"issuer":    scalar(d, &o.Issuer, checked(issuer.CheckURL)),
		"audience":  d.literal(scalar(d, &o.Audience, nonEmpty)),
		"scopes":    d.names(&o.Scopes, checked(issuer.CheckScope)),
		"roleClaim": d.literal(scalar(d, &o.RoleClaim, nonEmpty)),
		"roles":     d.names(&o.Roles, nonEmpty),
	}))
	switch {
	case err != nil:
		return err
	case o.Issuer == "" || o.Audience == "":
		return d.at(n, errors.New("needs an issuer and an audience"))
	case (o.RoleClaim == "") != (len(o.Roles) == 0):
		return d.at(n, errors.New("roleClaim and roles go together: give both, or neither"))
	}
	c.OIDC = o
	return nil
}
