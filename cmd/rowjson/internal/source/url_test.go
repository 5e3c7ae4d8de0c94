package source

import (
	"testing"

	_ "github.com/rowjson/rowjson/drivers/mysql"
	_ "github.com/rowjson/rowjson/drivers/postgres"
	_ "github.com/rowjson/rowjson/drivers/sqlite"
)

func TestSpecGivesNameAndDSNOrAnErrorWithoutTheURL(t *testing.T) {
	const (
		unknown  = "the URL must begin with one of mysql: postgres: sqlite:"
		defaults = "?_pragma=busy_timeout%285000%29&mode=rw"
	)
	encoding := errEncoding.Error()
	for text, want := range map[string]string{
		"postgres://u@db/shop?sslmode=disable":   "postgres postgres://u@db/shop?sslmode=disable&client_encoding=UTF8&default_query_exec_mode=cache_describe",
		"a=PostgreSQL://u:x=y@db/shop":           "a postgres://u:x=y@db/shop?client_encoding=UTF8&default_query_exec_mode=cache_describe",
		"pg:u@db/shop":                           "postgres postgres://u@db/shop?client_encoding=UTF8&default_query_exec_mode=cache_describe",
		"postgres://u@one:1,two:2/shop":          "postgres postgres://u@one:1,two:2/shop?client_encoding=UTF8&default_query_exec_mode=cache_describe",
		"mariadb://u:p%40%2F@db/shop":            "mysql u:p@/@tcp(db:3306)/shop",
		"mysql://u:p@ss@db/shop":                 "mysql u:p@ss@tcp(db:3306)/shop",
		"お茶=sqlite3:a=b.db":                      "お茶 file:a=b.db" + defaults,
		"sqlite:/a@b/%2520.db":                   "sqlite file:%2Fa@b%2F%2520.db" + defaults,
		`sqlite:C:\My Data\a.db`:                 "sqlite file:C:%5CMy%20Data%5Ca.db" + defaults,
		"":                                       unknown,
		"shop.db":                                unknown,
		"sqlite":                                 unknown,
		"oracle://u:secret@db/shop":              unknown,
		"u:secret@tcp(db)/shop?tls=true":         unknown,
		"host=db password=secret":                unknown,
		"a b=sqlite:a.db":                        "a source's name is made of letters, digits and _ . -",
		"sqlite:":                                "the URL is not valid: missing path",
		"postgresql+psycopg2://u:secret@db/shop": "the URL is not valid: invalid transport protocol",
		"postgres://u:secret@db:port/shop":       encoding,
		"postgres://u:sec%ret@db/shop":           encoding,
		"postgres://u:12/secret@db/shop":         encoding,
		"postgres:u:sec ret@db/shop":             encoding,
		"mysql://u:12?secret@db/shop":            encoding,
		"mysql://u:12#secret@db/shop":            encoding,
		"mysql://u:p@secret/secret@db/shop":      encoding,
	} {
		var got string
		if s, err := ParseSpec(text); err != nil {
			got = err.Error()
		} else {
			got = s.Name + " " + s.dsn
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
