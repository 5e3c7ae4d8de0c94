package main

import (
	"bufio"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/internal/testkit/servers"
)

// certificates fills in the paths of a server's files, for a URL's query.
func certificates(dir string) *strings.Replacer {
	path := func(name string) string { return url.PathEscape(filepath.Join(dir, name)) }
	return strings.NewReplacer("$CA", path(servers.CAFile), "$OTHER", path(servers.OtherCAFile),
		"$CERT", path(servers.ClientCertFile), "$KEY", path(servers.ClientKeyFile))
}

// misnamed reaches the same server by a name that its certificate lacks.
func misnamed(address string) string { return strings.Replace(address, "127.0.0.1", "localhost", 1) }

const (
	unknownCA = "signed by unknown authority"
	wrongName = "wanted to match localhost"
)

func TestPostgresLogsInOverTLS(t *testing.T) {
	t.Parallel()
	dbtest.EachWithTLS(t, func(t *testing.T, s *dbtest.Server, dir string) {
		d := s.NewDatabase(t)
		d.Exec(t, "DO $$ BEGIN CREATE USER "+servers.CertUser+"; EXCEPTION WHEN duplicate_object THEN END $$")
		files := certificates(dir)
		with := func(address, query string) string { return withQuery(address, files.Replace(query)) }
		certified := d.As(servers.CertUser, "").URL
		const sql = "SELECT version, client_dn FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
		const encrypted = `[["TLSv1.3",null]]`
		for address, want := range map[string]string{
			with(d.URL, ""):                encrypted,
			with(d.URL, "sslmode=disable"): `[[null,null]]`,
			with(d.URL, "sslmode=require&channel_binding=require"):       encrypted,
			with(d.URL, "ssl=true&ssl_max_protocol_version=TLSv1.2"):     `[["TLSv1.2",null]]`,
			with(d.URL, "sslmode=verify-full&sslrootcert=$CA"):           encrypted,
			with(misnamed(d.URL), "sslmode=verify-ca&sslrootcert=$CA"):   encrypted,
			with(certified, "sslcert=$CERT&sslkey=$KEY&sslrootcert=$CA"): `[["TLSv1.3","/CN=certified"]]`,
		} {
			wantRows(t, address, sql, want)
		}
		for address, reason := range map[string]string{
			with(d.URL, "sslmode=verify-full"):                                                   unknownCA,
			with(d.URL, "sslrootcert=$OTHER"):                                                    unknownCA,
			with(d.URL, "sslmode=require&sslaccept=strict"):                                      unknownCA,
			with(misnamed(d.URL), "sslmode=verify-full&sslrootcert=$CA"):                         wrongName,
			with(misnamed(d.URL), "ssl-mode=VERIFY_IDENTITY&sslrootcert=$CA&hostaddr=127.0.0.1"): wrongName,
			with(d.ThroughPgBouncer(t, 1).URL, "sslmode=require"):                                "server refused TLS",
		} {
			wantFailure(t, address, envelope.ConnectionFailed, reason)
		}
		wantFailure(t, with(certified, "sslmode=require"), envelope.AuthenticationFailed, "requires a valid client certificate")
	}, "postgres")
}

