package tools

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// This file reads and writes the names of tables as a call's arguments and summaries have them.

// splitList returns the names in "film, actor" or "['film', 'actor']". Any other text is one name.
func splitList(text string) (names []string) {
	if !strings.Contains(text, ",") && !strings.HasPrefix(text, "['") {
		return []string{text}
	}
	for part := range strings.SplitSeq(text, ",") {
		if name := strings.Trim(part, " \t\r\n[]'"); name != "" {
			names = append(names, name)
		}
	}
	if names == nil {
		return []string{text}
	}
	return names
}

// schemasIn returns, in lower case, each schema that one of names may begin with.
func schemasIn(names ...string) map[string]bool {
	schemas := map[string]bool{}
	for _, name := range names {
		name = strings.ToLower(name)
		for i := range len(name) {
			if name[i] == '.' {
				schemas[name[:i]] = true
			}
		}
		if parts := splitName(name); len(parts) > 1 {
			schemas[parts[len(parts)-2]] = true
		}
	}
	return schemas
}

// splitName returns the parts of a."b c", or nil if name is not written so.
func splitName(name string) (parts []string) {
	wantName := true
	for t := range (sqltext.Dialect{Backticks: true, Brackets: true}).Tokens(name) {
		switch {
		case wantName && (t.Kind == sqltext.Word || t.Kind == sqltext.Name):
			parts = append(parts, t.Text)
		case wantName || !t.Is("."):
			return nil
		}
		wantName = !wantName
	}
	if wantName {
		return nil
	}
	return parts
}

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// qualifiedName returns a name that fits t alone.
func qualifiedName(t *catalog.Table) string {
	return plainOrQuoted(t.Schema) + "." + plainOrQuoted(t.Name)
}

func plainOrQuoted(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return quoted(name)
}

// nameFrom returns t's name, with its schema if that is not the given one.
func nameFrom(schema string, t *catalog.Table) string {
	if t.Schema == schema {
		return t.Name
	}
	return qualifiedName(t)
}

func lastPart(name string) string { return cmp.Or(name[strings.LastIndex(name, ".")+1:], name) }

func quoted(name string) string { return sqltext.Quote(name, `"`) }

func quotedAll(names []string) []string { return mapped(names, quoted) }
