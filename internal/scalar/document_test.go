package scalar

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestDocumentReadsBackAsEncodingJSONsDoes(t *testing.T) {
	piece := rapid.OneOf(
		rapid.SampledFrom([]string{`"`, `\`, "\n", "\x00", "\x1f", " ", "!", "#", "\x7f", "\xff", "\xe2\x80", "é", "\u2028", "\u2029", "\uFFFD", "😀"}),
		rapid.StringMatching(`[ -~]{0,20}`),
	)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 0, 40).Draw(t, "pieces"), "")
		reference, _ := json.Marshal(text) // a string always marshals
		quoted, kept := strings.CutPrefix(string(AppendDocument([]byte("before"), text)), "before")
		var got, want string
		if err := json.Unmarshal([]byte("["+quoted+","+string(reference)+"]"), &[]*string{&got, &want}); err != nil || got != want || !kept {
			t.Fatalf("got %s (%v), want %s", quoted, err, reference)
		}
		if !utf8.ValidString(quoted) || strings.ContainsAny(quoted, "\u2028\u2029") {
			t.Fatalf("%q is not one line of UTF-8", quoted)
		}
	})
}
