package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	goccy "github.com/goccy/go-json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/internal/testkit/proxy"
	"github.com/rowjson/rowjson/tools"
)

var thousand = shape{"thousand", "10 columns × 1,000 rows", orders[:10], 1000}

// The contenders that call run_query.
const (
	inProcess     = "tool"
	withRole      = "role"
	lineClient    = "lines"
	withWarning   = "warning"
	releaseClient = "release"
	sdkClient     = "sdk"
)

// layers add one thing at a time to a query, up to a whole MCP call over stdio.
type layers struct {
	query      func() string
	contenders []contender
	pool       *sql.DB
	lines      *lineSession // of the current command
	closers    []func()
}

func compareMCPRows(ctx context.Context, o order, d *database) (outcome, error) {
	s := o.sized(thousand)
	l := &layers{query: s.query}
	defer l.close()
	if err := l.open(o, d, s); err != nil {
		return outcome{}, err
	}
	sdk, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: serve(o.Command, d)}, nil)
	if err != nil {
		return outcome{}, err
	}
	defer sdk.Close()
	l.add(sdkClient, "run_query over stdio, from the Go SDK's client", func(input string) (string, error) {
		result, err := sdk.CallTool(background, &mcp.CallToolParams{Name: "run_query", Arguments: goccy.RawMessage(input)})
		if err != nil {
			return "", err
		}
		return result.Content[0].(*mcp.TextContent).Text, nil
	})
	result, err := o.checkAndTime(ctx, s, race{title: "A whole MCP call, " + s.title, contenders: l.contenders, calls: 3})
	if i := slices.IndexFunc(result.Figures, func(f figures) bool { return f.Name == lineClient }); i >= 0 {
		peak, peakErr := peakRSS(l.lines.server.Process.Pid)
		result.Figures[i].PeakRSS, err = peak, errors.Join(err, peakErr)
	}
	return result, err
}

func compareMCPRow(ctx context.Context, o order, d *database) (outcome, error) {
	l := &layers{query: newLookups()}
	defer l.close()
	if err := l.open(o, d, oneRow); err != nil {
		return outcome{}, err
	}
	return o.checkAndTime(ctx, oneRow, race{title: "A whole MCP call of one row", contenders: l.contenders, calls: 10})
}

// newLookups returns queries for the one row that never repeat, since a model's
// seldom do. So no cache of statements saves a round trip.
func newLookups() func() string {
	n := 0
	return func() string {
		n++
		return fmt.Sprintf("%s WHERE id = 1 LIMIT %d", oneRow.query(), n)
	}
}

const latency = 20 * time.Millisecond

// compareWithLatency has a proxy delay and count the round trips.
func compareWithLatency(ctx context.Context, o order, direct *database) (outcome, error) {
	p, err := proxy.Listen(direct.url.Host)
	if err != nil {
		return outcome{}, err
	}
	defer p.Close()
	d, err := open(direct.withHost(p.Addr()))
	if err != nil {
		return outcome{}, err
	}
	defer d.close()
	l := &layers{query: newLookups()}
	defer l.close()
	if err := l.open(o, d, oneRow); err != nil {
		return outcome{}, err
	}
	if d.engine == postgresEngine {
		err = l.addRole(d)
	} else {
		l.addWarning()
	}
	if err != nil {
		return outcome{}, err
	}
	p.SetLatency(latency)
	return o.checkAndTime(ctx, oneRow, race{title: fmt.Sprint("One row, ", latency.Milliseconds(), " ms away"), contenders: l.contenders, calls: 1, roundTrips: p.RoundTrips})
}

func (l *layers) open(o order, d *database, s shape) (err error) {
	if err := d.load(s); err != nil {
		return err
	}
	l.contenders = []contender{
		{floor, "The bare query, with Scan", func(io.Writer) error { return scanRows(background, d.bare, l.query()) }},
		{ours, "rowjson Query", func(w io.Writer) error { return rowjson.Query(background, w, d.wrapped, l.query()) }},
	}
	if l.pool, err = d.pool(); err != nil {
		return err
	}
	l.closers = append(l.closers, func() { _ = l.pool.Close() })
	if err := l.addTool(inProcess, "run_query, called in the same process", nil); err != nil {
		return err
	}
	if l.lines, err = l.addCommand(lineClient, "run_query over stdio, from a minimal client", serve(o.Command, d)); err == nil && o.Release != "" {
		_, err = l.addCommand(releaseClient, "The same on the release, "+release, serve(o.Release, d))
	}
	return err
}

func serve(program string, d *database) *exec.Cmd {
	cmd := exec.Command(program, "serve")
	cmd.Env = append(os.Environ(), "ROWJSON_DB="+d.url.String())
	return cmd
}

func (l *layers) addCommand(name, title string, server *exec.Cmd) (*lineSession, error) {
	lines, err := dialLines(server)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", title, err)
	}
	l.closers = append(l.closers, lines.close)
	l.add(name, title, lines.runQuery)
	return lines, nil
}

func (l *layers) addTool(name, title string, caller *tools.Caller) error {
	box, err := newToolbox(l.pool, caller)
	l.add(name, title, func(input string) (string, error) { return box["run_query"].Call(background, input) })
	return err
}

func (l *layers) addRole(d *database) error {
	if _, err := d.bare.Exec("CREATE ROLE bench_reader; GRANT SELECT ON " + oneRow.name + " TO bench_reader"); err != nil {
		return err
	}
	caller := &tools.Caller{Name: "bench", Role: "bench_reader", Settings: map[string]string{"app.tenant": "eu"}}
	return l.addTool(withRole, "run_query in the same process, with a caller's role and setting", caller)
}

// addWarning adds a call that fails unless it reports MySQL's warning.
func (l *layers) addWarning() {
	l.add(withWarning, "run_query over stdio, with a warning", func(input string) (string, error) {
		text, err := l.lines.runQuery(strings.Replace(input, "id = 1", "id = 1 AND status + 0 = 0", 1))
		if err == nil && !strings.Contains(text, "Truncated incorrect") {
			err = fmt.Errorf("no warning in %.500s", text)
		}
		return text, err
	})
}

// add makes a contender that fails unless its text is a success, so that no call is quick for having failed.
func (l *layers) add(name, title string, runQuery func(input string) (string, error)) {
	l.contenders = append(l.contenders, contender{name, title, func(w io.Writer) error {
		text, err := runQuery(fmt.Sprintf(`{"sql":%q}`, l.query()))
		if err == nil && !strings.HasPrefix(text, `{"success":true`) {
			err = fmt.Errorf("run_query failed: %.500s", text)
		}
		if err == nil {
			_, err = io.WriteString(w, text)
		}
		return err
	}})
}

func (l *layers) close() {
	for _, closer := range l.closers {
		closer()
	}
}
