package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// protocols are the last version of MCP with an initialize request, and the first without.
var protocols = []string{"2025-11-25", "2026-07-28"}

const token = "sesame"

type arguments map[string]string

type client struct{ *mcp.ClientSession }

func connect(t *testing.T, transport mcp.Transport, protocol string) client {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	check(t, err)
	t.Cleanup(func() { check(t, session.Close()) })
	return client{session}
}

// try returns an error unless the result is one valid envelope, and isError agrees with it.
func (c client) try(ctx context.Context, tool string, args arguments) (envelope.Envelope, error) {
	r, err := c.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return envelope.Envelope{}, err
	}
	e, err := envelopetest.Check(r.Content[0].(*mcp.TextContent).Text)
	if err == nil && (len(r.Content) != 1 || r.IsError == e.Success) {
		err = fmt.Errorf("result %+v does not fit its envelope %+v", r, e)
	}
	return e, err
}

// want returns the rows of a call that must end with this code.
func (c client) want(t *testing.T, tool string, args arguments, code envelope.Code) string {
	t.Helper()
	e, err := c.try(t.Context(), tool, args)
	if err != nil || e.ErrorCode != code {
		t.Fatalf("%s %v: got %+v, %v; want code %q", tool, args, e, err, code)
	}
	if len(e.Data) == 0 {
		return ""
	}
	return envelopetest.Rows(e.Data[0])
}

// serveStdio also checks, at the test's end, that closing the input ends the server well.
func serveStdio(t *testing.T, protocol string, args ...string) (client, *process) {
	p := command(t, append([]string{"serve"}, args...)...)
	p.Stdout = nil
	return connect(t, &mcp.CommandTransport{Command: p.Cmd}, protocol), p
}

var listening = regexp.MustCompile(`msg=listening url=(\S+)\n`)

// serveHTTP also checks, at the test's end, that SIGTERM ends the server well.
func serveHTTP(t *testing.T, args ...string) (endpoint string, p *process) {
	needSignals(t)
	p = command(t, append([]string{"serve", "--http", "127.0.0.1:0"}, args...)...)
	p.Env = append(os.Environ(), "ROWJSON_TOKEN="+token+"\n")
	check(t, p.Start())
	t.Cleanup(func() { check(t, errors.Join(p.Process.Signal(syscall.SIGTERM), p.Wait())) })
	p.stderr.await(t, "/mcp\n")
	return listening.FindStringSubmatch(p.stderr.String())[1], p
}

type bearer struct {
	http.Transport
	token string
}

func (b *bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.token)
	return b.Transport.RoundTrip(r)
}

func dial(t *testing.T, endpoint, protocol string) client {
	return dialAs(t, endpoint, protocol, token)
}

func dialAs(t *testing.T, endpoint, protocol, token string) client {
	transport := &bearer{token: token}
	t.Cleanup(transport.CloseIdleConnections)
	return connect(t, &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: &http.Client{Transport: transport}}, protocol)
}

// eachClient runs fn with each transport and protocol.
func eachClient(t *testing.T, fn func(*testing.T, client, *process), args ...string) {
	endpoint, shared := serveHTTP(t, args...)
	for _, protocol := range protocols {
		t.Run("http "+protocol, func(t *testing.T) { fn(t, dial(t, endpoint, protocol), shared) })
		t.Run("stdio "+protocol, func(t *testing.T) {
			c, p := serveStdio(t, protocol, args...)
			fn(t, c, p)
		})
	}
}

func TestServeAnswersAndAuditsEachTool(t *testing.T) {
	t.Parallel()
	eachClient(t, func(t *testing.T, c client, p *process) {
		for tool, args := range map[string]arguments{
			"list_all_datasources": nil, "list_all_databases": nil, "list_all_schemas": nil, "list_all_tables": nil,
			"get_tables_schema": {"tables": "orders"}, "preview_table": {"table": "orders"}, "execute_sql": {"sql": "SELECT 1"},
		} {
			if c.want(t, tool, args, "") == "[]" {
				t.Errorf("%s gave no rows", tool)
			}
			p.stderr.await(t, "tool="+tool)
		}
		if got := c.want(t, "run_query", arguments{"sql": "SELECT city, email FROM customers WHERE id = 3"}, ""); got != `[["京都",null]]` {
			t.Errorf("rows %s", got)
		}
		c.want(t, "execute_sql", arguments{"sql": "DELETE FROM order_items"}, envelope.ReadOnlyViolation)
		c.want(t, "run_query", nil, envelope.InvalidArgument)
		c.want(t, "query", nil, envelope.UnknownTool)
	})
}

