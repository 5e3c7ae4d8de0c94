// This program serves a DuckDB file to an agent over MCP, read-only.
//
//	go run ./example shop.duckdb
package main

import (
	"context"
	"database/sql"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	_ "github.com/rowjson/rowjson/drivers/duckdb"
	"github.com/rowjson/rowjson/tools"
	"github.com/rowjson/rowjson/tools/mcpserver"
)

// The tools need enable_external_access=false. The rest keeps DuckDB from changing
// the file, fetching extensions, or taking most of the machine's memory.
const settings = "?enable_external_access=false&access_mode=read_only" +
	"&autoinstall_known_extensions=false&autoload_known_extensions=false&memory_limit=1GB"

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 || strings.ContainsAny(os.Args[1], "?#") {
		log.Fatal("usage: example FILE.duckdb, where the path has no ? or #")
	}
	if err := serve(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func serve(path string) error {
	db, err := sql.Open("duckdb+json", path+settings)
	if err != nil {
		return err
	}
	defer db.Close()

	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	all, err := tools.New([]tools.Source{{Name: name, DB: db}}, tools.Options{Lean: true})
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return mcpserver.Serve(ctx, all, mcpserver.Options{})
}
