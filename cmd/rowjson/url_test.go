package main

import (
	"net/url"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/cmd/rowjson/internal/source"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// withQuery replaces the parameters of a URL.
func withQuery(address, query string) string {
	address, _, _ = strings.Cut(address, "?")
	return strings.TrimSuffix(address+"?"+query, "?")
}

// wantRows connects as the command does, but in this process, which saves starting one.
func wantRows(t *testing.T, address, sql, want string) {
	t.Helper()
	spec, err := source.ParseSpec(address)
	check(t, err)
	s, err := spec.Open("")
	check(t, err)
	defer s.Close()
	if got := envelopetest.Rows(envelopetest.Want(t, envelopetest.Query(t, s.DB, sql), "").Data[0]); got != want {
		t.Errorf("%s: %s gives %s, want %s", address, sql, got, want)
	}
}

// wantFailure also checks that the summary does not hold the password hunter2.
func wantFailure(t *testing.T, address string, code envelope.Code, reason string) {
	t.Helper()
	if got := query(t, address, "SELECT 1", code).Summary; !strings.Contains(got, reason) || strings.Contains(got, "hunter2") {
		t.Errorf("%s fails with %q, want %q in it and no password", address, got, reason)
	}
}

// asJDBC moves a URL's account into its parameters.
func asJDBC(t *testing.T, address, scheme, query string) string {
	u, err := url.Parse(address)
	check(t, err)
	password, _ := u.User.Password()
	return "jdbc:" + scheme + "://" + u.Host + u.Path + "?user=" + u.User.Username() + "&password=" + url.QueryEscape(password) + "&" + query
}

func TestPostgresURLsOfOtherClients(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, `CREATE SCHEMA "My Shop"`, "CREATE SCHEMA shop")
		const sql = "SELECT current_schema::text, current_setting('application_name')"
		for address, want := range map[string]string{
			withQuery(d.URL, "schema=My%20Shop&pgbouncer=true&connection_limit=1"):                               `[["My Shop",""]]`,
			withQuery(d.URL, "keepalives=1&keepalives_idle=30&gssencmode=disable&fallback_application_name=a+b"): `[["public","a+b"]]`,
			withQuery(d.URL, "options=-c%20search_path=shop&supa=base-pooler.x&description_cache_capacity=0"):    `[["shop",""]]`,
			asJDBC(t, d.URL, "postgresql", "currentSchema=shop,public&ApplicationName=a+b&prepareThreshold=0"):   `[["shop","a b"]]`,
		} {
			wantRows(t, address, sql, want)
		}
		account, _ := newAccount(t, d, "a^b")
		wantRows(t, strings.NewReplacer("postgres:", "postgresql+psycopg2:", "%5E", "^").Replace(account.URL), "SELECT 1", "[[1]]")
		for query, name := range map[string]string{"colour=hunter2": "colour", "work_mem=much": "work_mem", "options=-ccolour%3Dred": "options"} {
			wantFailure(t, withQuery(d.URL, query), envelope.ConnectionFailed, `the URL's parameter "`+name+`" is refused by the server`)
		}
		for _, query := range []string{"options=endpoint%3Da", "role=absent", "session_authorization=postgres"} {
			wantFailure(t, withQuery(account.URL, query), envelope.ConnectionFailed, "the server refused a parameter of the connection's URL")
		}
	}, "postgres")
}

func TestMySQLURLsOfOtherClients(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		account, user := newAccount(t, d, "a^b")
		u, err := url.Parse(d.URL)
		check(t, err)
		for _, address := range []string{
			"mysql://" + user + ":a^b@tcp(" + u.Host + ")/" + d.Database + "?wait_timeout=77",
			withQuery(strings.Replace(d.URL, "mysql:", "mysql+pymysql:", 1), "charset=utf8mb4&connect_timeout=60&wait_timeout=77"),
			asJDBC(t, account.URL, "mysql", "useSSL=false&allowPublicKeyRetrieval=true&serverTimezone=UTC&wait_timeout=77"),
		} {
			wantRows(t, address, "SELECT database(), @@wait_timeout", `[["`+d.Database+`",77]]`)
		}
		for query, name := range map[string]string{
			"wait_timeout=77&colour=red": "colour", "colour=hunter2+hunter2+!": "colour", "time_zone=%2B00:00&wait_timeout=77": "time_zone",
		} {
			wantFailure(t, withQuery(d.URL, query), envelope.ConnectionFailed, `the URL's parameter "`+name+`" is refused by the server`)
		}
		for _, query := range []string{"charset=absent&wait_timeout=77", "charset=ucs2", "collation=absent", "charset=utf8mb4&collation=latin1_bin"} {
			wantFailure(t, withQuery(d.URL, query), envelope.ConnectionFailed, `the URL's parameter "charset" or "collation" is refused`)
		}
	}, "mariadb", "mysql")
}

func TestTrinoURLTakesNamesInCapitals(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		u, err := url.Parse(s.NewDatabase(t).URL)
		check(t, err)
		u.Path = "/TPCH/TINY"
		wantRows(t, u.String(), "SELECT count(*) FROM region", "[[5]]")
		p := command(t, "call", "--timeout", "100s", "--db", "jdbc:"+u.String(), "get_tables_schema", `{"tables":["region"]}`)
		check(t, p.Run())
		envelopetest.Want(t, p.stdout.String(), "")
	}, "trino")
}

// MariaDB keeps the name only if its performance schema is on.
func TestConnectionsNameThemselvesUnlessTheURLDoes(t *testing.T) {
	t.Setenv("PGAPPNAME", "")
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		c := map[string]struct{ param, sql string }{
			"postgres": {"application_name=own", "SHOW application_name"},
			"mysql": {"connectionAttributes=program_name:own",
				"SELECT attr_value FROM performance_schema.session_connect_attrs WHERE processlist_id = connection_id() AND attr_name = 'program_name'"},
			"trino": {"source=own", "SELECT source FROM system.runtime.queries WHERE state <> 'FINISHED' AND query LIKE '%$MARK%'"},
		}[s.Engine]
		d := s.NewDatabase(t)
		for address, want := range map[string]string{d.URL: "rowjson", withQuery(d.URL, c.param): "own"} {
			spec, err := source.ParseSpec(address)
			check(t, err)
			opened, err := spec.Open("rowjson")
			check(t, err)
			var got string
			if err := opened.DB.QueryRow(strings.ReplaceAll(c.sql, "$MARK", d.Database+want)).Scan(&got); err != nil || got != want {
				t.Errorf("the connection is named %q (%v), want %q", got, err, want)
			}
			check(t, opened.Close())
		}
	}, "postgres", "mysql", "trino")
}
