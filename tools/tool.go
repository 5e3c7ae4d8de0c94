package tools

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/rowjson/rowjson/envelope"
)

// Tool is one tool. It is safe for concurrent use, and satisfies langchaingo's
// tools.Tool as it is.
type Tool struct {
	box *toolbox
	def *definition
}

// Name returns the name that a model calls the tool by.
func (t *Tool) Name() string { return t.def.name }

// Description tells a model what the tool does.
func (t *Tool) Description() string {
	rows := "Rows are positional arrays, in the order of columns."
	if t.box.RowFormat == envelope.Records {
		rows = "Rows are objects, keyed by column."
	}
	writes := "Writes are disabled, so it only reads."
	if t.box.writable() {
		writes = "Gives rowsAffected or RETURNING rows. A failure is rolled back unless its summary says otherwise."
	}
	text := strings.NewReplacer("{dialect}", t.box.dialects(), "{rows}", rows, "{writes}", writes).Replace(t.def.description)
	if t.def.name == runQueryTool && t.box.RequireLimit {
		text += " Every query must have one."
	}
	return text
}

// ReadOnly reports whether the tool can change nothing. Only execute_sql can,
// and only if a source allows writes.
func (t *Tool) ReadOnly() bool { return t.def.name != executeTool || !t.box.writable() }

// schema keeps to the forms of JSON Schema that every model provider accepts.
type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
}

// InputSchema returns the JSON Schema of the tool's arguments.
func (t *Tool) InputSchema() json.RawMessage {
	input := schema{Type: "object", Properties: map[string]schema{}}
	add := func(p parameter, enum []string) {
		property := schema{Type: p.kind, Description: p.description, Enum: enum}
		if p.kind == "array" {
			property.Items = &schema{Type: "string"}
		}
		if input.Properties[p.name] = property; p.required {
			input.Required = append(input.Required, p.name)
		}
	}
	if len(t.box.sources) > 1 && t.def.name != listDatasourcesTool {
		var names []string
		for _, s := range t.box.sources {
			names = append(names, s.Name)
		}
		add(datasourceParameter, names)
	}
	for _, p := range t.def.parameters {
		add(p, nil)
	}
	text, _ := json.Marshal(input) // strings always marshal
	return text
}

// Call runs the tool on a JSON object of arguments, and returns the envelope.
// The two query tools also take bare SQL. A failure is an envelope too: the
// error is always nil, and is there for the frameworks that expect one.
func (t *Tool) Call(ctx context.Context, input string) (string, error) {
	text, _ := t.Run(ctx, input) // the envelope has the verdict
	return text, nil
}

// Run is [Tool.Call] for a caller that needs the verdict. It always returns the
// envelope, and with it the [*envelope.Error] that a failed one reports.
func (t *Tool) Run(ctx context.Context, input string) (string, error) {
	c := &call{box: t.box, def: t.def}
	text, failure := c.answer(ctx, input)
	if failure != nil {
		return text, failure
	}
	return text, nil
}
