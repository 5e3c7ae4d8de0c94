package mcpserver

import (
	"bytes"
	"encoding/json"
)

// claims are a token's members, undecoded so that a number keeps its digits.
type claims map[string]json.RawMessage

// find takes a name or a dotted path. A name may itself hold dots, as a URL does.
func (c claims) find(path string) json.RawMessage {
	if value, ok := c[path]; ok {
		return value
	}
	for i := range len(path) {
		var inner claims
		if path[i] != '.' || json.Unmarshal(c[path[:i]], &inner) != nil {
			continue
		}
		if value := inner.find(path[i+1:]); value != nil {
			return value
		}
	}
	return nil
}

// text returns a string, a number or a boolean as text, and "" for anything else.
func (c claims) text(path string) string {
	value := c.find(path)
	var s string
	if json.Unmarshal(value, &s) == nil || bytes.ContainsAny(value, "[{") {
		return s
	}
	return string(value)
}

// list returns the strings of a claim that holds one, or a list of them.
func (c claims) list(path string) []string {
	value := c.find(path)
	var one string
	if json.Unmarshal(value, &one) == nil {
		return []string{one}
	}
	var all []string
	if json.Unmarshal(value, &all) != nil {
		return nil
	}
	return all
}
