package tools_test

import (
	"database/sql"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowjson/rowjson/envelope"
	seam "github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/tools"
)

// catalogText returns all that the catalog says of the schemas that a call searches.
func catalogText(t *testing.T, d *dbtest.Database, db *sql.DB) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	reader := seam.For(engine.Of(db.Driver())).Catalog()
	_, err := reader.Databases(t.Context(), db)
	check(err)
	schemas, err := reader.Schemas(t.Context(), db, "")
	check(err)
	var text strings.Builder
	var names []string
	for _, s := range schemas {
		if s.Default {
			names = append(names, s.Name)
			fmt.Fprintf(&text, "schema %s %q\n", s.Name, s.Comment)
		}
	}
	tables, err := reader.Tables(t.Context(), db, "", names)
	check(err)
	slices.SortFunc(tables, func(a, b *catalog.Table) int { return strings.Compare(a.Name, b.Name) })
	check(reader.Summarize(t.Context(), db, "", tables))
	check(reader.Describe(t.Context(), db, "", tables))
	for _, table := range tables {
		writeTable(&text, table)
	}
	return strings.ReplaceAll(text.String(), d.Database, "main")
}

func writeTable(text *strings.Builder, t *catalog.Table) {
	part := func(label, value string) string {
		if value == "" {
			return ""
		}
		return " " + label + value
	}
	line := func(label, value string) {
		if value != "" {
			fmt.Fprintf(text, " %s\n", part(label, value))
		}
	}
	fmt.Fprintf(text, "%s %s%s\n", t.Type, t.Name, part("-- ", t.Comment))
	for _, c := range t.Columns {
		c.Type += part("", c.Detail)
		if !c.Nullable {
			c.Type += " NOT NULL"
		}
		line("", c.Name+" "+c.Type+part("DEFAULT ", c.Default)+part("-- ", c.Comment))
	}
	line("PRIMARY KEY ", strings.Join(t.PrimaryKey, ", "))
	for _, k := range t.ForeignKeys {
		line("FOREIGN KEY ", fmt.Sprint(k.Columns, " ", k.Table, " ", k.References))
	}
	for _, x := range t.Indexes {
		line(map[bool]string{false: "INDEX ", true: "UNIQUE "}[x.Unique], fmt.Sprint(x.Name, " ", x.Columns, part("WHERE ", x.Where)))
	}
	for _, condition := range t.Checks {
		line("CHECK ", condition)
	}
	line("PARTITION BY ", t.PartitionKey)
	line("AS ", t.Definition)
	if t.RowSecurity {
		line("", "ROW SECURITY")
	}
}

// Each script says, beside each table, what would be false to claim of it.
func TestDescriptionsAreTrueWhateverTheSession(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, script(t, "traps-"+strings.Replace(s.Engine, "mariadb", "mysql", 1))...)
		if s.Engine == "postgres" {
			if _, err := d.Open(t, s.Driver).Exec("CREATE UNIQUE INDEX CONCURRENTLY failed ON person (mail)"); err == nil {
				t.Fatal("the duplicates did not fail the index")
			}
		}
		want := catalogText(t, d, d.Open(t, s.Driver))
		golden(t, "traps-"+s.Engine, want)

		mode := func(modes string) string { return "sql_mode=" + url.QueryEscape("'"+modes+"'") }
		sessions := map[string][]string{
			"postgres": {"search_path=public,shadow,pg_catalog", "bytea_output=escape", "default_query_exec_mode=simple_protocol"},
			"mariadb":  {"sql_select_limit=0", mode("EMPTY_STRING_IS_NULL"), mode("PIPES_AS_CONCAT,HIGH_NOT_PRECEDENCE,ONLY_FULL_GROUP_BY"), mode("ANSI_QUOTES")},
			"mysql":    {"sql_select_limit=0", mode("PIPES_AS_CONCAT,HIGH_NOT_PRECEDENCE,PAD_CHAR_TO_FULL_LENGTH"), mode("ANSI_QUOTES"), "sql_quote_show_create=0"},
			"sqlite":   {"_pragma=case_sensitive_like(1)", "_pragma=reverse_unordered_selects(1)", "_pragma=trusted_schema(0)"},
		}
		if s.Engine == "postgres" {
			d.Exec(t, script(t, "shadows-postgres")...)
			want = catalogText(t, d, d.Open(t, s.Driver))
		}
		sameQuotes := strings.NewReplacer("`", `"`).Replace // MariaDB prints names as the session quotes them
		for _, setting := range sessions[s.Engine] {
			if diff := cmp.Diff(sameQuotes(want), sameQuotes(catalogText(t, d, d.Open(t, s.Driver, setting)))); diff != "" {
				t.Errorf("with %s (-want +got):\n%s", setting, diff)
			}
		}
		if s.Driver == "mysql" {
			const literal = `'it''s \'`
			if got := catalogText(t, d, d.Open(t, s.Driver, mode("NO_BACKSLASH_ESCAPES"))); strings.Count(got, literal) != 3 {
				t.Errorf("without backslash escapes, want %s in a default, a check and a view:\n%s", literal, got)
			}
			usual := newAgent(t, tools.Options{}, reader(d.Open(t, s.Driver)))
			limited := newAgent(t, tools.Options{}, reader(d.Open(t, s.Driver, "max_join_size=1")))
			var names []string
			for _, row := range limited.want("list_all_tables", "{}", "").Data[0].Rows {
				names = append(names, string(row[1]))
			}
			for tool, input := range map[string]string{"get_tables_schema": `{"tables":[` + strings.Join(names, ",") + `]}`, "list_all_tables": `{"search":"id"}`} {
				if diff := cmp.Diff(usual.want(tool, input, ""), limited.want(tool, input, "")); diff != "" {
					t.Errorf("%s with max_join_size (-want +got):\n%s", tool, diff)
				}
			}
		}
	})
}

