package sqlite_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/rowjson/rowjson"
)

// BenchmarkPage compares bare names with the quoted ones that an ORM writes, which have to be checked.
func BenchmarkPage(b *testing.B) {
	const setup = `CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, status TEXT, email TEXT, note TEXT, total REAL,
			items INTEGER, paid BOOLEAN, city TEXT, created DATETIME);
		WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 50)
		INSERT INTO orders SELECT i, i * 7919, 'shipped', 'user' || i || '@example.com', iif(i % 2, 'Leave it at the door', NULL), i * 1.25,
			i % 5, i % 2, 'Köln', datetime(1700000000 + i * 4000, 'unixepoch') FROM n`
	const quoted = `SELECT "id", "customer", "status", "email", "note", "total", "items", "paid", "city", "created" FROM "orders" WHERE "id" <= ?`
	db := open(b, "sqlite+json", ":memory:", setup)
	for _, rows := range []int{1, 50} {
		for _, c := range [][2]string{{"bare", strings.ReplaceAll(quoted, `"`, "")}, {"quoted", quoted}} {
			b.Run(fmt.Sprintf("rows=%d/names=%s", rows, c[0]), func(b *testing.B) {
				for b.Loop() {
					must(b, rowjson.Query(b.Context(), io.Discard, db, c[1], rows))
				}
			})
		}
	}
}
