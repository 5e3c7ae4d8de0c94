package tools_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/ngrok/sqlmw"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := "testdata/" + name + ".golden"
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

// script returns the statements of a file in testdata, which has one on each line.
func script(t *testing.T, name string) []string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".sql")
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return line == "" || strings.HasPrefix(line, "-- ") })
}

// newShop makes a database with one of everything that its engine has.
func newShop(t *testing.T, s *dbtest.Server) *dbtest.Database {
	d := s.NewDatabase(t)
	d.Exec(t, script(t, strings.Replace(s.Engine, "mariadb", "mysql", 1))...)
	return d
}

func TestTranscriptOfAnAgentExploring(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := newShop(t, s)
		calls := [][2]string{
			{"list_all_datasources", ""},
			{"list_all_schemas", object("database", d.Database)},
			{"list_all_tables", "{}"},
			{"list_all_tables", `{"pattern":"ITEM"}`},
			{"list_all_tables", `{"pattern":"_e%n"}`},
			{"get_tables_schema", `{"tables":["order items","region","a.b","cheap","event"]}`},
			{"preview_table", `{"table":"REGION","limit":"1"}`},
			{"preview_table", `{"table":"\"a.b\""}`},
			{"preview_table", `{"table":"regoin"}`},
			{"preview_table", `{"table":"region; DROP TABLE region"}`},
			{"list_all_tables", `{"schema":"information_shcema"}`},
			{"run_query", "SELECT nme FROM region"},
			{"run_query", "SELECT r.population FROM region r"},
			{"run_query", "SELECT * FROM regions"},
			{"run_query", "SELECT * FROM order_items"},
			{"run_query", "SELECT * FROM region WHERE = 1"},
			{"run_query", "SELEC 1"},
			{"run_query", "DELETE FROM region"},
			{"execute_sql", "INSERT INTO region (country, code, nam) VALUES ('de', 1, 'x')"},
			{"execute_sql", "UPDATE region SET name = name || '' WHERE code = 0"},
		}
		if s.Engine == "postgres" {
			calls = append(calls, [2]string{"get_tables_schema", `{"tables":["archive.note","totals","remote"]}`},
				[2]string{"preview_table", `{"table":"event_1"}`}, [2]string{"run_query", "SELECT * FROM note"}, [2]string{"list_all_tables", `{"database":"postgres"}`})
		}
		for _, suffix := range []string{"", "+json", "+envelope"} {
			source := writer(d.Open(t, s.Driver+suffix))
			source.Description = "Orders"
			a := newAgent(t, tools.Options{}, source)
			var transcript strings.Builder
			for _, c := range calls {
				fmt.Fprintf(&transcript, "> %s %s\n%s\n", c[0], c[1], a.call(c[0], c[1]))
			}
			golden(t, s.Engine, strings.ReplaceAll(transcript.String(), d.Database, "main"))

			current := `["` + d.Database + `",true,false]`
			if rows := envelopetest.Rows(a.want("list_all_databases", "", "").Data[0]); !strings.Contains(rows, current) {
				t.Errorf("list_all_databases = %s, which lacks %s", rows, current)
			}
			a.want("list_all_tables", `{"database":"absent"}`, envelope.DatabaseNotFound, `"absent"`)
		}
	})
}

