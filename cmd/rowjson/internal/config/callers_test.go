package config

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowjson/rowjson/tools"
	"github.com/rowjson/rowjson/tools/mcpserver"
)

func TestTeamFileLoadsWhole(t *testing.T) {
	t.Setenv("ADA_TOKEN", "sesame\n")
	c, err := Load("testdata/team.yaml")
	if err != nil || !c.Lean || c.Log != "json" || c.Instructions != "Revenue means paid orders." {
		t.Fatalf("got %+v, %v", c, err)
	}
	shop := []string{"shop"}
	for _, diff := range []string{
		cmp.Diff(&tools.Hidden{Tables: []string{"audit.*", "api_keys"}, Columns: []string{"people.ssn", "*.password"}}, c.Sources[0].Hidden),
		cmp.Diff(tools.Query{
			Name: "orders_of", Description: "One customer's orders.", Datasource: "shop",
			SQL: "SELECT * FROM orders WHERE customer_id = $1 AND code = $2 AND paid = $3 AND total > $4",
			Parameters: []tools.Parameter{
				{Name: "customer", Type: "integer", Description: "The customer's id"},
				{Name: "code", Type: "string", Default: json.RawMessage(`"007"`)},
				{Name: "paid", Type: "boolean", Default: json.RawMessage(`true`)},
				{Name: "least", Type: "number", Default: json.RawMessage(`null`)},
			},
		}, c.Queries[0].Query),
		cmp.Diff(&mcpserver.Callers{
			Tokens: map[string]tools.Caller{"sesame": {
				Name: "ada", Role: "analyst", Settings: map[string]string{"app.tenant": "007"}, Sources: shop, Tools: []string{"orders_of", "run_query"}, AllowWrites: true,
			}},
			OIDC: &mcpserver.OIDC{
				Issuer: "https://login.example.com", Audience: "https://mcp.example.com/mcp", Scopes: []string{"sql.read"}, RoleClaim: "realm_access.roles", Roles: []string{"analyst", "support"},
				Settings: map[string]string{"app.tenant": "tenant"}, Sources: shop, Tools: []string{"orders_of"}, AllowWrites: true,
			},
		}, c.ServerCallers()),
		cmp.Diff([]tools.Caller{
			c.ServerCallers().Tokens["sesame"],
			{Name: "oidc", Role: "analyst", Sources: shop, Tools: []string{"orders_of"}, AllowWrites: true},
			{Name: "oidc", Role: "support", Sources: shop, Tools: []string{"orders_of"}, AllowWrites: true},
		}, c.CallersOf("SHOP")),
		cmp.Diff([]tools.Caller(nil), c.CallersOf("other")),
	} {
		if diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestMistakesInTeamKeysNameTheirLineAndNoToken(t *testing.T) {
	t.Setenv("EMPTY", "")
	const (
		ada       = "callers:\n- name: ada\n  token: hunter2\n"
		issuer    = "oidc:\n  issuer: https://login.example.com\n"
		parameter = "queries:\n- name: q\n  sql: SELECT ?\n  parameters:\n  - name: a\n"
	)
	for text, want := range map[string]string{
		"\nlean: please":                            "line 2: lean: must be true or false",
		"\nlog: xml":                                "line 2: log: must be text or json",
		"instructions: [a]":                         "line 1: instructions: must be a single value",
		"sources:\n- hideTables: []":                "line 2: hideTables: must be a list",
		"sources:\n- hideTables:\n  - a\n  - a.b.c": "line 4: hideTables: must be TABLE or SCHEMA.TABLE",
		"sources:\n- hideColumns: [people.]":        "line 2: hideColumns: must be COLUMN, ",

		"callers: []":                               "line 1: callers: must be a list",
		"callers:\n- name: ada":                     "line 2: callers: a caller needs a name and a token",
		"callers:\n- token: ${EMPTY}":               "line 2: token: must not be empty",
		"callers:\n- token: $ADA_TOKEN":             "line 2: token: looks like the name of a variable",
		"callers:\n- token: '%ADA_TOKEN%'":          "line 2: token: looks like the name of a variable",
		"callers:\n- token: !env ADA_TOKEN":         "line 2: token: tags are not supported",
		"callers:\n- token: *hunter2":               "line 2: unknown anchor (a value that begins with * needs quotes",
		"callers:\n\t- name: ada":                   "line 2: found character that cannot start any token (indent with spaces",
		"callers:\n- token: null":                   "line 2: token: must not be empty",
		"callers:\n- token: Bearer hunter2":         "line 2: token: must hold no white space",
		ada + "- name: bob\n  token: hunter2":       "line 5: token: another caller has the same token",
		ada + "- token: b\n  name: ada":             `line 5: name: another caller has the name "ada"`,
		ada + "  role: ${EMPTY}":                    "line 4: role: must not be empty",
		ada + "  role:":                             "line 4: role: must not be empty",
		ada + "  roles: [a]":                        `line 4: callers: unknown key "roles"`,
		ada + "  sources: []":                       "line 4: sources: must be a list",
		ada + "  settings: [a]":                     "line 4: settings: expected one or more NAME: VALUE pairs",
		ada + "  settings:\n    a.b: ~":             "line 5: settings: must not be empty",
		ada + "  settings:\n    a.b: [c]":           "line 5: settings: must be a single value",
		ada + "  settings:\n    a b: c":             "line 5: settings: a name is made of",
		ada + "  settings:\n    a.b: 1\n    A.b: 2": "line 6: settings: A.b is given twice",

		"oidc:":                                "line 1: oidc: expected KEY: VALUE pairs",
		issuer:                                 "line 2: oidc: needs an issuer and an audience",
		issuer + "  audience: a\n  roles: [b]": "line 2: oidc: roleClaim and roles go together",
		"oidc:\n  issuer: http://login.example.com":       "line 2: issuer: must be https",
		"oidc:\n  issuer: https://u:hunter2@example.com/": "line 2: issuer: must be a URL",

		"queries:\n- name: q":        "line 2: queries: a query needs a name and its sql",
		"queries:\n- name: a.b":      "line 2: name: must be 1 to 64 of",
		parameter:                    "line 5: parameters: a parameter needs a name and a type",
		parameter + "    type: date": "line 6: type: must be string, integer, number, boolean, string[], integer[] or number[]",
		parameter + "    type: integer\n    default: 1.5":           "line 7: parameters: the default must be a whole number",
		parameter + "    type: string\n  - {name: a, type: string}": `line 7: parameters: two parameters are named "a"`,
	} {
		if _, err := load(t, text); err == nil || !strings.HasPrefix(err.Error(), "c.yaml: "+want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: error %v\nwant %s", text, err, want)
		}
	}
}
