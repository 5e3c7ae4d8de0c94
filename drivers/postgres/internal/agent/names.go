package agent

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/sqltext"
)

var wordInText = regexp.MustCompile(`[\pL_][\pL\pN_$]*`)

// These are conditions on the row c of pg_class.
var (
	hasName    = qualifyBuiltIns(`(c.relname = ANY (%s))`)
	isVisible  = qualifyBuiltIns(`pg_table_is_visible(c.oid)`)
	isInSchema = qualifyBuiltIns(`(parse_ident(c.relnamespace::regnamespace::text))[1]::name = ANY (%s)`)
)

// namedTables returns the condition that the row c of pg_class is a table that s may
// name, or "" if s reads no table. In a template, @named stands for it.
//
// Only a parser could tell every table from a column, so it leaves out just the names that
// cannot be a table's. A column that is named like a view of a credential is therefore refused too.
func namedTables(s sqltext.Tokens) string {
	inText := s.At(0).Is("DO")
	if !inText && !s.Has("FROM", "TABLE", "USING", "UPDATE", "INTO") || s.At(0).Is("DROP", "REVOKE", "COMMENT") {
		return ""
	}
	var tables, schemas []string
	for i, t := range s {
		switch {
		case t.Kind == sqltext.String && inText:
			for _, word := range wordInText.FindAllString(t.Text, -1) {
				literal := quoteText(strings.ToLower(word))
				tables, schemas = append(tables, literal), append(schemas, literal)
			}
		case t.Is("SELECT", "FROM", "WHERE", "AND", "OR", "AS", "ON", "ORDER", "GROUP", "LIMIT") && !s.At(i-1).Is("."):
		case s.At(i-1).Is("AS", "BY"): // an alias, a type, or the start of an expression
		case s.At(i + 1).Is("."):
			schemas = append(schemas, nameLiterals(t)...)
		default:
			tables = append(tables, nameLiterals(t)...)
		}
	}
	if schemas == nil {
		return fmt.Sprintf(hasName+" AND "+isVisible, nameArray(tables))
	}
	return fmt.Sprintf(hasName+" AND ("+isVisible+" OR "+isInSchema+")", nameArray(tables), nameArray(schemas))
}

// nameLiterals returns an SQL literal for each way in which the server may read t as a name.
func nameLiterals(t sqltext.Token) []string {
	switch t.Kind {
	case sqltext.Word: // Whether the server folds letters outside ASCII depends on its encoding.
		return []string{quoteText(foldedName(t)), quoteText(strings.ToLower(t.Text))}
	case sqltext.Name:
		return []string{quoteText(t.Text)}
	case sqltext.CodedName:
		return []string{codedLiteral(t.Text)}
	}
	return nil
}

func nameArray(literals []string) string {
	slices.Sort(literals)
	return "ARRAY[" + strings.Join(slices.Compact(literals), ", ") + "]::pg_catalog.name[]"
}

var nameToLiteral = strings.NewReplacer(`""`, `"`, `'`, `''`)

// codedLiteral turns U&"..." into U&'...', so that the server reads its escapes. The
// guard has refused any name with a UESCAPE.
func codedLiteral(name string) string {
	return "U&'" + nameToLiteral.Replace(strings.TrimSuffix(name[len(`U&"`):], `"`)) + "'"
}

// foldedName returns a name as the catalog has it.
func foldedName(t sqltext.Token) string {
	if t.Kind != sqltext.Word {
		return t.Text
	}
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, t.Text)
}

// fill puts SQL in the place of each @word of a template, in one pass.
func fill(template string, wordsAndSQL ...string) string {
	return strings.NewReplacer(wordsAndSQL...).Replace(template)
}

func refuseBackslash(query string) error {
	if !strings.Contains(query, `\`) {
		return nil
	}
	return &envelope.Error{Code: envelope.InvalidArgument, Summary: "a backslash is not allowed on this server: it does not take " +
		"standard_conforming_strings, so the guard cannot tell where a string ends. Write chr(92) for it."}
}
