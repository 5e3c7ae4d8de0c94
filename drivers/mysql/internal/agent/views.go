package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// names are all the words of some SQL that could name a view or a stored function. We take
// every word, so that no way of writing a FROM clause gets past.
type names struct {
	tables    []qualifiedName
	functions []string
}

// add takes the words of s, whose bare names are in database.
func (n *names) add(s sqltext.Tokens, database string) {
	for _, s := range []sqltext.Tokens{s, withDigitsJoined(s)} {
		for i, t := range s {
			if t.IsName() {
				n.tables = append(n.tables, nameAt(s, i, database))
			}
		}
		n.functions = append(n.functions, storedCalls(s)...)
	}
}

// withDigitsJoined reads 2fa as one name, as the server may. The lexer gives a number and a word.
func withDigitsJoined(s sqltext.Tokens) (joined sqltext.Tokens) {
	for i, t := range s {
		if digits := s.At(i - 1); t.Kind == sqltext.Word && digits.Kind == sqltext.Number && digits.End == t.Start {
			joined, t.Text = joined[:len(joined)-1], digits.Text+t.Text
		}
		joined = append(joined, t)
	}
	return joined
}

// nameAt returns the table that the name at i would stand for.
func nameAt(s sqltext.Tokens, i int, database string) qualifiedName {
	if schema := s.At(i - 2); s.At(i-1).Is(".") && schema.IsName() && !schema.Is("FROM", "JOIN", "STRAIGHT_JOIN", "TABLE") { // FROM .user is a bare name
		database = schema.Text
	}
	return qualifiedName{database, s[i].Text}
}

func (n *names) has(table qualifiedName) bool {
	return slices.ContainsFunc(n.tables, func(t qualifiedName) bool {
		return strings.EqualFold(t.schema, table.schema) && strings.EqualFold(t.name, table.name)
	})
}

// lookInto follows the views that s names, and refuses one that shows a secret. It notes
// any stored function on the way, which can leave a lock or a variable on the connection.
// unseen says that s reaches such a function, or a view whose definition the account may not see.
func (s *session) lookInto(ctx context.Context, statement sqltext.Tokens) (unseen bool, err error) {
	var next names
	if !onlyDescribes(statement) {
		next.add(statement, s.settings.database)
	}
	seen := map[qualifiedName]bool{}
	for first := true; first || next.tables != nil; first = false {
		found, err := drivercall.QueryText(ctx, s.link.Top, s.settings.withoutJoinLimit(s.lookupQuery(next)))
		if err = s.noteAnswer(ctx, err); err != nil {
			return false, agent.OwnFailure("look into views, which is the layer of the guard that keeps credentials back,", err)
		}
		asked := next
		next = names{}
		for _, row := range found {
			kind, view, definition := row[0], qualifiedName{row[1], row[2]}, row[3]
			switch {
			case kind == "writable" && !s.inTransaction:
				s.spoiled = true
				return false, fmt.Errorf("the connection is no longer read-only, which is the layer of the guard that the server enforces: %w", agent.ErrNotBegun)
			case kind == "function":
				s.spoiled, unseen = true, true
			case kind != "view" || seen[view] || !asked.has(view):
			case definition == "":
				unseen = true
			default:
				seen[view] = true
				body := printedSyntax.Lex(definition)
				if what := credentialsIn(body, view.schema, s.settings.MariaDB); what != "" {
					return false, denied("%s, which the view %q reads, can show passwords or their hashes, so the tools refuse it. %s", what, view.name, listsAccounts)
				}
				next.add(body, view.schema)
			}
		}
	}
	return unseen, nil
}

// lookupQuery returns the query for the views and functions among n. Each row has a kind
// ("view", "function", "writable" or none), a schema, a name and a definition.
//
// It has literals, since arguments would take a second round trip. As it uses a table, it also
// makes MariaDB forget its old warnings.
func (s *session) lookupQuery(n names) string {
	query := "SELECT '', '', '', '' FROM (SELECT 1) one"
	if name := s.settings.readOnlyVariable(); s.settings.Direct() && s.settings.current[name] != "" {
		// The last inserted id is cleared, since no guard can list all ways to read it, such as SHOW VARIABLES.
		query = "SELECT IF(@@" + name + ", '', 'writable'), CAST(LAST_INSERT_ID(0) AS CHAR), '', '' FROM (SELECT 1) one"
	}
	var schemas, tables []string
	for _, t := range n.tables {
		schemas, tables = append(schemas, t.schema), append(tables, t.name)
	}
	if inSchemas, inTables := literals(schemas), literals(tables); inSchemas != nil && inTables != nil {
		query += " UNION ALL SELECT 'view', table_schema, table_name, view_definition FROM information_schema.views WHERE " +
			isAmong("table_schema", inSchemas) + " AND " + isAmong("table_name", inTables)
	}
	if functions := literals(n.functions); functions != nil {
		query += " UNION ALL SELECT 'function', '', '', '' FROM information_schema.routines WHERE routine_type = 'FUNCTION' AND routine_name IN (" + strings.Join(functions, ", ") + ")"
	}
	return query
}

// literals lists names as SQL, each in lower case too, as a server may store it. It leaves
// out what cannot be a name.
func literals(names []string) []string {
	const longestName, lastNameRune = 64, 0xffff
	var list []string
	for _, name := range names {
		if name != "" && utf8.RuneCountInString(name) <= longestName && !strings.ContainsFunc(name, func(r rune) bool { return r > lastNameRune }) {
			list = append(list, fmt.Sprintf("_utf8mb4 X'%x'", name), fmt.Sprintf("_utf8mb4 X'%x'", strings.ToLower(name)))
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}
