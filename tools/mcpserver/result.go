package mcpserver

import (
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rowjson/rowjson/internal/scalar"
)

// textResult has the JSON of an mcp.CallToolResult with one text block. That type
// nests its marshalers, and encoding/json scans the whole text again for each,
// which costs more than the query does.
type textResult struct {
	mcp.ResultBase
	Content    [1]textBlock `json:"content"`
	IsError    bool         `json:"isError,omitempty"`
	ResultType string       `json:"resultType"`
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func newTextResult(text string, isError bool) *textResult {
	return &textResult{Content: [1]textBlock{{"text", text}}, IsError: isError, ResultType: "complete"}
}

// appendTo appends what encoding/json would make of r, with meta, if set, as its _meta.
func (r *textResult) appendTo(dst []byte, meta json.RawMessage) []byte {
	dst = append(dst, '{')
	if meta != nil {
		dst = append(append(append(dst, `"_meta":`...), meta...), ',')
	}
	dst = scalar.AppendDocument(append(dst, `"content":[{"type":"text","text":`...), r.Content[0].Text)
	dst = append(dst, `}],`...)
	if r.IsError {
		dst = append(dst, `"isError":true,`...)
	}
	return append(dst, `"resultType":"complete"}`...)
}
