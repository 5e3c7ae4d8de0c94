package tools_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/tools"
)

// newRental makes a few tables that refer to each other. Their SQL suits every engine.
func newRental(t *testing.T, s *dbtest.Server) *dbtest.Database {
	d := s.NewDatabase(t)
	d.Exec(t,
		"CREATE TABLE address (address_id integer PRIMARY KEY, city text, phone text)",
		"CREATE TABLE customer (id integer PRIMARY KEY, name text, address_id integer, FOREIGN KEY (address_id) REFERENCES address (address_id))",
		"CREATE TABLE payment (id integer PRIMARY KEY, customer_id integer, amount integer, FOREIGN KEY (customer_id) REFERENCES customer (id))",
		"CREATE TABLE CustomerPhone (tel text, verified integer)",
		"CREATE VIEW directory AS SELECT city AS town FROM address",
	)
	return d
}

// search returns the name and the matched cell of each table found, in lower case.
func (a agent) search(input string) (found []string) {
	a.t.Helper()
	r := a.want("list_all_tables", input, "").Data[0]
	if last := r.Columns[len(r.Columns)-2]; last != "matched" {
		a.t.Fatalf("the last column but one is %q", last)
	}
	unquote := strings.NewReplacer(`\"`, "", `"`, "")
	for _, row := range r.Rows {
		found = append(found, strings.ToLower(unquote.Replace(string(row[1])+": "+string(row[len(row)-2]))))
	}
	return found
}

func (a agent) wantFound(words string, want ...string) {
	a.t.Helper()
	if got := a.search(object("search", words)); !slices.Equal(got, want) {
		a.t.Errorf("search %q:\n got %q\nwant %q", words, got, want)
	}
}

func TestSearchFindsNamesAndComments(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := newRental(t, s)
		d.Exec(t, "CREATE TABLE größen (ÜBERGRÖSSE text)")
		a := newAgent(t, tools.Options{}, reader(d.Open(t, s.Driver)))
		a.wantFound("CITIES", "address: city text")
		a.wantFound("the towns", "directory: town text")
		a.wantFound("Größen", "größen: (table name)")
		if found := a.search(object("search", "übergrösse")); len(found) != 1 {
			t.Errorf("a column in another alphabet: %q", found)
		}
		found := a.search(object("search", "customer phone numbers"))
		if found[0] != "customerphone: (table name)" || !slices.Contains(found, "address: phone text") {
			t.Errorf("customer phone numbers: %q", found)
		}
		if found := a.search(object("search", "phone", "pattern", "addr")); len(found) != 1 {
			t.Errorf("search within a pattern: %q", found)
		}
		for _, words := range []string{"%", `zzz'); DROP TABLE zzz; --`, `\ ( [ | .* ?`, "zzz\x00"} {
			a.want("list_all_tables", object("search", words), "", "0 tables", "search")
		}
		a.want("list_all_tables", object("pattern", "phone_number"), "", "0 tables. Try search")

		switch s.Engine {
		case "sqlite":
			d.Exec(t, "CREATE VIEW stale AS SELECT tel FROM gone")
			a.wantFound("tel", "customerphone: tel text")
			return
		case "postgres":
			d.Exec(t, "COMMENT ON TABLE payment IS 'Revenue'", "COMMENT ON COLUMN customer.name IS 'With the surname'", "COMMENT ON SCHEMA public IS 'Lending'")
			a.want("list_all_tables", object("search", "lending"), "", "6 tables")
			if text := a.call("list_all_schemas", ""); !strings.Contains(text, `["public",false,"Lending"]`) {
				t.Errorf("no comment in %s", text)
			}
		default:
			d.Exec(t, "ALTER TABLE payment COMMENT 'Revenue'", "ALTER TABLE customer MODIFY name text COMMENT 'With the surname'")
		}
		a.wantFound("revenues", "payment: (table comment)")
		a.wantFound("surnames", "customer: name text /* with the surname */")
	})
}

func TestSearchAndHintsShowOnlyWhatTheAccountMayRead(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := newRental(t, s)
		user, account := d.NewAccount(t)
		if s.Engine == "postgres" {
			d.Exec(t, "COMMENT ON COLUMN address.phone IS 'Private'", "COMMENT ON TABLE payment IS 'Private'")
		} else {
			d.Exec(t, "ALTER TABLE payment COMMENT 'Private'")
		}
		d.Exec(t, "GRANT SELECT (city) ON address TO "+user, "GRANT SELECT ON customer TO "+user, "GRANT INSERT ON payment TO "+user)
		a := newAgent(t, tools.Options{}, reader(account.Open(t, s.Driver)))
		a.wantFound("phone amount payment private")
		a.wantFound("cities", "address: city text")
		a.wantHint("SELECT phone FROM customer", `The statement's tables have "id", "name", "address_id".`)
		if got := a.want("preview_table", `{"table":"address"}`, "").Data[0].Columns; !slices.Equal(got, []string{"city"}) {
			t.Errorf("the preview has the columns %q", got)
		}
	}, "postgres", "mariadb", "mysql")
}

func TestSearchAndPagesReachEveryTable(t *testing.T) {
	t.Parallel()
	db := memory(t)
	for i := range 100 {
		mustExec(t, db, fmt.Sprintf("CREATE TABLE n%d (price)", i))
	}
	a := newAgent(t, tools.Options{}, reader(db))
	a.want("list_all_tables", "", "", "100 of 101 tables", "Use search")
	a.want("list_all_tables", `{"search":"price"}`, "", "8 of 100 tables")
	seen := map[string]int{}
	for offset := 0; offset > 0 || len(seen) == 0; {
		page := a.want("list_all_tables", fmt.Sprintf(`{"search":"price","offset":%d}`, offset), "").Data[0]
		for _, row := range page.Rows {
			seen[string(row[1])]++
		}
		offset = page.NextOffset
	}
	for name, n := range seen {
		if n != 1 || len(seen) != 100 {
			t.Fatalf("the pages hold %d tables, and %s %d times", len(seen), name, n)
		}
	}
	var words []string
	for i := range 33 {
		words = append(words, fmt.Sprint(i))
	}
	a.want("list_all_tables", object("search", strings.Join(words, " ")), envelope.InvalidArgument, "the limit is 32")
}

func TestSearchIgnoresAccentsAndReadsAnyScript(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE a (número text)", "CREATE TABLE b (straße text)", "CREATE TABLE c (cafe text)", "CREATE TABLE d (手机号码 text)",
			"CREATE TABLE 用户信息表 (n text)", "CREATE TABLE e (счёт text)", "CREATE TABLE f (plain text)")
		a := newAgent(t, tools.Options{}, reader(d.Open(t, s.Driver)))
		a.wantFound("numero", "a: número text")
		a.wantFound("STRASSE", "b: straße text")
		a.wantFound("café", "c: cafe text")
		a.wantFound("СЧЕТ", "e: счёт text")
		a.wantFound("用户手机号", "d: 手机号码 text", "用户信息表: (table name)")
	})
}
