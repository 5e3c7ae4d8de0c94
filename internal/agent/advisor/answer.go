package advisor

import (
	"bytes"
	"encoding/json"
	"math/big"
	"strings"
)

// Answer is what a query has returned.
type Answer struct {
	Rows    int
	Columns []string
	// First is the first row, with a cell for each column, or nil.
	First []json.RawMessage
}

func isNull(cell json.RawMessage) bool { return string(cell) == "null" }

// isZero also takes a decimal such as "0.00".
func isZero(cell json.RawMessage) bool {
	return bytes.ContainsRune(cell, '0') && len(bytes.Trim(cell, `"0.`)) == 0
}

// integerIn returns nil unless a cell is written without a fraction. A long one is in a string.
func integerIn(cell json.RawMessage) *big.Int {
	n, ok := new(big.Int).SetString(strings.Trim(string(cell), `"`), 10)
	if !ok {
		return nil
	}
	return n
}

func textIn(cell json.RawMessage) (text string, ok bool) {
	ok = !isNull(cell) && json.Unmarshal(cell, &text) == nil
	return text, ok
}
