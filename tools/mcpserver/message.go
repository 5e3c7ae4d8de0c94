package mcpserver

import (
	"encoding/json"
	"errors"
	"math"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	callMethod   = "tools/call"
	cancelMethod = "notifications/cancelled"
)

var (
	errNotMessage = errors.New(`this is not a JSON-RPC message: it needs "jsonrpc":"2.0" and a "method"`)
	errBadID      = errors.New(`the "id" must be a string, or a whole number below 2^53`)
)

// decodeMessage also returns the id of a malformed message, if it has a usable one.
// jsonrpc.DecodeMessage does not, and it allocates 64 KiB for each request.
func decodeMessage(data []byte) (jsonrpc.Message, jsonrpc.ID, error) {
	var wire struct {
		Version string          `json:"jsonrpc"`
		ID      any             `json:"id"` // as jsonrpc.MakeID takes it
		Method  *string         `json:"method"`
		Params  json.RawMessage `json:"params"`
		Result  json.RawMessage `json:"result"`
		Error   *jsonrpc.Error  `json:"error"`
	}
	malformed := json.Unmarshal(data, &wire)
	id, err := jsonrpc.MakeID(wire.ID)
	number, _ := wire.ID.(float64)
	switch {
	case err != nil || number != math.Trunc(number) || math.Abs(number) >= 1<<53: // the answer would have another id
		return nil, jsonrpc.ID{}, errBadID
	case malformed != nil || wire.Version != "2.0":
		return nil, id, errNotMessage
	case wire.Method != nil:
		return &jsonrpc.Request{ID: id, Method: *wire.Method, Params: wire.Params}, id, nil
	case wire.Error != nil:
		return &jsonrpc.Response{ID: id, Error: wire.Error}, id, nil
	case wire.Result != nil:
		return &jsonrpc.Response{ID: id, Result: wire.Result}, id, nil
	}
	return nil, id, errNotMessage
}

// canceledID returns the request that a cancel notice names, or the id of none.
func canceledID(params json.RawMessage) jsonrpc.ID {
	var notice mcp.CancelledParams
	_ = json.Unmarshal(params, &notice)       // a notice gets no answer, not even an error
	id, _ := jsonrpc.MakeID(notice.RequestID) // likewise
	return id
}

// appendResponse appends a response, whose result appendResult appends.
func appendResponse(dst []byte, id jsonrpc.ID, appendResult func([]byte) []byte) []byte {
	text, _ := json.Marshal(id.Raw()) // a string or a number
	dst = append(append(dst, `{"jsonrpc":"2.0","id":`...), text...)
	return append(appendResult(append(dst, `,"result":`...)), '}')
}

// refusal is an error response. The SDK cannot write one whose id is null.
func refusal(id jsonrpc.ID, code int64, reason error) []byte {
	text, _ := json.Marshal(struct { // strings and numbers always marshal
		Version string        `json:"jsonrpc"`
		ID      any           `json:"id"`
		Error   jsonrpc.Error `json:"error"`
	}{"2.0", id.Raw(), jsonrpc.Error{Code: code, Message: reason.Error()}})
	return text
}
