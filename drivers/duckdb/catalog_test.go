package duckdb

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite testdata/catalog.golden")

func TestCatalog(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile("testdata/catalog.sql")
	check(t, err)
	db := inMemory(t, "duckdb+json", string(script))
	db.SetMaxOpenConns(1) // the one with the temporary table
	boxes := map[string]toolbox{"usual": newToolbox(t, db, false), "lean": newToolbox(t, db, true)}
	var got strings.Builder
	for line := range strings.Lines(`usual list_all_databases {}
usual list_all_schemas {}
usual list_all_tables {}
usual list_all_tables {"database":"archive"}
usual list_all_tables {"search":"phone numbers"}
usual list_all_tables {"search":"invoices"}
usual list_all_tables {"search":"people"}
usual get_tables_schema {"tables":["customer","line","changed","memory.it's"]}
usual get_tables_schema {"tables":["archive.main.old_phone"]}
usual get_tables_schema {"tables":["line","broken"]}
usual preview_table {"table":"customer"}
usual preview_table {"table":"it's"}
lean preview_table {"table":"picture"}
usual run_query FROM pictures
usual run_query SELECT p.nme FROM picture p
usual run_query SELECT l.mail FROM line l
usual run_query SELECT n FROM line a, line b
`) {
		words := strings.SplitN(strings.TrimSpace(line), " ", 3)
		fmt.Fprintf(&got, "> %s%s\n", line, strings.TrimSpace(boxes[words[0]].text(t, words[1], words[2])))
	}
	const golden = "testdata/catalog.golden"
	if *update {
		check(t, os.WriteFile(golden, []byte(got.String()), 0o644))
	}
	want, err := os.ReadFile(golden)
	check(t, err)
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
