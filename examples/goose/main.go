// Goose migrates a database through the pool that the application then uses. It
// creates the tables books and goose_db_version.
//
//	go run ./goose -driver pgx -dsn postgres://localhost/scratch
package main

import (
	"context"
	"database/sql"
	"embed"
	"flag"
	"io"
	"log"
	"os"

	"github.com/pressly/goose/v3"

	"github.com/rowjson/rowjson"
	_ "github.com/rowjson/rowjson/drivers/mysql"
	_ "github.com/rowjson/rowjson/drivers/postgres"
	_ "github.com/rowjson/rowjson/drivers/sqlite"
)

//go:embed migrations
var migrations embed.FS

func main() {
	driver := flag.String("driver", "sqlite", "pgx, mysql or sqlite")
	dsn := flag.String("dsn", ":memory:", "the data source name")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *driver, *dsn); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer, driver, dsn string) error {
	db, err := sql.Open(driver+"+json", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	// goose.OpenDBWithDriver takes only the drivers' usual names, so give goose a pool and its dialect.
	if err := goose.SetDialect(driver); err != nil {
		return err
	}
	goose.SetBaseFS(migrations)
	if err := goose.UpContext(ctx, db, "migrations"); err != nil {
		return err
	}
	return rowjson.Query(ctx, w, db, "SELECT * FROM books")
}
