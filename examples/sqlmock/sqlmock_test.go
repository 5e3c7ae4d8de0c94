// Package sqlmock_test shows how to test code that uses rowjson with go-sqlmock.
package sqlmock_test

import (
	"context"
	"database/sql"
	"os"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/rowjson/rowjson"
)

// Query and Exec take the mock's pool as it is.
func Example_query() {
	db, mock, err := sqlmock.New()
	if err != nil {
		panic(err)
	}
	defer db.Close()
	mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRows([]string{"id", "title"}).AddRow(1, "Emma"))

	if err := rowjson.Query(context.Background(), os.Stdout, db, "SELECT * FROM books"); err != nil {
		panic(err)
	}
	// Output:
	// {"success":true,"tool":"run_query","summary":"1 row","data":[{"columns":["id","title"],"rows":[[1,"Emma"]]}],"errorCode":null}
}

// Capture needs a wrapped driver, so open a second pool on the mock's name.
func Example_capture() {
	bare, mock, err := sqlmock.NewWithDSN("books")
	if err != nil {
		panic(err)
	}
	defer bare.Close()
	rowjson.Register("sqlmock", bare.Driver()) // once for each test binary
	db, err := sql.Open("sqlmock+json", "books")
	if err != nil {
		panic(err)
	}
	defer db.Close()
	mock.ExpectExec("DELETE").WillReturnResult(sqlmock.NewResult(0, 2))

	err = rowjson.Capture(context.Background(), os.Stdout, func(ctx context.Context) error {
		_, err := db.ExecContext(ctx, "DELETE FROM books")
		return err
	})
	if err != nil {
		panic(err)
	}
	// Output:
	// {"success":true,"tool":"execute_sql","summary":"2 rows affected","data":[{"columns":[],"rows":[],"rowsAffected":2}],"errorCode":null}
}
