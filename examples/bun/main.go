// Bun captures code that uses the bun ORM. It creates the table books.
//
//	go run ./bun -dsn postgres://localhost/scratch
package main

import (
	"context"
	"database/sql"
	"flag"
	"io"
	"log"
	"os"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/rowjson/rowjson"
	_ "github.com/rowjson/rowjson/drivers/postgres"
)

func main() {
	dsn := flag.String("dsn", "", "a PostgreSQL connection string")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *dsn); err != nil {
		log.Fatal(err)
	}
}

type book struct {
	ID    int    `bun:",pk,autoincrement"`
	Title string `bun:",unique"`
}

func run(ctx context.Context, w io.Writer, dsn string) error {
	pool, err := sql.Open("pgx+json", dsn)
	if err != nil {
		return err
	}
	db := bun.NewDB(pool, pgdialect.New())
	defer db.Close()
	if _, err := db.NewCreateTable().Model((*book)(nil)).IfNotExists().Exec(ctx); err != nil {
		return err
	}
	err = rowjson.Capture(ctx, w, func(ctx context.Context) error {
		if _, err := db.NewInsert().Model(&book{Title: "Emma"}).Exec(ctx); err != nil {
			return err
		}
		var books []book
		err := db.NewSelect().Model(&books).Scan(ctx)
		log.Printf("the application read %v", books)
		return err
	})
	if err != nil {
		return err
	}
	// A bun.DB is a Querier too, with bun's placeholders and arguments.
	return rowjson.Query(ctx, w, db, "SELECT title FROM books WHERE id IN (?)", bun.List([]int{1, 2}))
}
