package document_test

import (
	"bytes"
	"context"
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"flag"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// -rapid.seed=0 on the command line draws new values.
func init() { _ = flag.Set("rapid.seed", "1") }

var (
	anyBytes = rapid.SliceOf(rapid.Byte())
	anyText  = rapid.OneOf(rapid.String(), rapid.Map(anyBytes, func(b []byte) string { return string(b) }))
	anyName  = rapid.OneOf(anyText, rapid.SampledFrom([]string{"id", "id_2", "id_3", "id_2_2", "", "\xff", "\xfe", "\uFFFD"}))
	anyValue = rapid.OneOf(
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), anyText.AsAny(), anyBytes.AsAny(),
		rapid.Map(rapid.Uint64(), math.Float64frombits).AsAny(), rapid.Float64().AsAny(),
		rapid.SampledFrom([]any{math.NaN(), math.Inf(1), math.Inf(-1), strings.Repeat("é\n", 9000)}),
		rapid.Map(rapid.Int64(), func(n int64) any { return time.Unix(0, n).In(time.FixedZone("", 3600)) }),
	)
)

// decoded is what a JSON reader should make of v, with a float kept as a float64.
func decoded(v driver.Value) any {
	switch v := v.(type) {
	case int64:
		if v <= -1<<53 || v >= 1<<53 {
			return strconv.FormatInt(v, 10)
		}
		return float64(v)
	case float64:
		if name, ok := map[string]string{"NaN": "NaN", "+Inf": "Infinity", "-Inf": "-Infinity"}[strconv.FormatFloat(v, 'g', -1, 64)]; ok {
			return name
		}
	case string:
		if !utf8.ValidString(v) {
			return decoded([]byte(v))
		}
	case []byte:
		return map[string]any{"hex": hex.EncodeToString(v)}
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	}
	return v
}

func write(t envelopetest.T, format envelope.RowFormat, columns []string, rows [][]any) []byte {
	var out bytes.Buffer
	var doc document.Writer
	doc.Stream(context.Background(), &out, document.Options{Tool: "run_query", RowFormat: format})
	keys := doc.Begin(document.Header{Columns: columns})
	for _, values := range rows {
		row := doc.StartRow()
		for i, v := range values {
			row = encode.Value(keys.Cell(row, i), v)
		}
		if doc.AddRow(row) != nil || doc.Flush() != nil {
			t.Fatalf("a row was refused")
		}
	}
	doc.End(nil)
	if err := doc.Finish(nil); err != nil {
		t.Fatalf("%v", err)
	}
	return out.Bytes()
}

func TestAnyValuesAndNamesDecodeToTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		columns := rapid.SliceOfN(anyName, 0, 12).Draw(t, "columns")
		rows := rapid.SliceOfN(rapid.SliceOfN(anyValue, len(columns), len(columns)), 0, 20).Draw(t, "rows")
		for _, format := range []envelope.RowFormat{envelope.Compact, envelope.Records} {
			text := write(t, format, columns, rows)
			result := envelopetest.Want(t, string(text), "").Data[0]
			if len(result.Columns) != len(columns) || len(result.Rows) != len(rows) {
				t.Fatalf("%s: got %d columns and %d rows", format, len(result.Columns), len(result.Rows))
			}
			for i, name := range columns {
				if want := string([]rune(name)); result.Columns[i] != want {
					t.Fatalf("column %d is %q, want %q", i, result.Columns[i], want)
				}
			}
			for r, row := range result.Rows {
				for i, cell := range row {
					var got any
					if err := json.Unmarshal(cell, &got); err != nil || !cmp.Equal(got, decoded(rows[r][i])) {
						t.Fatalf("%s: %#v was written as %s (%v)", format, rows[r][i], cell, err)
					}
				}
			}
		}
	})
}

func TestRecordsLoseNoValueToARepeatedName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		columns := rapid.SliceOfN(anyName, 0, 12).Draw(t, "columns")
		text := write(t, envelope.Records, columns, [][]any{make([]any, len(columns))})
		var e struct {
			Data []struct{ Rows []map[string]any }
		}
		if err := json.Unmarshal(text, &e); err != nil || len(e.Data[0].Rows[0]) != len(columns) {
			t.Fatalf("%s does not have %d distinct keys (%v)", text, len(columns), err)
		}
	})
}
