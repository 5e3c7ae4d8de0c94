package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// decoder walks YAML nodes. Decoding into a struct would lose the line of a bad
// value, and quote the value in its errors.
type decoder struct {
	path string
}

// A field stores the value of one key.
type field func(value *yaml.Node) error

type fields map[string]field

// placedError is an error that already names its line.
type placedError struct {
	place, key string
	err        error
}

func (e *placedError) Error() string {
	if e.key == "" {
		return fmt.Sprintf("%s: %v", e.place, e.err)
	}
	return fmt.Sprintf("%s: %s: %v", e.place, e.key, e.err)
}

func (d decoder) place(n *yaml.Node) string { return fmt.Sprintf("%s: line %d", d.path, n.Line) }

func (d decoder) at(n *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	return &placedError{place: d.place(n), err: err}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (d decoder) mapping(n *yaml.Node, known fields) error {
	keys := strings.Join(slices.Sorted(maps.Keys(known)), ", ")
	if resolve(n).Kind != yaml.MappingNode {
		return d.at(n, fmt.Errorf("expected KEY: VALUE pairs, of %s", keys))
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(resolve(n).Content, 2) {
		key := pair[0].Value
		store, ok := known[key]
		switch {
		case !ok:
			return d.at(pair[0], fmt.Errorf("unknown key%s: the keys are %s", quoted(key), keys))
		case seen[key]:
			return d.at(pair[0], fmt.Errorf("%s is given twice", key))
		}
		seen[key] = true
		if err := store(pair[1]); err != nil {
			if placed, ok := errors.AsType[*placedError](err); ok && placed.key == "" {
				placed.key = key
			}
			return err
		}
	}
	return nil
}

// list reads each item of a list. It refuses an empty list, which would silently mean the default.
func (d decoder) list(item field) field {
	return func(n *yaml.Node) error {
		if resolve(n).Kind != yaml.SequenceNode || len(resolve(n).Content) == 0 {
			return d.at(n, errors.New("must be a list of one or more items"))
		}
		for _, child := range resolve(n).Content {
			if err := item(child); err != nil {
				return err
			}
		}
		return nil
	}
}

// orEmpty also takes [], for a list whose default is to have no items.
func orEmpty(list field) field {
	return func(n *yaml.Node) error {
		if resolve(n).Kind == yaml.SequenceNode && len(resolve(n).Content) == 0 {
			return nil
		}
		return list(n)
	}
}

// appendName adds one value, with its place, to dst.
func (d decoder) appendName(dst *[]Name, parse func(string) (string, error)) field {
	return func(n *yaml.Node) error {
		*dst = append(*dst, Name{Place: d.place(n)})
		return scalar(d, &(*dst)[len(*dst)-1].Text, parse)(n)
	}
}

// names reads a list of one or more literal values.
func (d decoder) names(dst *[]Name, parse func(string) (string, error)) field {
	return d.list(d.literal(d.appendName(dst, parse)))
}

// places returns where each value of a mapping is, by its key.
func (d decoder) places(n *yaml.Node) map[string]string {
	places := map[string]string{}
	if resolve(n).Kind == yaml.MappingNode {
		for pair := range slices.Chunk(resolve(n).Content, 2) {
			places[pair[0].Value] = d.place(pair[0])
		}
	}
	return places
}

func isNull(n *yaml.Node) bool { return resolve(n).ShortTag() == "!!null" }

// literal refuses null, ~ and a tagged value such as !env NAME. Each would be read as
// its own text, and anyone could guess a token such as "null" or "NAME".
func (d decoder) literal(store field) field {
	return func(n *yaml.Node) error {
		switch {
		case isNull(n):
			return d.at(n, errEmpty)
		case !strings.HasPrefix(resolve(n).ShortTag(), "!!"):
			return d.at(n, errors.New("tags are not supported: write ${NAME} for an environment variable, and quote a value whose first character is an exclamation mark"))
		}
		return store(n)
	}
}

// scalar reads a single value, after replacing the environment variables in it.
func scalar[T any](d decoder, dst *T, parse func(string) (T, error)) field {
	return func(n *yaml.Node) error {
		if resolve(n).Kind != yaml.ScalarNode {
			return d.at(n, errors.New("must be a single value"))
		}
		text, err := expand(resolve(n).Value)
		if err == nil {
			*dst, err = parse(text)
		}
		return d.at(n, err)
	}
}

// reference matches $${, ${NAME}, or a ${ that is neither. os.Expand would also
// take the $word in a password.
var reference = regexp.MustCompile(`\$\$\{|\$\{(?:\w+\})?`)

func expand(text string) (string, error) {
	var err error
	text = reference.ReplaceAllStringFunc(text, func(match string) string {
		switch match {
		case "$${":
			return "${"
		case "${":
			err = errors.New("${ must begin ${NAME}: write $${ for the characters themselves")
			return ""
		}
		name := match[2 : len(match)-1]
		value, ok := os.LookupEnv(name)
		if !ok {
			err = fmt.Errorf("the environment variable %s is not set", name)
		}
		return value
	})
	return text, err
}

var word = regexp.MustCompile(`^[\pL\pN_<-]+$`)

// quoted returns a space and s in quotes, or nothing if s could be a URL.
func quoted(s string) string {
	if len(s) > 64 || !word.MatchString(s) {
		return ""
	}
	return fmt.Sprintf(" %q", s)
}
