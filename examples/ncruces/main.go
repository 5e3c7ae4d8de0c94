// Ncruces wraps ncruces/go-sqlite3. Importing drivers/sqlite gives it SQLite's value
// rules and error codes.
//
//	go run ./ncruces 'SELECT sqlite_version()'
package main

import (
	"context"
	"database/sql"
	"flag"
	"io"
	"log"
	"os"

	"github.com/ncruces/go-sqlite3/driver"

	"github.com/rowjson/rowjson"
	_ "github.com/rowjson/rowjson/drivers/sqlite"
)

func init() { rowjson.Register("sqlite3", &driver.SQLite{}) }

func main() {
	dsn := flag.String("dsn", ":memory:", "a database file")
	flag.Parse()
	if flag.Arg(0) == "" { // the driver panics on a query without a statement
		log.Fatal("usage: ncruces [-dsn FILE] SQL")
	}
	if err := run(context.Background(), os.Stdout, *dsn, flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer, dsn, query string) error {
	db, err := sql.Open("sqlite3+json", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	return rowjson.Query(ctx, w, db, query)
}
