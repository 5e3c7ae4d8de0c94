package rows

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"
)

// converted returns what fn makes of src, after checking the contract of a
// wireFunc: one JSON value, whatever room the buffer has, and nothing else changed.
func converted(t *testing.T, fn wireFunc, src []byte) string {
	t.Helper()
	input := bytes.Clone(src)
	tight, roomy := fn([]byte("0."), src), fn(append(make([]byte, 0, 4096), "0."...), src)
	value, kept := bytes.CutPrefix(tight, []byte("0."))
	if !kept || !bytes.Equal(tight, roomy) || !bytes.Equal(input, src) || !json.Valid(value) || !utf8.Valid(value) {
		t.Fatalf("%q gave %s, and in a larger buffer %s", input, tight, roomy)
	}
	return string(value)
}

func codecNamed(name string) *codec {
	for _, b := range builtins {
		switch name {
		case b.name:
			return codecOf(b.oid)
		case "_" + b.name:
			return codecOf(b.array)
		}
	}
	return nil
}

func unhex(s string) []byte {
	b, _ := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	return b
}

var textExamples = []struct{ typ, in, want string }{
	{"_TEXT", `{a,"b c",NULL,"NULL","q\"\\",""}`, `["a","b c",null,"NULL","q\"\\",""]`},
	{"_INT4", `[0:1][1:1]={{1},{2}}`, `[[1],[2]]`},
	{"_BOX", `{(1,1),(0,0);(2,2),(1,1)}`, `["(1,1),(0,0)","(2,2),(1,1)"]`},
	{"_JSONB", `{"{\"a\": 1}",2}`, `[{"a":1},2]`},
	{"_INT4", `{}`, `[]`},
	{"_INT4", `{1,}`, `"{1,}"`},
	{"_INT4", `{1}x`, `"{1}x"`},
	{"_TEXT", `{"a\`, `"{\"a\\"`},
	{"_INT4", `{{{{{{{1}}}}}}}`, `"{{{{{{{1}}}}}}}"`},
	{"BOOL", `yes`, `"yes"`},
	{"FLOAT8", `1e400`, `"1e400"`},
	{"BYTEA", `\x00ff`, `{"hex":"00ff"}`},
	{"BYTEA", `a\\\000\377`, `{"hex":"615c00ff"}`},
	{"BYTEA", `\x0`, `"\\x0"`},
	{"BYTEA", `\400`, `"\\400"`},
	{"DATE", `0044-03-15 BC`, `"-0043-03-15"`},
	{"DATE", `03-05-2024`, `"03-05-2024"`},
	{"DATE", `05.03.2024`, `"05.03.2024"`},
	{"TIMESTAMP", `2024-03-05 01:02:03.45`, `"2024-03-05T01:02:03.45"`},
	{"TIMESTAMPTZ", `1800-01-01 05:53:28+05:53:28`, `"1800-01-01T00:00:00Z"`},
	{"TIMESTAMPTZ", `0001-12-31 20:30:00-03:30 BC`, `"0001-01-01T00:00:00Z"`},
	{"TIMESTAMPTZ", `Tue Mar 05 01:02:03 2024 UTC`, `"Tue Mar 05 01:02:03 2024 UTC"`},
}

func TestTextIsReadOrKeptAsItCame(t *testing.T) {
	for _, e := range textExamples {
		if got := converted(t, codecNamed(e.typ).text, []byte(e.in)); got != e.want {
			t.Errorf("%s %s:\n got %s\nwant %s", e.typ, e.in, got, e.want)
		}
	}
}

var binaryExamples = []struct{ typ, in, want string }{ // no want: the bytes do not fit the type
	{"BOOL", "01", `true`},
	{"BOOL", "", ""},
	{"INT2", "8000", `-32768`},
	{"INT8", "0020000000000000", `"9007199254740992"`},
	{"INT4", "000001", ""},
	{"OID", "ffffffff", `4294967295`},
	{"FLOAT4", "3dcccccd", `0.1`},
	{"FLOAT8", "00", ""},
	{"NUMERIC", "0001 fffe 4000 0009 0064", `"-0.000001000"`},
	{"NUMERIC", "0001 0002 0000 0001 000c", `"1200000000.0"`},
	{"NUMERIC", "0001 0000 0000 0000 2710", ""},
	{"NUMERIC", "0002 0000 0000 0000 0001", ""},
	{"UUID", "00", ""},
	{"INET", "02200004 0a00", ""},
	{"INTERVAL", "7fffffffffffffff 7fffffff 7fffffff", `"infinity"`},
	{"DATE", "ffffffff", `"1999-12-31"`},
	{"DATE", "80000000", `"-infinity"`},
	{"TIMESTAMP", "ffffffffffffffff", `"1999-12-31T23:59:59.999999"`},
	{"TIMESTAMPTZ", "7fffffffffffffff", `"infinity"`},
	{"_INT2", "00000000 00000000 00000015", `[]`},
	{"_INT2", "00000001 00000001 00000015 00000002 00000001 00000002 0007 ffffffff", `[7,null]`},
	{"_INT2", "00000002 00000000 00000015 00000001 00000001 00000001 00000000 00000002 0007", `[[7]]`},
	{"_INT2", "00000001 00000000 00000015 7fffffff 00000001 00000002 0007", ""},
	{"_INT2", "00000001 00000000 00000015 00000000 00000001", ""},
	{"_INT2", "00000001 00000000 00000015 00000001 00000001 00000002 0007 ff", ""},
	{"_INT2", "00000000 00000000 00000015 ff", ""},
	{"_INT2", "ffffffff 00000000 00000015", ""},
}

func TestBinaryIsReadOrKeptAsHex(t *testing.T) {
	for _, e := range binaryExamples {
		want := e.want
		if want == "" {
			want = fmt.Sprintf(`{"hex":"%x"}`, unhex(e.in))
		}
		if got := converted(t, codecNamed(e.typ).binary, unhex(e.in)); got != want {
			t.Errorf("%s %s:\n got %s\nwant %s", e.typ, e.in, got, want)
		}
	}
}

func FuzzBinaryValuesAndArrays(f *testing.F) {
	for _, e := range binaryExamples {
		f.Add(unhex(e.in))
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		for oid := range resultFormats[formatChoice{intervals: true, arrays: true}] {
			converted(t, codecOf(oid).binary, src)
		}
	})
}

func addTextExamples(f *testing.F) {
	for _, e := range textExamples {
		f.Add([]byte(e.in))
	}
}

// FuzzArrayText also has pgx write the input as elements, which must come back.
func FuzzArrayText(f *testing.F) {
	addTextExamples(f)
	f.Fuzz(func(t *testing.T, src []byte) {
		for _, typ := range []string{"_TEXT", "_BOX", "_INT8", "_FLOAT4", "_BOOL", "_BYTEA", "_JSON", "_TIMESTAMPTZ"} {
			converted(t, codecNamed(typ).text, src)
		}
		text, err := pgtype.NewMap().Encode(pgtype.TextArrayOID, pgtype.TextFormatCode, []*string{new(string(src)), nil, new(string(src))}, nil)
		if err != nil {
			t.Fatal(err)
		}
		want := fmt.Sprintf("[%s,null,%[1]s]", converted(t, textCodec.text, src))
		if got := converted(t, codecOf(pgtype.TextArrayOID).text, text); got != want {
			t.Fatalf("%s:\n got %s\nwant %s", text, got, want)
		}
	})
}

// FuzzTimeText also has package time write an instant, which must come back.
func FuzzTimeText(f *testing.F) {
	for i, e := range textExamples {
		f.Add([]byte(e.in), int64(i-10)*987654321012345678/10, int16(i*1234))
	}
	f.Fuzz(func(t *testing.T, src []byte, nanos int64, offset int16) {
		for _, c := range []*codec{dateCodec, timestampCodec, instantCodec} {
			converted(t, c.text, src)
		}
		at := time.Unix(0, nanos).In(time.FixedZone("", int(offset)/60*60))
		text := at.Format("2006-01-02 15:04:05.999999999-07:00")
		if got, want := converted(t, instantCodec.text, []byte(text)), `"`+at.UTC().Format(time.RFC3339Nano)+`"`; got != want {
			t.Fatalf("%s:\n got %s\nwant %s", text, got, want)
		}
	})
}

// FuzzByteaText also writes the input in both of the server's styles, which must come back.
func FuzzByteaText(f *testing.F) {
	addTextExamples(f)
	f.Fuzz(func(t *testing.T, src []byte) {
		converted(t, textBytea, src)
		var escaped []byte
		for _, c := range src {
			switch {
			case c == '\\':
				escaped = append(escaped, `\\`...)
			case c < ' ' || c > '~':
				escaped = fmt.Appendf(escaped, `\%03o`, c)
			default:
				escaped = append(escaped, c)
			}
		}
		for _, text := range [][]byte{escaped, fmt.Appendf(nil, `\x%x`, src)} {
			if got, want := converted(t, textBytea, text), fmt.Sprintf(`{"hex":"%x"}`, src); got != want {
				t.Fatalf("%s:\n got %s\nwant %s", text, got, want)
			}
		}
	})
}

func TestRowThatDoesNotFitItsColumnsFails(t *testing.T) {
	const whole = "\x00\x02" + "\x00\x00\x00\x01a" + "\xff\xff\xff\xff"
	c := Cursor{cells: make([]wireFunc, 2)}
	if got, err := c.appendMessage(nil, nil, []byte(whole)); string(got) != `"a",null` {
		t.Fatalf("got %s, %v", got, err)
	}
	broken := []string{"\x00\x01" + whole[2:], whole[:7] + "\xff\xff\xff\xfe"}
	for n := range len(whole) {
		broken = append(broken, whole[:n])
	}
	for _, row := range broken {
		if got, err := c.appendMessage(nil, nil, []byte(row)); err == nil {
			t.Errorf("%q gave %s", row, got)
		}
	}
}
