package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
)

func TestCompactRowsDecodeAlikeInEveryFormat(t *testing.T) {
	for _, text := range []string{`1 [2]`, `[1,2]`, `[1,2] [3,4]`, `{"a":1}`, `[]`, `[1] 2; [3] 4`, `1; [2]`} {
		rows := table(text)
		for _, format := range []document.Format{document.Array, document.NDJSON, document.Object} {
			if format == document.Object {
				rows = rows[:1]
			}
			out, err := writeRows(document.Options{Format: format, RowFormat: envelope.Compact}, make([]string, len(rows[0])), rows)
			if err != nil {
				t.Fatal(err)
			}
			var got []envelope.Row
			for row, err := range envelope.DecodeStream[envelope.Row](strings.NewReader(out)) {
				if err != nil {
					t.Errorf("%s %q: %v", format, out, err)
				}
				got = append(got, row)
			}
			if fmt.Sprintf("%s", got) != fmt.Sprint(rows) {
				t.Errorf("%s %q: got %s, want %s", format, out, got, rows)
			}
		}
	}
}
