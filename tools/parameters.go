package tools

import (
	"encoding/json"
)

// parameter is one argument that a tool takes.
type parameter struct {
	name        string
	kind        string // a JSON Schema type; an array holds strings
	description string
	enum        []string
	required    bool
	// unlisted parameters work, but are left out of the input schema.
	unlisted bool
	// allowEmpty makes "" a value. Otherwise it stands for an argument that is left out.
	allowEmpty bool
	// set stores a value, or says what is wrong with it.
	set func(a *arguments, value json.RawMessage) (problem string)
}

var (
	databaseParameter = nameParameter("database", "Default: the current one", func(a *arguments) *string { return &a.database })
	schemaParameter   = nameParameter("schema", "Default: all but system ones", func(a *arguments) *string { return &a.schema })
	patternParameter  = nameParameter("pattern", "Part of a name, or a LIKE pattern with %; any case", func(a *arguments) *string { return &a.pattern })
	tableParameter    = nameParameter("table", "table or schema.table", func(a *arguments) *string { return &a.table }).asRequired()
	searchParameter   = nameParameter("search", "Words to find in names and comments, those of columns too; best first", func(a *arguments) *string { return &a.search })

	tablesParameter = parameter{name: "tables", kind: "array", description: "Each table or schema.table", required: true, set: (*arguments).setTables}
	sqlParameter    = parameter{name: "sql", kind: "string", description: "One statement", required: true, set: (*arguments).setSQL}
	limitParameter  = parameter{name: "limit", kind: "integer", description: "Default 5, at most 100", set: (*arguments).setLimit}
	offsetParameter = parameter{name: "offset", kind: "integer", set: func(a *arguments, value json.RawMessage) string { return setCount(&a.offset, value) }}
)

func nameParameter(name, description string, field func(*arguments) *string) parameter {
	return parameter{name: name, kind: "string", description: description,
		set: func(a *arguments, value json.RawMessage) string { return setName(field(a), value) }}
}

func (p parameter) asRequired() parameter {
	p.required = true
	return p
}

// datasourceParameter must be given, and is listed, only where there is a choice.
func datasourceParameter(sources []*source) parameter {
	p := nameParameter("datasource", "", func(a *arguments) *string { return &a.datasource })
	p.enum = mapped(sources, func(s *source) string { return s.Name })
	p.required, p.unlisted = len(sources) > 1, len(sources) <= 1
	return p
}

// schema keeps to the forms of JSON Schema that every model provider accepts.
type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
}

func inputSchema(parameters []parameter) json.RawMessage {
	input := schema{Type: "object", Properties: map[string]schema{}}
	for _, p := range parameters {
		if p.unlisted {
			continue
		}
		property := schema{Type: p.kind, Description: p.description, Enum: p.enum}
		if p.kind == "array" {
			property.Items = &schema{Type: "string"}
		}
		input.Properties[p.name] = property
		if p.required {
			input.Required = append(input.Required, p.name)
		}
	}
	text, _ := json.Marshal(input) // strings always marshal
	return text
}
