package tools

import (
	"cmp"
	"database/sql/driver"
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/rowjson/rowjson/envelope"
)

const (
	maxSQL    = 1 << 20
	maxName   = 1 << 10
	maxTables = 500
	// maxInput leaves room for SQL whose every byte is a six-byte JSON escape.
	maxInput = 7 * maxSQL
)

// arguments hold what a call's parameters have set.
type arguments struct {
	datasource, database, schema string
	pattern, search, table, sql  string
	file                         string
	tables                       []string
	offset                       int
	limit                        *int
	// These are for a named query. given has its arguments by position, and values has
	// all that it binds, defaults included.
	given  map[int]driver.Value
	values []driver.NamedValue
}

// parseArguments accepts the slips that models commonly make, where they can mean only one thing.
func parseArguments(def *definition, input string) (a arguments, err error) {
	members, err := parseObject(def, input)
	if err != nil {
		return a, err
	}
	given := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value := members[name]
		switch p := def.parameter(name); {
		case p == nil && addedByClient(name, value):
		case p == nil:
			return a, fail(envelope.InvalidArgument, "%s has no argument %.60q. It takes %s.", def.name, name, cmp.Or(choices(def.advertised()), "none"))
		case string(value) == "null", string(value) == `""` && !p.allowEmpty:
		default:
			if problem := p.set(&a, value); problem != "" {
				return a, fail(envelope.InvalidArgument, "%q %s", name, problem)
			}
			given[name] = true
		}
	}
	for _, p := range def.parameters {
		switch {
		case !p.required || given[p.name]:
		case p.enum != nil:
			return a, fail(envelope.InvalidArgument, "%q is required. It is one of %s.", p.name, choices(p.enum))
		default:
			return a, fail(envelope.InvalidArgument, "%q is required", p.name)
		}
	}
	return a, nil
}

// addedByClient recognises the keys that some clients add to every call, and that
// the model therefore cannot leave out. Any other key may be a request, such as
// dry_run, which it would be wrong to ignore.
func addedByClient(name string, value json.RawMessage) bool {
	switch name {
	case "toolCallId", "sessionId", "chatInput", // n8n
		"wait_for_previous",    // Gemini CLI
		"waitForPreviousTools", // Antigravity
		"task_progress",        // Cline
		"random_string",        // which some clients give a tool that has no arguments
		"_meta":                // MCP's own key, put in the wrong object
		return true
	case "action": // n8n's chat trigger
		return string(value) == `"sendMessage"`
	}
	return false
}

const sqlTooLong = "is over the limit of 1 MiB"

func parseObject(def *definition, input string) (members map[string]json.RawMessage, err error) {
	takesSQL := def.bare == sqlParameter.name
	trimmed := strings.TrimSpace(input)
	switch {
	case len(input) > maxInput && takesSQL:
		return nil, fail(envelope.InvalidArgument, `"sql" %s`, sqlTooLong)
	case len(input) > maxInput:
		return nil, fail(envelope.InvalidArgument, "the input %s", sqlTooLong)
	case trimmed == "" || trimmed == "null":
		return nil, nil
	case def.bare != "" && trimmed[0] != '{' && (trimmed[0] != '[' || !takesSQL):
		value, text := []byte(trimmed), trimmed
		if takesSQL {
			text = input // so that the positions in an error are right
		}
		if trimmed[0] != '"' || !json.Valid(value) {
			if value, err = jsontext.AppendQuote(nil, text); err != nil {
				return nil, fail(envelope.InvalidArgument, "%q is not UTF-8", def.bare)
			}
		}
		return map[string]json.RawMessage{def.bare: value}, nil
	}
	notAnObject := "the input must be a JSON object of arguments"
	if names := def.advertised(); names != nil {
		notAnObject += " (" + strings.Join(names, ", ") + ")"
	}
	// encoding/json alone would let a repeated key or a broken character through.
	if _, err = jsontext.AppendFormat(nil, trimmed); err != nil {
		return nil, fail(envelope.InvalidArgument, "%s: %.200v", notAnObject, err)
	}
	if json.Unmarshal([]byte(trimmed), &members) != nil {
		return nil, fail(envelope.InvalidArgument, "%s", notAnObject)
	}
	return members, nil
}

func setName(name *string, value json.RawMessage) (problem string) {
	switch {
	case json.Unmarshal(value, name) != nil:
		return "must be a string"
	case len(*name) > maxName:
		return "is over the limit of 1 KiB"
	}
	return ""
}

func (a *arguments) setSQL(value json.RawMessage) (problem string) {
	switch {
	case json.Unmarshal(value, &a.sql) != nil:
		return "must be a string"
	case len(a.sql) > maxSQL:
		return sqlTooLong
	}
	a.sql = withoutFence(a.sql)
	return ""
}

// openingFence matches the start of a Markdown code block. Only the label of a
// language goes with it: any other word, such as EXPLAIN, belongs to the statement.
var openingFence = regexp.MustCompile("(?i)^(`{3,}|~{3,})(?:[ \t]*(?:\\w*sql\\w*|postgres|mariadb|trino|presto|duckdb|text)\\s)?")

// withoutFence returns the SQL in text, if text is one Markdown code block and
// nothing else. Otherwise it returns text.
func withoutFence(text string) string {
	trimmed := strings.TrimSpace(text)
	match := openingFence.FindStringSubmatch(trimmed)
	if match == nil {
		return text
	}
	opening, fence := match[0], match[1]
	sql, closed := strings.CutSuffix(trimmed[len(opening):], fence)
	if !closed || strings.Contains(sql, "\n"+fence) {
		return text
	}
	return strings.TrimSpace(sql)
}

func (a *arguments) setLimit(value json.RawMessage) (problem string) {
	a.limit = new(int)
	return setCount(a.limit, value)
}

func setCount(n *int, value json.RawMessage) (problem string) {
	var number json.Number // which also takes a number in a string
	if json.Unmarshal(value, &number) == nil {
		if f, err := number.Float64(); err == nil && f == math.Trunc(f) && 0 <= f && f <= math.MaxInt32 {
			*n = int(f)
			return ""
		}
	}
	return "must be a whole number, and not negative"
}

func (a *arguments) setTables(value json.RawMessage) (problem string) {
	var one string
	if json.Unmarshal(value, &one) == nil {
		if json.Unmarshal([]byte(one), &a.tables) != nil || a.tables == nil { // some models send the list as a string
			a.tables = []string{one}
		}
	} else if json.Unmarshal(value, &a.tables) != nil {
		return "must be a list of strings"
	}
	switch {
	case len(a.tables) == 0 || len(a.tables) > maxTables:
		return "must name from 1 to 500 tables"
	case slices.ContainsFunc(a.tables, func(name string) bool { return name == "" || len(name) > maxName }):
		return "holds a name that is empty or over 1 KiB"
	}
	return ""
}