// Before version 18 the same table is made without the constraints, and reads the same.
func TestConstraintsThatAreNotEnforcedAreNotClaimed(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE t (id int PRIMARY KEY, a int, b int NOT NULL)", "INSERT INTO t VALUES (1, NULL, -1)",
			`DO $$ BEGIN IF current_setting('server_version_num')::int >= 180000 THEN
				EXECUTE 'ALTER TABLE t ADD NOT NULL a NOT VALID, ADD CHECK (b > 0) NOT ENFORCED, ADD FOREIGN KEY (b) REFERENCES t NOT ENFORCED';
			END IF; END $$`,
			"ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES t",
			`DO $$ DECLARE g name; BEGIN FOR g IN SELECT tgname FROM pg_trigger WHERE tgrelid = 't'::regclass LOOP
				EXECUTE format('ALTER TABLE t ENABLE REPLICA TRIGGER %I', g);
			END LOOP; END $$`)
		const want = "schema public \"\"\ntable t\n  id integer NOT NULL\n  a integer\n  b integer NOT NULL\n  PRIMARY KEY id\n"
		if got := catalogText(t, d, d.Open(t, s.Driver)); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}, "postgres")
}

func TestDescriptionNamesOnlyWhatTheRoleMayRead(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		role := d.NewRole(t)
		statements := script(t, "grants-postgres")
		for i := range statements {
			statements[i] = strings.ReplaceAll(statements[i], "READER", role)
		}
		d.Exec(t, statements...)
		db := d.Open(t, s.Driver, "role="+role)
		got := catalogText(t, d, db)
		if strings.Contains(got, "secret") {
			t.Errorf("the role is told of what it may not read:\n%s", got)
		}
		golden(t, "grants-postgres", got)

		const guarded = `{"pattern":"guarded"}`
		newAgent(t, tools.Options{}, reader(db)).wantRows("list_all_tables", guarded, `[["public","guarded","table",null,null,"n int"]]`)
		newAgent(t, tools.Options{}, reader(d.Open(t, s.Driver))).wantRows("list_all_tables", guarded, `[["public","guarded","table",1,null,"n int"]]`)
	}, "postgres")
}

func TestNamesThatDifferOnlyInCaseOrAccentAreDescribedTogether(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		db := d.Open(t, s.Driver)
		var folds int
		if err := db.QueryRow("SELECT @@lower_case_table_names").Scan(&folds); err != nil || folds != 0 {
			t.Skip("this server cannot have both names", err)
		}
		d.Exec(t, "CREATE TABLE Up (a date)", "CREATE TABLE up (b date)", "CREATE TABLE `úp` (c date)")
		const want = "schema main \"\"\ntable Up\n  a date\ntable up\n  b date\ntable úp\n  c date\n"
		if got := catalogText(t, d, db); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}, "mariadb", "mysql")
}