func TestMySQLLogsInOverTLS(t *testing.T) {
	t.Parallel()
	dbtest.EachWithTLS(t, func(t *testing.T, s *dbtest.Server, dir string) {
		d := s.NewDatabase(t)
		files := certificates(dir)
		with := func(address, query string) string { return withQuery(address, files.Replace(query)) }
		requiring := func(what string) string {
			account, user := newAccount(t, d, "hunter2")
			d.Exec(t, "ALTER USER "+user+" REQUIRE "+what)
			return account.URL
		}
		encrypted, certified := requiring("SSL"), requiring("SUBJECT '/CN="+servers.CertUser+"'")
		for address, version := range map[string]string{
			encrypted:                        "TLSv1.3",
			with(d.URL, "ssl-mode=DISABLED"): "",
			with(encrypted, "ssl-mode=REQUIRED&tls-version=TLSv1.2"):  "TLSv1.2",
			with(encrypted, "ssl-mode=VERIFY_IDENTITY&ssl-ca=$CA"):    "TLSv1.3",
			with(misnamed(encrypted), "ssl-ca=$CA"):                   "TLSv1.3",
			with(certified, "ssl-ca=$CA&ssl-cert=$CERT&ssl-key=$KEY"): "TLSv1.3",
		} {
			wantRows(t, address, "SHOW STATUS LIKE 'Ssl_version'", `[["Ssl_version","`+version+`"]]`)
		}
		for address, reason := range map[string]string{
			with(d.URL, "tls=true"):                                      unknownCA,
			with(d.URL, "ssl-ca=$OTHER"):                                 unknownCA,
			with(misnamed(d.URL), "ssl-mode=VERIFY_IDENTITY&ssl-ca=$CA"): wrongName,
		} {
			wantFailure(t, address, envelope.ConnectionFailed, reason)
		}
		wantFailure(t, with(encrypted, "ssl-mode=DISABLED"), envelope.AuthenticationFailed, "Access denied")
		wantFailure(t, certified, envelope.AuthenticationFailed, "Access denied")

		old := withoutHandshake(t, d.URL)
		// This one needs a process, as the driver might report the failed handshake on standard error.
		if got := envelopetest.Rows(query(t, old, "SHOW STATUS LIKE 'Ssl_version'", "").Data[0]); got != `[["Ssl_version",""]]` {
			t.Errorf("after a failed handshake: %s", got)
		}
		wantFailure(t, with(old, "ssl-mode=REQUIRED"), envelope.ConnectionFailed, "protocol version not supported")
		wantFailure(t, withoutHandshake(t, encrypted), envelope.AuthenticationFailed, "TLS was tried first")
	}, "mariadb", "mysql")
}

// withoutHandshake puts a proxy before a MySQL server, which answers a request
// for TLS as a server with only old versions of it does.
func withoutHandshake(t *testing.T, address string) string {
	u, err := url.Parse(address)
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { check(t, listener.Close()) })
	relay := func(client net.Conn, upstream string) {
		defer client.Close()
		server, err := net.Dial("tcp", upstream)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		const tlsRequestSize, versionAlert = 32, "\x15\x03\x01\x00\x02\x02\x46"
		in := bufio.NewReader(client)
		if header, err := in.Peek(2); err != nil || header[0] != tlsRequestSize || header[1] != 0 {
			_, _ = io.Copy(server, in)
			return
		}
		_, _ = io.WriteString(client, versionAlert)
		_, _ = io.Copy(io.Discard, in)
	}
	go func(upstream string) {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, upstream)
		}
	}(u.Host)
	u.Host = listener.Addr().String()
	return u.String()
}

func TestTrinoTakesAPasswordOverTLS(t *testing.T) {
	t.Parallel()
	dbtest.EachWithTLS(t, func(t *testing.T, _ *dbtest.Server, dir string) {
		text, err := os.ReadFile(filepath.Join(dir, servers.HTTPSFile))
		check(t, err)
		with := func(address, query string) string {
			return withQuery(address, certificates(dir).Replace(query+"&request_retry_max_attempts=1"))
		}
		login, err := url.Parse(string(text))
		check(t, err)
		wantRows(t, with(login.String(), "SSL=true&SSLCertPath=$CA"), "SELECT current_user", `[["rowjson"]]`)
		wantFailure(t, with(login.String(), "SSL=true"), envelope.ConnectionFailed, unknownCA)
		wantFailure(t, with(misnamed(login.String()), "SSL=true&SSLCertPath=$CA"), envelope.ConnectionFailed, wrongName)
		login.User = url.UserPassword(login.User.Username(), "hunter2")
		wantFailure(t, with(login.String(), "SSL=true&SSLCertPath=$CA"), envelope.AuthenticationFailed, "Invalid credentials")
	}, "trino")
}
