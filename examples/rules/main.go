// Rules changes how some columns are written, and gives a program's own error a code.
//
//	go run ./rules -driver pgx -dsn postgres://localhost/shop "SELECT 1.10, sha256('a')"
package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"os"

	"github.com/rowjson/rowjson"
	_ "github.com/rowjson/rowjson/drivers/mysql"
	_ "github.com/rowjson/rowjson/drivers/postgres"
	_ "github.com/rowjson/rowjson/drivers/sqlite"
	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
)

var errNotYours = errors.New("that order is somebody else's")

var rules = &rowjson.Rules{
	Encoder: func(c rowjson.Column) (encode.Func, envelope.Type) {
		switch {
		case c.Type == envelope.TypeDecimal:
			return decimalAsNumber, envelope.TypeFloat
		case c.Type == envelope.TypeBinary:
			return binaryAsBase64, envelope.TypeText
		case c.DatabaseType == "TINYINT":
			return integerAsBoolean, envelope.TypeBoolean
		}
		return nil, ""
	},
	Failure: func(err error) *envelope.Error {
		if errors.Is(err, errNotYours) {
			return &envelope.Error{Code: envelope.PermissionDenied, Summary: errNotYours.Error()}
		}
		return nil
	},
}

// decimalAsNumber writes every digit, but JavaScript will round them as it reads.
func decimalAsNumber(dst []byte, v driver.Value) []byte {
	cell := encode.Decimal(nil, v)
	if digits := cell[1 : len(cell)-1]; cell[0] == '"' && json.Valid(digits) {
		return append(dst, digits...)
	}
	return append(dst, cell...) // null, "NaN" and the infinities
}

func binaryAsBase64(dst []byte, v driver.Value) []byte {
	if b, ok := v.([]byte); ok {
		return encode.Text(dst, base64.StdEncoding.EncodeToString(b))
	}
	return encode.Value(dst, v)
}

// integerAsBoolean leaves any value but 0 and 1 as it is, so that none is lost.
func integerAsBoolean(dst []byte, v driver.Value) []byte {
	if v == int64(0) || v == int64(1) {
		return encode.Value(dst, v == int64(1))
	}
	return encode.Integer(dst, v)
}

func main() {
	driver := flag.String("driver", "sqlite", "pgx, mysql or sqlite")
	dsn := flag.String("dsn", ":memory:", "the data source name")
	flag.Parse()
	db, err := sql.Open(*driver+"+json", *dsn)
	if err != nil {
		log.Fatal(err)
	}
	streamer, err := rowjson.New(rowjson.Options{Types: true, Rules: rules})
	if err != nil {
		log.Fatal(err)
	}
	if err := streamer.Query(context.Background(), os.Stdout, db, flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}