func TestDefaultThatCannotBeConfirmedSaysSo(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		user, account := d.NewAccount(t)
		d.Exec(t, "CREATE TABLE t (face varchar(9) DEFAULT '😀', secret int) CHARSET utf8mb4", "GRANT SELECT (face) ON t TO "+user)
		want := "schema main \"\"\ntable t\n  face varchar(9) DEFAULT " + map[string]string{
			"mariadb": "'😀'", "mysql": "'?' /* the server may have replaced or cut characters */",
		}[s.Engine] + "\n"
		if got := catalogText(t, d, account.Open(t, s.Driver)); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}, "mariadb", "mysql")
}

func TestSchemaCommentIsRead(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE t (a int)", map[string]string{
			"postgres": "COMMENT ON SCHEMA public IS 'Sales'", "mariadb": "ALTER DATABASE " + d.Database + " COMMENT 'Sales'",
		}[s.Engine])
		if got := catalogText(t, d, d.Open(t, s.Driver)); !strings.Contains(got, ` "Sales"`+"\n") {
			t.Errorf("no comment in\n%s", got)
		}
	}, "postgres", "mariadb")
}

func TestBytesThatAreNotUTF8DoNotFailTheCatalog(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		ascii := *d
		ascii.DSN = strings.Replace(d.DSN, d.Database, d.Database+"_ascii", 1)
		d.Exec(t, "CREATE DATABASE "+d.Database+"_ascii ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")
		defer d.Exec(t, "DROP DATABASE "+d.Database+"_ascii WITH (FORCE)")
		ascii.Exec(t, "SET client_encoding = SQL_ASCII",
			"CREATE TABLE caf\xe9 (th\xe9 text DEFAULT '\xe9')", "CREATE TABLE thé ()", "COMMENT ON TABLE thé IS '\xe9'")
		db := ascii.Open(t, s.Driver, "client_encoding=UTF8")
		newAgent(t, tools.Options{}, reader(db)).wantRows("list_all_tables", "{}",
			`[["public",{"hex":"636166e9"},"table",null,null,{"hex":"227468e9222074657874"}],["public","thé","table",null,{"hex":"e9"},null]]`)
		const want = "schema public \"\"\ntable caf\xe9\n  th\xe9 text DEFAULT '\xe9'::text\ntable thé -- \xe9\n"
		if got := catalogText(t, d, db); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}, "postgres")
}

func TestTableThatCannotBeReadIsNamedAndSpoilsNoOther(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE fine (a int)", "CREATE TABLE gone (a int)", "CREATE VIEW stale AS SELECT a FROM gone", "DROP TABLE gone")
		if s.Engine == "sqlite" {
			d.Exec(t, "PRAGMA writable_schema = ON",
				"INSERT INTO sqlite_master VALUES ('table', 'vectors', 'vectors', 0, 'CREATE VIRTUAL TABLE vectors USING absent(a)')")
		}
		a := newAgent(t, tools.Options{SampleValues: true}, reader(d.Open(t, s.Driver)))
		if lines := a.outlines(""); lines["fine"] != "a int" || lines["stale"] != "" {
			t.Errorf("the map has %q", lines)
		}
		e := a.want("get_tables_schema", `{"tables":["stale","fine"]}`, "", `The view "stale" cannot be read: `)
		if len(e.Data[0].Rows) != 0 || len(e.Data[1].Rows) != 1 {
			t.Errorf("got %+v", e.Data)
		}
		if s.Engine == "sqlite" {
			if got := a.want("get_tables_schema", `{"tables":["stale"]}`, "", "no such table").Data[0].Definition; got != "SELECT a FROM gone" {
				t.Errorf("the definition is %q", got)
			}
			a.want("preview_table", `{"table":"stale"}`, envelope.TableNotFound, `the view "stale" cannot be read: no such table`)
			a.want("get_tables_schema", `{"tables":["vectors"]}`, envelope.SQLError, `the table "vectors" cannot be read`, "module absent")
		}
	}, "mariadb", "mysql", "sqlite")
}
