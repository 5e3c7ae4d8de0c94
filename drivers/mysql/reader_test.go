package mysql_test

import (
	"strings"
	"testing"

	_ "github.com/rowjson/rowjson/drivers/mysql"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// On Go 1.27 the reader changes how it scans a column as it sees values and NULLs.
func TestLaterRowsAreReadAsTheFirstIs(t *testing.T) {
	const (
		values = `(?, 300, 18446744073709551615, 0.5, 0.1, '2024-03-05', '2024-03-05 00:00:00', '2024-03-05 01:02:03.45', 'a')`
		nulls  = `(?, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`
		full   = `[300,"18446744073709551615",0.5,0.1,"2024-03-05","2024-03-05T00:00:00","2024-03-05T01:02:03.45","a"]`
		empty  = `[null,null,null,null,null,null,null,null]`
	)
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE r (id INT PRIMARY KEY, i INT, u BIGINT UNSIGNED, f FLOAT, g DOUBLE, d DATE, m DATETIME, s TIMESTAMP(3) NULL, x TEXT)")
		want := []string{empty, full, full, empty, full}
		for i, row := range want {
			tuple := map[string]string{full: values, empty: nulls}[row]
			d.Exec(t, "INSERT INTO r VALUES "+strings.Replace(tuple, "?", "01234"[i:i+1], 1))
		}
		for _, param := range []string{"parseTime=false", "parseTime=true"} {
			db := d.Open(t, "mysql+json", param)
			for _, from := range []struct {
				marker string
				args   []any
				first  int
			}{{"0", nil, 0}, {"1", nil, 1}, {"?", []any{0}, 0}, {"?", []any{1}, 1}} {
				query := "SELECT i, u, f, g, d, m, s, x FROM r WHERE id >= " + from.marker + " ORDER BY id"
				document := envelopetest.Query(t, db, query, from.args...)
				if got, want := envelopetest.Rows(envelopetest.Want(t, document, "").Data[0]), "["+strings.Join(want[from.first:], ",")+"]"; got != want {
					t.Errorf("%s, %+v:\n got %s\nwant %s", param, from, got, want)
				}
			}
		}
	}, "mariadb", "mysql")
}
