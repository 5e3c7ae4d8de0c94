// Package recordkey names the cells of a record, for those who write records and
// those who read them.
package recordkey

import (
	"slices"
	"strconv"
	"strings"
)

// For returns one distinct key for each column. A repeated name takes the first
// suffix that no other column has: id, id_2.
func For(columns []string) []string {
	keys := make([]string, len(columns))
	for i, name := range columns {
		keys[i] = strings.ToValidUTF8(name, "\uFFFD")
	}
	if fewAndDistinct(keys) {
		return keys
	}
	taken := make(map[string]bool, len(columns))
	for _, key := range keys {
		taken[key] = true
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

// fewAndDistinct spares the usual result its maps, which cost more than a short row does.
func fewAndDistinct(keys []string) bool {
	if len(keys) > 32 {
		return false
	}
	for i, key := range keys {
		if slices.Contains(keys[:i], key) {
			return false
		}
	}
	return true
}
