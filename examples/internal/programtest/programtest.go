// Package programtest checks an example that writes the envelope of a query.
package programtest

import (
	"io"
	"strings"
	"testing"
)

// Run has the example answer one query.
func Run(t *testing.T, run func(w io.Writer, query string) error) {
	const want = `{"success":true,"tool":"run_query","summary":"1 row","data":[{"columns":["n"],"rows":[[1]]}],"errorCode":null}` + "\n"
	var out strings.Builder
	if err := run(&out, "SELECT 1 AS n"); err != nil || out.String() != want {
		t.Errorf("%v\n got %swant %s", err, &out, want)
	}
}