func TestAccountWithOnlySelectSeesKeysAndNothingItCannotRead(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := newShop(t, s)
		user, account := d.NewAccount(t)
		orderItems := "`Order Items`"
		if s.Engine == "postgres" {
			orderItems = `"Order Items"`
		}
		d.Exec(t, "GRANT SELECT ON region TO "+user, "GRANT SELECT ON "+orderItems+" TO "+user, "GRANT INSERT ON event TO "+user)
		limited := newAgent(t, tools.Options{}, writer(account.Open(t, s.Driver)))
		limited.want("list_all_tables", "", "", "2 tables")
		limited.want("get_tables_schema", `{"tables":"event"}`, envelope.TableNotFound)
		limited.want("run_query", "SELECT * FROM event", envelope.PermissionDenied)
		limited.want("execute_sql", "DELETE FROM region", envelope.PermissionDenied)

		d.Exec(t, "CREATE TABLE staff AS SELECT 1 AS id, 2 AS pay", "GRANT SELECT (id) ON staff TO "+user)
		limited.wantRows("preview_table", `{"table":"staff"}`, "[[1]]")

		const input = `{"tables":["Order Items","region"]}`
		all := newAgent(t, tools.Options{}, reader(d.Open(t, s.Driver)))
		if diff := cmp.Diff(all.call("get_tables_schema", input), limited.call("get_tables_schema", input)); diff != "" {
			t.Errorf("-superuser +limited:\n%s", diff)
		}
		newAgent(t, tools.Options{}, reader(d.As(user, "wrong").Open(t, s.Driver))).want("list_all_tables", "", envelope.AuthenticationFailed)
	}, "postgres", "mariadb", "mysql")
}

func TestNamesResolveOnlyWhenOneTableFits(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE SCHEMA a", `CREATE SCHEMA "Odd ""S"""`)
		for i, name := range []string{`b`, `a.b`, `"a.b"`, `"Twin"`, `"TWIN"`, `"Odd ""S"""."it's \ ?"`} {
			d.Exec(t, fmt.Sprintf("CREATE TABLE %s AS SELECT %d AS n", name, i))
		}
		a := newAgent(t, tools.Options{}, reader(d.Open(t, s.Driver)))
		for name, n := range map[string]int{
			`public.b`: 0, `PUBLIC.B`: 0, `"a"."b"`: 1, d.Database + ".a.b": 1, `"a.b"`: 2, `public."a.b"`: 2, `public.a.b`: 2,
			`Twin`: 3, `public."TWIN"`: 4, `it's \ ?`: 5, `Odd "S".it's \ ?`: 5, `"Odd ""S"""."it's \ ?"`: 5,
		} {
			a.wantRows("preview_table", object("table", name), fmt.Sprintf("[[%d]]", n))
		}
		a.wantRows("preview_table", object("table", "b", "schema", "A"), "[[1]]")
		a.want("preview_table", object("table", "b"), envelope.InvalidArgument, "a.b, public.b")
		a.want("preview_table", object("table", "a.b"), envelope.InvalidArgument, `a.b, public."a.b"`)
		a.want("preview_table", object("table", "twin"), envelope.InvalidArgument, `public."TWIN", public."Twin"`)
		a.want("preview_table", object("table", "pg_catalog.pg_am"), "")
		a.want("preview_table", object("table", "pg_am"), envelope.TableNotFound)
	}, "postgres")
}

func TestOtherDatabasesOfTheServerAreReached(t *testing.T) {
	t.Parallel()
	eachDB(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		other, create := "other", "CREATE TABLE `o``k` AS SELECT 7 AS n"
		if d.Engine == "sqlite" {
			mustExec(t, db, "ATTACH ':memory:' AS other", strings.Replace(create, "`", "other.`", 1))
		} else {
			o := d.NewDatabase(t)
			o.Exec(t, create)
			other = o.Database
		}
		a := newAgent(t, tools.Options{}, reader(db))
		a.want("list_all_tables", "", "", "1 table")
		a.want("list_all_tables", object("database", other, "pattern", "`"), "", "1 table")
		a.wantRows("preview_table", object("table", other+".o`k"), "[[7]]")
		a.wantRows("preview_table", object("table", "o`k", "schema", other), "[[7]]")
		a.want("get_tables_schema", object("tables", "o`k", "database", other), "", "1 table")
	}, "mariadb", "mysql", "sqlite")
}

