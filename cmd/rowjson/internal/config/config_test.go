package config

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/rowjson/rowjson/cmd/rowjson/internal/source"
	"github.com/rowjson/rowjson/envelope"
	_ "github.com/rowjson/rowjson/internal/connect/postgres"
	_ "github.com/rowjson/rowjson/internal/connect/sqlite"
	"github.com/rowjson/rowjson/internal/testkit/corpus"
	"github.com/rowjson/rowjson/tools"
)

func load(t *testing.T, text string) (Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("c.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load("c.yaml")
}

func address(t *testing.T, url string) source.Address {
	t.Helper()
	a, err := source.ParseURL(url)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

var sameAddress = cmp.Comparer(func(a, b source.Address) bool { return a == b })

func TestFileWithEveryKeyLoadsWholeHoweverItIsSaved(t *testing.T) {
	t.Setenv("SHOP_PASSWORD", "pa$word")
	golden, err := os.ReadFile("testdata/every-key.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want := Config{
		Sources: []source.Spec{
			{Name: "shop", Description: "Orders and customers, since 2019", Address: address(t, "postgres://reader:pa$word@db.example.com/shop")},
			{Name: "notes", AllowWrites: true, Address: address(t, "sqlite:notes.db")},
		},
		Options: tools.Options{RowFormat: envelope.Records, MaxRows: 1000, MaxBytes: 65536, Timeout: 10 * time.Second, RequireLimit: true},
		Tools:   []Name{{"list_all_tables", "c.yaml: line 15"}, {"run_query", "c.yaml: line 16"}},
		HTTP:    "127.0.0.1:8080", MaxCalls: 4,
	}
	crlf := strings.ReplaceAll(string(golden), "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for form, text := range map[string]string{"plain": string(golden), "Notepad": "\uFEFF" + crlf, "PowerShell": utf16, "closed": string(golden) + "---\n"} {
		got, err := load(t, text)
		if diff := cmp.Diff(want, got, sameAddress); diff != "" || err != nil {
			t.Errorf("%s: error %v (-want +got):\n%s", form, err, diff)
		}
	}
}

// Stored files may have tags on these keys, which have never refused one.
func TestOlderKeysIgnoreTags(t *testing.T) {
	got, err := load(t, "tools: [!tool run_query]\nsources: [{name: !n a, url: !u 'sqlite:a.db', description: !d text}]")
	if err != nil || got.Tools[0].Text != "run_query" || got.Sources[0].Description != "text" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestVariablesAreExpandedOnceAfterParsing(t *testing.T) {
	t.Setenv("NOTE", "a: b # ${N}\nmaxRows: 1")
	t.Setenv("N", "7")
	got, err := load(t, "maxRows: ${N}\nsources:\n- {name: a, url: &u 'sqlite:a.db', description: '${NOTE} $N $${N}'}\n- {name: b, url: *u}")
	want := Default()
	want.MaxRows = 7
	want.Sources = []source.Spec{
		{Name: "a", Description: "a: b # ${N}\nmaxRows: 1 $N ${N}", Address: address(t, "sqlite:a.db")},
		{Name: "b", Address: address(t, "sqlite:a.db")},
	}
	if diff := cmp.Diff(want, got, sameAddress); diff != "" || err != nil {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	const a = "sources:\n- name: a\n  url: sqlite:a.db\n"
	for text, want := range map[string]string{
		"# nothing":                            "the file is empty",
		"rows: compact\n\tmaxRows: 1":          "line 2: found a tab character that violates indentation (indent with spaces, not tabs)",
		"```yaml\nrows: compact\n```":          "line 1: found character that cannot start any token (``` belongs to Markdown: remove that line)",
		"rows: compact\n```\n":                 "line 2: found character that cannot start any token (``` belongs to Markdown: remove that line)",
		a + "\u00a0\u00a0allowWrites: true":    "line 4: it has a no-break space (U+00A0): write a plain space",
		"\nrows:\u00a0compact":                 "line 2: it has a no-break space (U+00A0): write a plain space",
		"\u200brows: compact":                  "line 1: it has the invisible character U+200B: remove it, or write a plain space",
		"rows: compact\n# caf\xe9":             "line 2: the byte 0xE9 is not UTF-8: save the file as UTF-8",
		"r\x00o\x00w\x00s\x00":                 "line 1: the control character U+0000 is not allowed: remove it, or save the file as UTF-8",
		"rows: compact\n---\nmaxRows: 1":       "line 2: a second document begins here, and only one is allowed",
		"\nmax_rows: 1":                        `line 2: unknown key "max_rows": the keys are callers, exportDir, http, instructions, lean, log, maxBytes, maxCalls, maxRows, oidc, queries, requireLimit, rows, sources, timeout, tools`,
		"maxRows: 1\nmaxRows: 2":               "line 2: maxRows is given twice",
		"\nrows: tsv":                          "line 2: rows: must be compact or records",
		"\ntimeout: 30":                        "line 2: timeout: must be a positive duration with its unit, such as 30s or 2m",
		"maxRows: 1.5":                         "line 1: maxRows: must be a whole number, 0 or more",
		"maxBytes: 0":                          "line 1: maxBytes: must be a whole number, 1 or more",
		"maxCalls: [1]":                        "line 1: maxCalls: must be a single value",
		"requireLimit:":                        "line 1: requireLimit: must be true or false",
		"http: 8080":                           "line 1: http: must be HOST:PORT, such as 127.0.0.1:8080",
		"tools: []":                            "line 1: tools: must be a list of one or more items",
		"tools:\n- run_query\n- run":           `line 3: unknown tool "run": the tools are run_query, execute_sql`,
		"sources:\n- sqlite:a.db":              "line 2: sources: expected KEY: VALUE pairs, of allowWrites, description, hideColumns, hideTables, joins, name, notes, url",
		"sources:\n- name: a":                  "line 2: sources: a source needs a name and a url",
		"sources:\n- name: a b":                "line 2: name: a source's name is made of letters, digits and _ . -",
		"sources:\n- url: a.db":                "line 2: url: the URL must begin with one of postgres: sqlite: (for a file, write SCHEME:PATH)",
		"sources:\n- url: ${ROWJSON_UNSET}":    "line 2: url: the environment variable ROWJSON_UNSET is not set",
		"sources:\n- url: ${A:-sqlite:a.db}":   "line 2: url: ${ must begin ${NAME}: write $${ for the characters themselves",
		a + "  notes:\n    t: one\n    t: two": "line 6: notes: this name has a note already",
		a + "  notes: [t]":                     "line 4: notes: expected TABLE: TEXT and TABLE.COLUMN: TEXT pairs",
		a + "  writes: true":                   `line 4: sources: unknown key "writes": the keys are allowWrites, description, hideColumns, hideTables, joins, name, notes, url`,
		a + "- name: A\n  url: sqlite:b.db\n":  `line 4: sources: two sources are named "A"`,
	} {
		c, err := load(t, text)
		if err == nil {
			err = c.CheckTools([]string{"run_query", "execute_sql"})
		}
		if err == nil || err.Error() != "c.yaml: "+want {
			t.Errorf("%q: error %v\nwant %s", text, err, want)
		}
	}
}

func TestMisplacedURLIsNeverQuoted(t *testing.T) {
	for _, place := range []string{
		"URL", "URL: 1", "- URL", "*URL", "rows: URL", "maxRows: URL", "maxRows: !!int URL", "timeout: URL", "requireLimit: URL", "http: URL",
		"tools: URL", "tools:\n- URL", "sources: URL", "sources:\n- URL", "sources:\n- URL: 1", "sources:\n- name: URL",
		"sources:\n- allowWrites: URL", "sources:\n- url: xURL", "sources:\n- url: URL%",
	} {
		c, err := load(t, strings.Replace(place, "URL", "postgres://u:hunter2@db/shop", 1))
		if err == nil {
			err = c.CheckTools(nil)
		}
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: error %v", place, err)
		}
	}
	c, err := load(t, "sources:\n- name: a\n  url: sqlite:a.db\n  description: Copy of postgres://u:hunter2@db/shop")
	if err != nil || c.Sources[0].Description != "Copy of postgres://u:xxxxx@db/shop" {
		t.Errorf("got %+v, %v", c.Sources, err)
	}
}

func TestValueThatYAMLMisreadsIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		"sources:\n- hideColumns: [ssn, *.password]": `needs quotes, as "*.password")`,
		"sources:\n- hideTables:\n  - *_log":         `needs quotes, as "*.password")`,
		"callers:\n- {name: ada, token: ${TOKEN}}":   `needs quotes, as "${NAME}")`,
		"http: ${HOST}:${PORT}\n\trows: compact":     "not tabs)",
	} {
		if _, err := load(t, text); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%q: error %v, want one that ends with %s", text, err, want)
		}
	}
}

func FuzzFileLoadsOrFailsWithItsName(f *testing.F) {
	for _, name := range []string{"testdata/every-key.yaml", "testdata/team.yaml"} {
		file, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		corpus.Add(f, bytes.ReplaceAll(file, []byte("${"), []byte("x")))
	}
	corpus.Add(f, []byte("sources: &a [*a]\nqueries: [{name: a, sql: &s x, parameters: [{name: *s, type: 'string[]', default: [a]}]}]"))
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := parse("c.yaml", file); err != nil && !strings.HasPrefix(err.Error(), "c.yaml: ") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
