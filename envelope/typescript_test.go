package envelope_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/rowjson/rowjson/envelope"
)

// typeScript spells s as envelope.d.ts does.
func typeScript(s *jsonschema.Schema) string {
	union := func(values ...any) string {
		var literals []string
		for _, v := range values {
			literal, _ := json.Marshal(v)
			literals = append(literals, string(literal))
		}
		return strings.Join(literals, " | ")
	}
	switch {
	case s.Ref != "":
		return map[string]string{
			"names": "string[]", "type": "ColumnType", "errorCode": "ErrorCode", "result": "Result", "foreignKey": "ForeignKey", "index": "Index",
		}[path.Base(s.Ref)]
	case s.Const != nil:
		return union(*s.Const)
	case s.Enum != nil:
		return union(s.Enum...)
	case s.Examples != nil:
		return union(s.Examples...) + " | (string & {})"
	case slices.Equal(s.Types, []string{"array", "object"}):
		return "Row"
	case s.Type == "array" && s.MaxItems != nil:
		return "[" + strings.Join(slices.Repeat([]string{typeScript(s.Items)}, *s.MaxItems), ", ") + "]"
	case s.Type == "array":
		return typeScript(s.Items) + "[]"
	}
	return strings.ReplaceAll(s.Type+strings.Join(s.Types, " | "), "integer", "number")
}

func TestTypeScriptTypesSayWhatTheSchemaSays(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(envelope.Schema(), &schema); err != nil {
		t.Fatal(err)
	}
	words := regexp.MustCompile(`[a-z]+`).FindAllString(schema.Defs["type"].Pattern, -1)
	want := map[string]string{
		"ErrorCode":  typeScript(schema.Defs["errorCode"]),
		"ScalarType": `"` + strings.Join(words, `" | "`) + `"`,
	}
	addInterface := func(name string, object *jsonschema.Schema, narrowed ...*jsonschema.Schema) {
		properties := maps.Clone(object.Properties)
		for _, s := range narrowed {
			maps.Copy(properties, s.Properties)
		}
		for key, property := range properties {
			if !slices.Contains(object.Required, key) {
				key += "?"
			}
			want[name+"."+key] = typeScript(property)
		}
	}
	addInterface("Success", &schema, schema.If, schema.Then)
	addInterface("Failure", &schema, schema.Else)
	want["Failure.success"] = "false" // as it is not what "if" asks for
	for name, definition := range schema.Defs {
		if definition.Type == "object" {
			addInterface(strings.ToUpper(name[:1])+name[1:], definition)
		}
	}

	text, err := os.ReadFile("envelope.d.ts")
	if err != nil {
		t.Fatal(err)
	}
	source, got := strings.Join(strings.Fields(string(text)), " "), map[string]string{}
	for _, alias := range regexp.MustCompile(`export type (ErrorCode|ScalarType) = \| (.*?);`).FindAllStringSubmatch(source, -1) {
		got[alias[1]] = alias[2]
	}
	for _, declared := range regexp.MustCompile(`export interface (\w+) \{(.*?)\}`).FindAllStringSubmatch(source, -1) {
		for _, member := range regexp.MustCompile(`(\w+\??): (.*?);`).FindAllStringSubmatch(declared[2], -1) {
			got[fmt.Sprint(declared[1], ".", member[1])] = member[2]
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-schema.json +envelope.d.ts):\n%s", diff)
	}
}
