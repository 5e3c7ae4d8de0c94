package envelopetest

import (
	"strings"
	"testing"

	"github.com/rowjson/rowjson"
)

// Query returns the document that rowjson.Query writes, whatever its verdict.
func Query(t testing.TB, q rowjson.Querier, query string, args ...any) string {
	var out strings.Builder
	_ = rowjson.Query(t.Context(), &out, q, query, args...) // the document has the verdict
	return out.String()
}
