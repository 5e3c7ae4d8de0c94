// Sqlc captures code that sqlc generated. It creates the table books.
//
//	go run ./sqlc -dsn postgres://localhost/scratch
package main

//go:generate go run github.com/sqlc-dev/sqlc/cmd/sqlc@v1.31.1 generate

import (
	"context"
	"database/sql"
	_ "embed"
	"flag"
	"io"
	"log"
	"os"

	"github.com/rowjson/rowjson"
	_ "github.com/rowjson/rowjson/drivers/postgres"
	"github.com/rowjson/rowjson/examples/sqlc/store"
)

//go:embed schema.sql
var schema string

func main() {
	dsn := flag.String("dsn", "", "a PostgreSQL connection string")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *dsn); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer, dsn string) error {
	db, err := sql.Open("pgx+json", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return err
	}
	queries := store.New(db)
	return rowjson.Capture(ctx, w, func(ctx context.Context) error {
		if err := queries.AddBook(ctx, "Emma"); err != nil {
			return err
		}
		books, err := queries.ListBooks(ctx)
		log.Printf("the application read %v", books)
		return err
	})
}