func TestDatabaseInAnotherEncodingKeepsItsText(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		latin := *d
		latin.DSN = strings.Replace(d.DSN, d.Database, d.Database+"_latin", 1)
		d.Exec(t, "CREATE DATABASE "+d.Database+"_latin ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
		defer d.Exec(t, "DROP DATABASE "+d.Database+"_latin WITH (FORCE)")
		a := newAgent(t, tools.Options{}, writer(latin.Open(t, s.Driver)))
		a.want("execute_sql", "CREATE TABLE café AS SELECT 'é' AS s, length('é')", "")
		a.wantRows("preview_table", `{"table":"café"}`, `[["é",1]]`)
		a.want("execute_sql", `CREATE TABLE menu ("CRÈME" text)`, "")
		a.wantFound("crème 雪", "menu: crème text") // LATIN1 has no 雪, and the C locale does not fold È
	}, "postgres")
}

// counter counts the statements that reach a driver.
type counter struct {
	sqlmw.NullInterceptor
	n *atomic.Int32
}

func (c counter) ConnQueryContext(ctx context.Context, conn driver.QueryerContext, query string, args []driver.NamedValue) (context.Context, driver.Rows, error) {
	c.n.Add(1)
	return c.NullInterceptor.ConnQueryContext(ctx, conn, query, args)
}

func (c counter) StmtQueryContext(ctx context.Context, s driver.StmtQueryContext, query string, args []driver.NamedValue) (context.Context, driver.Rows, error) {
	c.n.Add(1)
	return c.NullInterceptor.StmtQueryContext(ctx, s, query, args)
}

func TestManyTablesComeInPagesAndTakeNoMoreQueries(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		var statements, names []string
		for i := range 520 {
			names = append(names, fmt.Sprintf("n%03d", i))
			statements = append(statements, "CREATE VIEW "+names[i]+" AS SELECT 1 AS n")
		}
		d.Exec(t, statements...)
		var queries atomic.Int32
		connector, err := sqlmw.Driver(d.Open(t, s.Driver).Driver(), counter{n: &queries}).(driver.DriverContext).OpenConnector(d.DSN)
		if err != nil {
			t.Fatal(err)
		}
		db := sql.OpenDB(connector)
		defer db.Close()

		a := newAgent(t, tools.Options{MaxRows: 1}, reader(db))
		if e := a.want("list_all_tables", "", "", "100 of 520 tables"); e.Data[0].NextOffset != 100 {
			t.Errorf("nextOffset = %d, want 100", e.Data[0].NextOffset)
		}
		a.want("list_all_tables", `{"offset":999}`, "", "0 of 520 tables")
		a.want("list_all_tables", `{"pattern":"n51*"}`, "", "10 tables")

		small := newAgent(t, tools.Options{MaxBytes: 3000}, reader(db))
		var listed []string
		for offset := 0; offset > 0 || listed == nil; {
			page := small.want("list_all_tables", fmt.Sprintf(`{"offset":%d}`, offset), "").Data[0]
			for _, row := range page.Rows {
				listed = append(listed, strings.Trim(string(row[1]), `"`))
			}
			offset = page.NextOffset
		}
		if !slices.Equal(listed, names) {
			t.Errorf("the pages hold %v", listed)
		}

		// Of six pages, only the first two ask about their tables.
		var counts []int32
		for offset := 0; offset < len(names); offset += 100 {
			queries.Store(0)
			a.wantPage(offset, len(names), names[offset])
			counts = append(counts, queries.Load())
		}
		// MySQL counts changes for the whole server, so other tests make it read again.
		if s.Driver != "mysql" && (counts[1] <= counts[2] || slices.Max(counts[2:]) != slices.Min(counts)) {
			t.Errorf("the pages took %v queries", counts)
		}

		describe := func(n int) int32 {
			queries.Store(0)
			a.want("get_tables_schema", `{"tables":["`+strings.Join(names[:n], `","`)+`"]}`, "", fmt.Sprint(n, " table"))
			return queries.Load()
		}
		if one, fifty := describe(1), describe(50); one == 0 || one != fifty {
			t.Errorf("1 table took %d queries, and 50 took %d", one, fifty)
		}
	})
}
