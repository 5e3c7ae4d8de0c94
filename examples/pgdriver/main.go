// Pgdriver wraps bun's pgdriver. That driver names no column types, so Rules say
// which columns hold JSON, bytes, a real or a timestamp without a zone.
//
//	go run ./pgdriver -dsn 'postgres://localhost/shop?sslmode=disable' "SELECT '[1]'::jsonb AS tags_json"
package main

import (
	"context"
	"database/sql"
	"flag"
	"io"
	"log"
	"os"
	"strings"

	"github.com/uptrace/bun/driver/pgdriver"

	"github.com/rowjson/rowjson"
	_ "github.com/rowjson/rowjson/drivers/postgres"
	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
)

func init() { rowjson.Register("pg", pgdriver.NewDriver()) }

func byName(c rowjson.Column) (encode.Func, envelope.Type) {
	switch {
	case strings.HasSuffix(c.Name, "_json"):
		return encode.JSON, envelope.TypeJSON
	case strings.HasSuffix(c.Name, "_bytes"):
		return encode.Value, envelope.TypeBinary
	case strings.HasSuffix(c.Name, "_real"):
		return encode.Float32, envelope.TypeFloat
	case strings.HasSuffix(c.Name, "_local"):
		return encode.Timestamp, envelope.TypeTimestamp
	}
	return nil, ""
}

func main() {
	dsn := flag.String("dsn", "", "a PostgreSQL URL")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *dsn, flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer, dsn, query string) error {
	db, err := sql.Open("pg+json", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	streamer, err := rowjson.New(rowjson.Options{Rules: &rowjson.Rules{Encoder: byName}})
	if err != nil {
		return err
	}
	return streamer.Query(ctx, w, db, query)
}
