package main

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// runMain makes the test binary the program, since linking DuckDB again takes long.
const runMain = "ROWJSON_TEST_RUN_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(runMain) != "" {
		main()
		return
	}
	m.Run()
}

func program(path string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], path)
	cmd.Env = append(os.Environ(), runMain+"=1")
	return cmd
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestServesAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shop.duckdb")
	db, err := sql.Open("duckdb", path+"?autoinstall_known_extensions=false&autoload_known_extensions=false")
	check(t, err)
	_, err = db.Exec("CREATE TABLE orders AS SELECT 100.00 AS total, MAP {'tea': 2} AS items")
	check(t, err)
	check(t, db.Close())

	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: program(path)}, nil)
	check(t, err)
	for statement, want := range map[string]string{
		"FROM orders":        `"rows":[["100.00",{"tea":2}]]`,
		"DELETE FROM orders": `"errorCode":"READ_ONLY_VIOLATION"`,
		"FROM 'orders.csv'":  `"errorCode":"PERMISSION_DENIED"`,
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "run_query", Arguments: map[string]string{"sql": statement}})
		check(t, err)
		if got := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s in it", statement, got, want)
		}
	}
	check(t, session.Close())
}

func TestNamesAFileThatIsMissing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent.duckdb")
	if out, err := program(path).CombinedOutput(); err == nil || !strings.Contains(string(out), path) {
		t.Errorf("got %v: %s", err, out)
	}
}
