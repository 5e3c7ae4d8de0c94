// Pgxpool queries a pgxpool directly. It then wraps the pool's connector for code that
// needs database/sql, and reaches pgx's CopyFrom through Unwrap.
//
//	go run ./pgxpool -dsn postgres://localhost/shop
package main

import (
	"context"
	"database/sql"
	"flag"
	"io"
	"log"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/drivers/postgres"
)

func main() {
	dsn := flag.String("dsn", "", "a PostgreSQL connection string")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *dsn); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer, dsn string) error {
	pool, err := pgxpool.New(ctx, dsn)
	if err != nil {
		return err
	}
	defer pool.Close()
	if err := postgres.Query(ctx, w, pool, "SELECT @ids::int[] AS ids", pgx.NamedArgs{"ids": []int{1, 2}}); err != nil {
		return err
	}
	return throughDatabaseSQL(ctx, w, pool)
}

func throughDatabaseSQL(ctx context.Context, w io.Writer, pool *pgxpool.Pool) error {
	db := open(pool)
	defer db.Close()

	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "CREATE TEMPORARY TABLE books (id int, title text)"); err != nil {
		return err
	}
	err = conn.Raw(func(driverConn any) error {
		native := rowjson.Unwrap(driverConn).(*stdlib.Conn).Conn()
		_, err := native.CopyFrom(ctx, pgx.Identifier{"books"}, []string{"id", "title"}, pgx.CopyFromRows([][]any{{1, "Emma"}, {2, "Kim"}}))
		return err
	})
	if err != nil {
		return err
	}
	return rowjson.Query(ctx, w, conn, "SELECT * FROM books ORDER BY id")
}

func open(pool *pgxpool.Pool) *sql.DB {
	db := sql.OpenDB(rowjson.WrapConnector(stdlib.GetPoolConnector(pool)))
	db.SetMaxIdleConns(0) // idle connections belong in the pgxpool, which would starve
	return db
}
