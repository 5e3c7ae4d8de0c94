package promises

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

// matches returns the matches of pattern in the README, which must have some.
func matches(t *testing.T, pattern string) [][]string {
	t.Helper()
	readme, err := os.ReadFile(root + "/README.md")
	if err != nil {
		t.Fatal(err)
	}
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(string(readme), -1)
	if found == nil {
		t.Fatalf("nothing in the README matches %s", pattern)
	}
	return found
}

func TestReadmeProgramsCompileAndPrintWhatItShows(t *testing.T) {
	for _, m := range matches(t, "(?s)```go\n(.*?)```\n(?:\n```json\n(.*?)```)?") {
		source, binary := filepath.Join(t.TempDir(), "main.go"), filepath.Join(t.TempDir(), "main.exe")
		if err := os.WriteFile(source, []byte(m[1]), 0o644); err != nil {
			t.Fatal(err)
		}
		goCommand(t, "build", "-o", binary, source)
		if m[2] == "" {
			continue
		}
		dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
			t.Setenv("DATABASE_URL", s.NewDatabase(t).URL)
			if got, err := exec.Command(binary).CombinedOutput(); err != nil || string(got) != m[2] {
				t.Errorf("%v, after printing:\n%swant:\n%s", err, got, m[2])
			}
		}, "postgres")
	}
}

func TestReadmeCommandsPrintWhatItShows(t *testing.T) {
	t.Setenv("ROWJSON_DB", "")
	binary := filepath.Join(t.TempDir(), "rowjson.exe")
	goCommand(t, "build", "-o", binary, "./cmd/rowjson")
	for _, m := range matches(t, `(?m)^\$ go run \./cmd/rowjson (.*) "(.*)"\n(.*\n)`) {
		if got, _ := exec.Command(binary, append(strings.Fields(m[1]), m[2])...).Output(); string(got) != m[3] {
			t.Errorf("%s\n got %swant %s", m[2], got, m[3])
		}
	}
}

func TestDocsLinkToFilesThatExist(t *testing.T) {
	top, _ := filepath.Glob(root + "/*.md")
	pages, _ := filepath.Glob(root + "/*/*.md")
	if len(top) == 0 || len(pages) == 0 {
		t.Fatal("found no docs")
	}
	for _, page := range append(top, pages...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(`\]\(([\w./-]+)(?:#[\w-]+)?\)`).FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), m[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