func TestCancelStopsTheQueryOnItsServer(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		eachClient(t, func(t *testing.T, c client, _ *process) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			done := make(chan error, 1)
			go func() {
				_, err := c.try(ctx, "run_query", arguments{"sql": endless(s)})
				done <- err
			}()
			awaitEndless(t, d)
			cancel()
			if err := <-done; !errors.Is(err, context.Canceled) {
				t.Errorf("the call ended with %v", err)
			}
			d.AwaitIdle(t)
			c.want(t, "run_query", arguments{"sql": "SELECT 1"}, "")
		}, "--db", d.URL, "--timeout", "10m")
	}, "postgres", "mariadb", "mysql")
}

func TestDroppingARequestStopsItsQuery(t *testing.T) {
	t.Parallel()
	// Only this engine would go on working for a client that is gone.
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		endpoint, _ := serveHTTP(t, "--db", d.URL, "--timeout", "10m")
		drop := post(t, endpoint, callLine("run_query", endless(s)))
		awaitEndless(t, d)
		drop()
		d.AwaitIdle(t)
	}, "mariadb", "mysql")
}

func TestCopiesShareClientsBehindBalancer(t *testing.T) {
	t.Parallel()
	var copies [2]*url.URL
	var processes [2]*process
	for i := range copies {
		var endpoint string
		endpoint, processes[i] = serveHTTP(t)
		copies[i], _ = url.Parse(endpoint)
	}
	var turn atomic.Int32
	balancer := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL = copies[turn.Add(1)%2] }})
	t.Cleanup(balancer.Close)
	for _, protocol := range protocols {
		c := dial(t, balancer.URL, protocol)
		for range 4 {
			c.want(t, "list_all_tables", nil, "")
		}
	}
	for _, p := range processes {
		p.stderr.await(t, "tool=list_all_tables")
	}
}

func TestFlagsOverrideTheConfigFile(t *testing.T) {
	path := writeConfig(t, `
sources:
  - {name: a, url: "sqlite::memory:", description: Scratch, allowWrites: true}
  - {name: b, url: "sqlite::memory:"}
maxRows: 2
tools: [list_all_datasources, run_query]
`)
	t.Setenv("ROWJSON_DB", "ignored=sqlite::memory:")
	for _, c := range []struct {
		flags     []string
		sources   string
		threeRows envelope.Code
	}{
		{nil, `[["a","sqlite",true,"Scratch"],["b","sqlite",false,null]]`, envelope.ResultTooLarge},
		{[]string{"--allow-writes=false", "--max-rows=0"}, `[["a","sqlite",false,"Scratch"],["b","sqlite",false,null]]`, ""},
		{[]string{"--db=b=sqlite::memory:?mode=rw", "--db=sqlite::memory:", "--allow-writes"}, `[["b","sqlite",true,null],["sqlite","sqlite",true,null]]`, envelope.ResultTooLarge},
	} {
		session, _ := serveStdio(t, "", append(c.flags, "--config", path)...)
		if got := session.want(t, "list_all_datasources", nil, ""); got != c.sources {
			t.Errorf("%q: sources %s, want %s", c.flags, got, c.sources)
		}
		session.want(t, "run_query", arguments{"datasource": "b", "sql": "VALUES (1), (2), (3)"}, c.threeRows)
		session.want(t, "execute_sql", arguments{"datasource": "b", "sql": "SELECT 1"}, envelope.UnknownTool)
	}
}

func TestOnlySuperuserIsWarnedOf(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		account, _ := newAccount(t, d, "hunter2")
		c, p := serveStdio(t, "", "--db", "reader="+account.URL, "--db", "admin="+d.URL)
		c.want(t, "list_all_tables", arguments{"datasource": "reader"}, "")
		p.stderr.await(t, "superuser")
		check(t, c.Close())
		warnings := regexp.MustCompile(`level=WARN .*`).FindAllString(p.stderr.String(), -1)
		if len(warnings) != 1 || !strings.HasSuffix(warnings[0], "datasource=admin") {
			t.Errorf("warnings %q, want one of admin", warnings)
		}
	}, "postgres", "mariadb", "mysql")
}
