package dbtest

import (
	"cmp"
	"net/url"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/proxy"
)

// ThroughProxy returns the same database and account, behind a proxy of the test's own.
func (d *Database) ThroughProxy(t testing.TB) (*Database, *proxy.Proxy) {
	t.Helper()
	p, err := proxy.Listen(d.url.Host)
	check(t, err)
	t.Cleanup(p.Close)
	account, err := url.Parse(d.URL)
	check(t, err)
	front := &Server{Name: d.Name, Engine: d.Engine, Driver: d.Driver, url: d.url}
	front.url.Host = p.Addr()
	proxied := front.database(d.Database, account.User)
	proxied.direct = cmp.Or(d.direct, d)
	return proxied, p
}

// InProcess reports whether the database runs within the test, with no server.
func (s *Server) InProcess() bool { return s.url.Host == "" }
