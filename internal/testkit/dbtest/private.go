package dbtest

import (
	"context"
	"net/url"
	"slices"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/servers"
)

// Private is like Each, but runs fn once for each engine, on a new server that
// the test may stop and start. With no engine named, they are postgres, mariadb
// and mysql. An engine with no configured server is skipped as in Each.
func Private(t *testing.T, fn func(t *testing.T, s *Server), engines ...string) {
	t.Helper()
	if len(engines) == 0 {
		engines = []string{"postgres", "mariadb", "mysql"}
	}
	for _, engine := range engines {
		if shared := configured(t, engine); len(shared) > 0 {
			t.Run(engine, func(t *testing.T) { fn(t, startLike(t, shared[0])) })
		}
	}
}

func startLike(t *testing.T, shared *Server) *Server {
	t.Helper()
	kind := shared.Name
	if !slices.Contains(servers.Kinds(), kind) {
		kind = shared.Engine
	}
	private, err := servers.Start(t.Context(), kind)
	check(t, err)
	t.Cleanup(func() { check(t, private.Close()) })
	u, err := url.Parse(private.URL)
	check(t, err)
	return &Server{Name: kind, Engine: shared.Engine, Driver: shared.Driver, url: *u, private: private}
}

// Stop ends a private server and its connections, and keeps its data.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	check(t, s.own(t).Stop())
}

// Start runs a stopped private server again, and waits until it answers.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	check(t, s.own(t).Start(context.Background()))
}

// Restart stops and starts a private server.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop(t)
	s.Start(t)
}

func (s *Server) own(t testing.TB) *servers.Server {
	t.Helper()
	if s.private == nil {
		t.Fatalf("dbtest: %s is shared: use Private to stop and start a server", s.Name)
	}
	return s.private
}
