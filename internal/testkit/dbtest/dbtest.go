// Package dbtest gives tests empty databases on real servers.
//
// ROWJSON_TEST_SERVERS lists the servers as space-separated NAME=URL, where NAME
// is an engine with an optional version, such as postgres18, and the URL's user
// is a superuser. SQLite needs no entry. Tests of an engine with no server are
// skipped, or fail if ROWJSON_TEST_REQUIRE lists that engine.
//
// The bare pgx, mysql and sqlite drivers are linked here. A package that tests
// on Trino links its client itself.
package dbtest

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/servers"
)

const requireEnv = "ROWJSON_TEST_REQUIRE"

// A Server is somewhere to make databases.
type Server struct {
	Name   string // the subtest's name, such as postgres18
	Engine string // postgres, mariadb, mysql, sqlite or trino
	Driver string // the bare driver's name: pgx, mysql, sqlite or trino

	url     url.URL
	private *servers.Server // set only under Private
}

// Each runs fn as a subtest for each configured server of the engines. With
// none named, they are postgres, mariadb, mysql and sqlite.
func Each(t *testing.T, fn func(t *testing.T, s *Server), engines ...string) {
	t.Helper()
	if len(engines) == 0 {
		engines = []string{"postgres", "mariadb", "mysql", "sqlite"}
	}
	for _, engine := range engines {
		for _, s := range configured(t, engine) {
			t.Run(s.Name, func(t *testing.T) { fn(t, s) })
		}
	}
}

// configured returns an engine's servers. If there is none, a subtest says so.
func configured(t *testing.T, engine string) []*Server {
	t.Helper()
	if _, ok := dialects[engine]; !ok {
		t.Fatalf("dbtest: unknown engine %q", engine)
	}
	all, err := parseServers(os.Getenv(servers.Env))
	if err != nil {
		t.Fatalf("dbtest: %s: %v", servers.Env, err)
	}
	found := slices.DeleteFunc(all, func(s *Server) bool { return s.Engine != engine })
	if len(found) == 0 {
		t.Run(engine, func(t *testing.T) { missing(t, engine) })
	}
	return found
}

// parseServers quotes no entry in an error, as it may hold a password.
func parseServers(list string) ([]*Server, error) {
	all := []*Server{{Name: "sqlite", Engine: "sqlite", Driver: "sqlite"}}
	for i, entry := range strings.Fields(list) {
		name, rawURL, _ := strings.Cut(entry, "=")
		engine := strings.TrimRight(name, "0123456789")
		d, ok := dialects[engine]
		if !ok || engine == "sqlite" {
			return nil, fmt.Errorf("entry %d is not NAME=URL with a name such as postgres, mariadb, mysql or trino", i+1)
		}
		u, err := url.Parse(rawURL)
		if err != nil || u.Scheme != d.scheme || u.Host == "" {
			return nil, fmt.Errorf("entry %d (%s) needs a URL like %s://user@host:port", i+1, name, d.scheme)
		}
		all = append(all, &Server{Name: name, Engine: engine, Driver: d.driver, url: *u})
	}
	return all, nil
}

// announced holds the engines whose absence this process has printed.
var announced sync.Map

func missing(t *testing.T, engine string) {
	required := strings.Fields(strings.ReplaceAll(os.Getenv(requireEnv), ",", " "))
	if slices.Contains(required, engine) {
		t.Fatalf("%s requires %s, but %s has no such server", requireEnv, engine, servers.Env)
	}
	message := fmt.Sprintf("no %s server: run `make %s`", engine, dialects[engine].target)
	// A skip's reason shows only with -v; this also shows when one folder is tested.
	if _, seen := announced.LoadOrStore(engine, true); !seen {
		fmt.Fprintln(os.Stderr, "dbtest: skipping tests:", message)
	}
	t.Skip(message)
}
