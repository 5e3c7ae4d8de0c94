//go:build driversuites

package driversuites

import (
	"bytes"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

// A suite is the tests of one package of a driver.
type suite struct {
	module, folder, packageName string
	// rewrites are gofmt rules that make the tests open wrapped connections, with
	// the functions in helpers, which are files under testdata.
	rewrites, helpers []string
	env               func(*dbtest.Database) []string
}

var commonRewrites = []string{
	"sql.Open(a, b) -> sql.Open(wrappedName(a), b)",
	"sql.OpenDB(a) -> sql.OpenDB(wrappedConnector(a))",
	"a.Raw(b) -> a.Raw(unwrapping(b))",
}

func TestPgxSuiteGivesTheSameOutcomesWrapped(t *testing.T) {
	dbtest.Each(t, suite{
		module: "github.com/jackc/pgx/v5", folder: "stdlib", packageName: "stdlib_test",
		rewrites: append([]string{"stdlib.OpenDB -> openWrapped", "stdlib.OpenDBFromPool -> openWrappedPool"}, commonRewrites...),
		helpers:  []string{"wrap", "pgx"},
		env:      func(d *dbtest.Database) []string { return []string{"PGX_TEST_DATABASE=" + d.DSN} },
	}.compare, "postgres")
}

func TestMySQLSuiteGivesTheSameOutcomesWrapped(t *testing.T) {
	dbtest.Each(t, suite{
		module: "github.com/go-sql-driver/mysql", packageName: "mysql",
		rewrites: commonRewrites,
		helpers:  []string{"wrap"},
		env: func(d *dbtest.Database) []string {
			u, _ := url.Parse(d.URL) // dbtest has made it from a URL
			password, _ := u.User.Password()
			return []string{"MYSQL_TEST_USER=" + u.User.Username(), "MYSQL_TEST_PASS=" + password, "MYSQL_TEST_ADDR=" + u.Host, "MYSQL_TEST_DBNAME=" + d.Database}
		},
	}.compare, "mariadb", "mysql")
}

func (s suite) compare(t *testing.T, server *dbtest.Server) {
	module := t.TempDir()
	source := strings.TrimSpace(run(t, ".", "go", "list", "-m", "-f", "{{.Dir}}", s.module))
	check(t, os.CopyFS(module, os.DirFS(source)))
	folder := filepath.Join(module, s.folder)
	bare := outcomes(t, folder, s.env(server.NewDatabase(t)))

	tests, err := filepath.Glob(filepath.Join(folder, "*_test.go"))
	check(t, err)
	for _, rule := range s.rewrites {
		run(t, folder, "gofmt", append([]string{"-w", "-r", rule}, tests...)...)
	}
	for _, name := range s.helpers {
		text, err := os.ReadFile(filepath.Join("testdata", name+".go.txt"))
		check(t, err)
		text = bytes.Replace(text, []byte("PACKAGE"), []byte(s.packageName), 1)
		check(t, os.WriteFile(filepath.Join(folder, "rowjson_"+name+"_test.go"), text, 0o600))
	}
	ours := strings.Fields(run(t, ".", "go", "list", "-m", "-f", "{{.Path}} {{.Dir}}"))
	run(t, module, "go", "mod", "edit", "-require", ours[0]+"@v0.0.0", "-replace", ours[0]+"="+ours[1])
	wrapped := outcomes(t, folder, s.env(server.NewDatabase(t)))

	if diff := cmp.Diff(bare, wrapped); diff != "" {
		t.Errorf("the outcomes differ (-bare +wrapped):\n%s", diff)
	}
	counts := map[string]int{}
	for name, outcome := range wrapped {
		if counts[outcome]++; outcome == "fail" {
			t.Logf("%s fails", name)
		}
	}
	t.Logf("wrapped: %d pass, %d fail, %d skip", counts["pass"], counts["fail"], counts["skip"])
}

// outcomes runs the tests in folder, and returns pass, fail or skip for each.
func outcomes(t *testing.T, folder string, env []string) map[string]string {
	const dialsTheInternet = "^TestConnectorReturnsTimeout$"
	cmd := exec.CommandContext(t.Context(), "go", "test", "-json", "-mod=mod", "-vet=off", "-count=1", "-skip", dialsTheInternet, ".")
	cmd.Dir, cmd.Env, cmd.Stderr = folder, append(os.Environ(), env...), os.Stderr
	out, _ := cmd.Output() // a test that fails is one outcome among others
	found, running, passed := map[string]string{}, 0, 0
	for line := range bytes.Lines(out) {
		var event struct{ Action, Test string }
		check(t, json.Unmarshal(line, &event))
		switch {
		case event.Test == "":
		case event.Action == "run":
			running++
		case event.Action == "pass", event.Action == "fail", event.Action == "skip":
			found[event.Test] = event.Action
			running--
			if event.Action == "pass" {
				passed++
			}
		}
	}
	if running != 0 || 2*passed <= len(found) {
		t.Fatalf("the suite did not run to its end, or most of it did not pass:\n%s", out[max(0, len(out)-4000):])
	}
	return found
}

func run(t *testing.T, folder, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stderr = folder, os.Stderr
	out, err := cmd.Output()
	check(t, err)
	return string(out)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
