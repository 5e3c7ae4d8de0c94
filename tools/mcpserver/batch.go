package mcpserver

import (
	"bytes"
	"fmt"

	"github.com/goccy/go-json/jsontext"
)

// maxBatch bounds the memory of a JSON-RPC batch, whose answers are all held
// until the last is ready.
const maxBatch = 32

var errBatchTooLong = fmt.Errorf("a batch may hold at most %d messages: split it", maxBatch)

func isBatch(data []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) }

// splitBatch returns the elements of a JSON array. It reads no further than the limit.
func splitBatch(data []byte) ([][]byte, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	var messages [][]byte
	for decoder.PeekKind() != ']' {
		message, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		if len(messages) == maxBatch {
			return nil, errBatchTooLong
		}
		messages = append(messages, bytes.Clone(message))
	}
	return messages, nil
}
