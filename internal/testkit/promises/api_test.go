package promises

import (
	"database/sql"
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/rowjson/rowjson/drivers/mysql"
	_ "github.com/rowjson/rowjson/drivers/postgres"
	_ "github.com/rowjson/rowjson/drivers/sqlite"
	_ "github.com/rowjson/rowjson/drivers/trino"
)

const (
	module = "github.com/rowjson/rowjson"
	root   = "../../.."
)

var update = flag.Bool("update", false, "add new names to testdata/api.txt")

// goCommand runs the go command in the module's root, and returns its output.
func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = root, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

func TestExportedAPIOnlyGrows(t *testing.T) {
	const path = "testdata/api.txt"
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	promised, current := slices.Collect(strings.Lines(string(text))), exportedAPI(t)
	for _, line := range promised {
		if !slices.Contains(current, line) {
			t.Errorf("removed or changed: %s", line)
		}
	}
	for _, line := range current {
		if !slices.Contains(promised, line) && !*update {
			t.Errorf("new, and for good once -update lists it: %s", line)
		}
	}
	if *update {
		all := slices.Compact(slices.Sorted(slices.Values(append(promised, current...))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// exportedAPI returns a line for each driver name, package and exported name.
func exportedAPI(t *testing.T) (lines []string) {
	for _, name := range sql.Drivers() {
		if strings.Contains(name, "+") {
			lines = append(lines, "driver "+name+"\n")
		}
	}
	archives := map[string]string{}
	for line := range strings.Lines(goCommand(t, "list", "-export", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{.Export}}{{end}}`, "./...")) {
		if path, archive, ok := strings.Cut(strings.TrimSpace(line), " "); ok && !strings.Contains(path, "/internal/") {
			archives[path] = archive
		}
	}
	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(archives[path]) })
	for path := range archives {
		pkg, err := imports.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, "package "+path+"\n")
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				for _, line := range describe(object) {
					lines = append(lines, pkg.Name()+"."+name+line+"\n")
				}
			}
		}
	}
	return lines
}

// parameterName matches what callers cannot depend on.
var parameterName = regexp.MustCompile(`(\(|, )\w+ `)

func describe(object types.Object) (lines []string) {
	show := func(t types.Type) string {
		text := parameterName.ReplaceAllString(types.TypeString(t, (*types.Package).Name), "$1")
		return strings.ReplaceAll(text, ") (error)", ") error")
	}
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf(" %s = %s", show(object.Type()), object.Val().ExactString())}
	case *types.TypeName:
		// A struct may gain fields, so each has a line. An interface may not gain methods.
		if fields, ok := object.Type().Underlying().(*types.Struct); ok {
			lines = []string{" struct"}
			for i := range fields.NumFields() {
				if field := fields.Field(i); field.Exported() {
					lines = append(lines, strings.TrimRight(fmt.Sprintf(".%s %s %s", field.Name(), show(field.Type()), fields.Tag(i)), " "))
				}
			}
		} else {
			lines = []string{" type " + show(object.Type().Underlying())}
		}
		for method := range object.Type().(*types.Named).Methods() {
			if method.Exported() {
				lines = append(lines, fmt.Sprintf(".%s (%s) %s", method.Name(), show(method.Signature().Recv().Type()), show(method.Type())))
			}
		}
		return lines
	}
	return []string{" " + show(object.Type())}
}

func TestOnlyMCPServerImportsTheSDK(t *testing.T) {
	var importers []string
	for line := range strings.Lines(goCommand(t, "list", "-f", "{{.ImportPath}} {{.Imports}}", "./...")) {
		if strings.Contains(line, "modelcontextprotocol") {
			importers = append(importers, strings.Fields(line)[0])
		}
	}
	if !slices.Equal(importers, []string{module + "/tools/mcpserver"}) {
		t.Errorf("the MCP SDK is imported by %q", importers)
	}
}

func TestEachImportLinksOnlyItsOwnEngine(t *testing.T) {
	marks := map[string]string{"postgres": "jackc", "mysql": "go-sql-driver", "sqlite": "modernc", "trino": "trinodb"}
	for engine := range marks {
		linked := goCommand(t, "list", "-deps", module, module+"/tools", module+"/drivers/"+engine)
		for other, mark := range marks {
			if got := strings.Contains(linked, mark); got != (other == engine) {
				t.Errorf("with drivers/%s, %s is linked: %v", engine, mark, got)
			}
		}
		if strings.Contains(linked, "modelcontextprotocol") {
			t.Errorf("drivers/%s links the MCP SDK", engine)
		}
	}
}
