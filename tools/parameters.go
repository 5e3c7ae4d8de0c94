package tools

import (
	"encoding/json"
)

// parameter is one argument that a tool takes.
type parameter struct {
	name        string
	kind        string // a JSON Schema type
	items       string // the type of an array's elements
	description string
	enum        []string
	required    bool
	// unlisted keeps it out of the input schema, although it is accepted.
	unlisted bool
	// allowEmpty makes "" a value. Otherwise it stands for an argument that is left out.
	allowEmpty bool
	// set stores a value, or says what is wrong with it.
	set func(a *arguments, value json.RawMessage) (problem string)
}

var (
	databaseParameter = nameParameter("database", func(a *arguments) *string { return &a.database })
	schemaParameter   = nameParameter("schema", func(a *arguments) *string { return &a.schema })
	patternParameter  = nameParameter("pattern", func(a *arguments) *string { return &a.pattern })
	searchParameter   = nameParameter("search", func(a *arguments) *string { return &a.search })
	tableParameter    = nameParameter("table", func(a *arguments) *string { return &a.table }).asRequired()

	tablesParameter = parameter{name: "tables", kind: "array", items: "string", required: true, set: (*arguments).setTables}
	sqlParameter    = parameter{name: "sql", kind: "string", required: true, set: (*arguments).setSQL}
	fileParameter   = parameter{name: "file", kind: "string", set: (*arguments).setFile}
	limitParameter  = parameter{name: "limit", kind: "integer", set: (*arguments).setLimit}
	offsetParameter = parameter{name: "offset", kind: "integer", set: func(a *arguments, value json.RawMessage) string { return setCount(&a.offset, value) }}
)

func nameParameter(name string, field func(*arguments) *string) parameter {
	return parameter{name: name, kind: "string",
		set: func(a *arguments, value json.RawMessage) string { return setName(field(a), value) }}
}

func (p parameter) asRequired() parameter {
	p.required = true
	return p
}

// datasourceParameter must be given, and is listed, only where there is a choice.
func datasourceParameter(sources []*source) parameter {
	p := nameParameter("datasource", func(a *arguments) *string { return &a.datasource })
	p.enum = mapped(sources, sourceName)
	p.required, p.unlisted = len(sources) > 1, len(sources) <= 1
	return p
}

// jsonSchema keeps to the forms of JSON Schema that every model provider accepts.
type jsonSchema struct {
	Type        string                `json:"type"`
	Description string                `json:"description,omitempty"`
	Enum        []string              `json:"enum,omitempty"`
	Items       *jsonSchema           `json:"items,omitempty"`
	Properties  map[string]jsonSchema `json:"properties,omitzero"`
	Required    []string              `json:"required,omitempty"`
}

func inputSchema(parameters []parameter) json.RawMessage {
	input := jsonSchema{Type: "object", Properties: map[string]jsonSchema{}}
	for _, p := range parameters {
		if p.unlisted {
			continue
		}
		property := jsonSchema{Type: p.kind, Description: p.description, Enum: p.enum}
		if p.items != "" {
			property.Items = &jsonSchema{Type: p.items}
		}
		input.Properties[p.name] = property
		if p.required {
			input.Required = append(input.Required, p.name)
		}
	}
	text, _ := json.Marshal(input) // strings always marshal
	return text
}
