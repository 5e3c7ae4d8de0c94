package mcpserver

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

func TestDirectCallIsAnsweredAsTheSDKWould(t *testing.T) {
	const (
		echo         = `"name":"echo","arguments":{"text":"<\"é\\\u2028>"}`
		version      = `"io.modelcontextprotocol/protocolVersion":`
		capabilities = `"io.modelcontextprotocol/clientCapabilities":`
		client       = `"io.modelcontextprotocol/clientInfo":`
		sessionless  = echo + `,"_meta":{` + version + `"2026-07-28",` + capabilities + `{}`
	)
	var bySDK atomic.Int32
	s := echoService()
	s.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			bySDK.Add(1)
			return next(ctx, method, req)
		}
	})
	// Each has whether it is ordinary, and so never reaches the SDK.
	for params, ordinary := range map[string]bool{
		echo:                             true,
		`"name":"echo"`:                  true,
		`"name":"echo","arguments":null`: true,
		`"name":"echo","arguments":[1]`:  true,
		`"name":"nothing"`:               true,
		`"name":null`:                    true,
		echo + `,"_meta":null`:           true,
		echo + `,"_meta":{"progress":1}`: true,
		sessionless + `}`:                true,
		sessionless + `,` + client + `{"name":"a","version":"1"}}`: true,

		``:                                false,
		`"name":7`:                        false,
		`"Name":"echo"`:                   false,
		echo + `,"_meta":7`:               false,
		echo + `,"requestState":7`:        false,
		echo + `,"other":7`:               false,
		sessionless + `,` + client + `7}`: false,
		sessionless + `,` + client + `{"name":7}}`:                                      false,
		echo + `,"_meta":{` + version + `"2026-07-28",` + capabilities + `{"roots":7}}`: false,
		echo + `,"_meta":{` + version + `"2026-07-28"}`:                                 false,
		echo + `,"_meta":{` + version + `"2025-06-18"}`:                                 false,
		echo + `,"_meta":{` + version + `"2099-01-01",` + capabilities + `{}}`:          false,
	} {
		request := `{"jsonrpc":"2.0","id":"é","method":"tools/call","params":{` + params + `}}`
		ours := dialLines(t, func(in io.Reader, out io.Writer) error { return serveLines(context.Background(), s, in, out) })
		theirs := dialLines(t, func(in io.Reader, out io.Writer) error {
			ctx := withCarrier(context.Background(), context.Background())
			return echoService().server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: nopCloser{out}})
		})
		compare := func() {
			if got, want := ours.ask(request), theirs.ask(request); got != want {
				t.Errorf("{%s}:\n got %s\nwant %s", params, got, want)
			}
		}
		compare()
		ours.ask(initialize)
		theirs.ask(initialize)
		before := bySDK.Load()
		compare()
		if ordinary && bySDK.Load() != before {
			t.Errorf("{%s} went through the SDK", params)
		}
	}
}

func TestBatchMixesDirectCallsWithOthers(t *testing.T) {
	c := newLineClient(t)
	c.tell(`[` + callWait + `,{"jsonrpc":"2.0","id":2,"method":"ping"},{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"echo"}}]`)
	if got := outline(c.ask(cancelWait)); got != "[1:0 2:0 3:0]" {
		t.Errorf("answered %s", got)
	}
}

func TestStdioEndsOnlyAfterItsCalls(t *testing.T) {
	errBroken := errors.New("broken")
	for _, end := range []string{"input", "context", "output"} {
		s, started := echoService(), make(chan struct{})
		var finished atomic.Bool
		s.tools["wait"] = func(ctx context.Context, _ string) (string, error) {
			close(started)
			<-ctx.Done()
			finished.Store(true)
			return "", nil
		}
		ctx, cancel := context.WithCancel(t.Context())
		serverIn, in := io.Pipe()
		out, serverOut := io.Pipe()
		done := make(chan error)
		go func() { done <- serveLines(ctx, s, serverIn, serverOut) }()
		c := &lineClient{t, in, bufio.NewReader(out)}
		c.ask(initialize)
		c.tell(callWait)
		<-started
		var want error
		switch end {
		case "input":
			in.Close()
		case "context":
			cancel()
		case "output":
			want = errBroken
			out.CloseWithError(want)
			c.tell(strings.Replace(toolCall("echo", "{}"), `"id":1`, `"id":2`, 1))
		}
		if err := <-done; !errors.Is(err, want) || !finished.Load() {
			t.Errorf("at the end of its %s: error %v, and the call has finished: %v", end, err, finished.Load())
		}
		cancel()
		in.Close()
	}
}
