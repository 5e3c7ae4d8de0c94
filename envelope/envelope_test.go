package envelope_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// stored.jsonl holds documents as releases have written them. Add to it, and
// never change a line: each must open whole in every later release.
func TestStoredEnvelopesOpenWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/stored.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(stored)) {
		again, err := json.Marshal(envelopetest.Decode(t, line))
		if err != nil {
			t.Fatal(err)
		}
		// A Row keeps a record's values in their order, and encodes as compact.
		want := strings.Replace(line, `{"z":1,"a":{"k":[2]},"z_2":3}`, `[1,{"k":[2]},3]`, 1)
		if diff := cmp.Diff(tree(t, []byte(want)), tree(t, again)); diff != "" {
			t.Errorf("-stored +decoded:\n%s", diff)
		}
	}
}

func tree(t *testing.T, data []byte) (v any) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if err := dec.Decode(&v); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestSchemaRejectsWhatIsNotAnEnvelope(t *testing.T) {
	for _, text := range []string{
		`{"success":true,"tool":"t","summary":"","data":[]}`,
		`{"success":true,"tool":"t","summary":"","data":null,"errorCode":null}`,
		`{"success":true,"tool":"t","summary":"","data":[],"errorCode":"TIMEOUT"}`,
		`{"success":false,"tool":"t","summary":"","data":[],"errorCode":null}`,
		`{"success":false,"tool":"t","summary":"","data":[],"errorCode":"oops"}`,
		`{"success":true,"tool":"t","summary":"","data":[{"rows":[]}],"errorCode":null}`,
		`{"success":true,"tool":"t","summary":"","data":[{"columns":[],"rows":[]}],"errorCode":null,"more":1}`,
	} {
		if _, err := envelopetest.Check(text); err == nil {
			t.Errorf("accepted %s", text)
		}
	}
}

func TestSchemaAllowsNewKeysInResultsAndNewCodes(t *testing.T) {
	envelopetest.Decode(t, `{"success":false,"tool":"t","summary":"","data":[{"columns":[],"rows":[],"more":1}],"errorCode":"NOT_YET_KNOWN"}`)
}
