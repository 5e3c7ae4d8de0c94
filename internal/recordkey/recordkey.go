// Package recordkey names the cells of a record, for those who write records and
// those who read them.
package recordkey

import (
	"strconv"
	"strings"
)

// For returns one distinct key for each column. A repeated name takes the first
// suffix that no other column has: id, id_2.
func For(columns []string) []string {
	keys := make([]string, len(columns))
	taken := make(map[string]bool, len(columns))
	for i, name := range columns {
		keys[i] = strings.ToValidUTF8(name, "\uFFFD")
		taken[keys[i]] = true
	}
	lastSuffix := make(map[string]int, len(columns))
	for i, name := range keys {
		key, n := name, lastSuffix[name]
		for repeated := n > 0; repeated && taken[key]; {
			n++
			key = name + "_" + strconv.Itoa(n)
		}
		taken[key], lastSuffix[name] = true, max(n, 1)
		keys[i] = key
	}
	return keys
}
