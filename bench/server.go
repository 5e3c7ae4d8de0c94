package main

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowjson/rowjson/internal/testkit/servers"
)

// A server is where an engine's jobs find their database, which is empty at first.
type server struct {
	url   string
	pid   int // 0 for a file
	close func() error
}

// inFile is the server of an embedded engine.
func inFile(engine, dir string) (*server, error) {
	path := filepath.Join(dir, "bench."+engine)
	if engine == duckdbEngine { // which makes its own file
		return &server{url: engine + ":" + path}, nil
	}
	return &server{url: engine + ":" + path + "?_pragma=synchronous(off)&_pragma=journal_mode(memory)"}, os.WriteFile(path, nil, 0o600)
}

func startServer(ctx context.Context, kind string) (*server, error) {
	started, err := servers.Start(ctx, kind)
	if err != nil {
		return nil, err
	}
	s := &server{url: started.URL, pid: started.PID(), close: started.Close}
	if strings.HasPrefix(s.url, mysqlEngine) {
		if s.url, err = createDatabase(s.url+"?tls=false", "bench"); err != nil {
			return nil, errors.Join(err, s.close())
		}
	}
	return s, nil
}

// createDatabase makes an empty database beside the one at rawURL, and returns its URL.
func createDatabase(rawURL, name string) (string, error) {
	a, err := parseAddress(rawURL)
	if err != nil {
		return "", err
	}
	u := *a.url
	if a.engine == sqliteEngine {
		u.Path = filepath.Join(filepath.Dir(u.Path), name)
		return u.String(), os.WriteFile(u.Path, nil, 0o600)
	}
	db, err := sql.Open(a.driver, a.dsn)
	if err != nil {
		return "", err
	}
	defer db.Close()
	_, err = db.Exec("CREATE DATABASE " + name)
	u.Path = "/" + name
	return u.String(), err
}

// withHost returns the URL of a's database as another host and port would serve it.
func (a address) withHost(host string) string {
	u := *a.url
	u.Host = host
	return u.String()
}

// withParameter returns a's URL with one parameter set.
func (a address) withParameter(key, value string) string {
	u := *a.url
	var kept []string // url.Values would write a space as +, which libpq's URLs do not read so
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		if name, _, _ := strings.Cut(pair, "="); pair != "" && name != key {
			kept = append(kept, pair)
		}
	}
	u.RawQuery = strings.Join(append(kept, key+"="+url.QueryEscape(value)), "&")
	return u.String()
}
