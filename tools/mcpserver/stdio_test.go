package mcpserver

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// lineClient talks to a server whose tool "echo" gives back its argument "text",
// and whose tool "wait" returns when it is canceled.
type lineClient struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

func echoService() *service {
	o := roomy
	o.Logger = slog.New(slog.DiscardHandler)
	s := o.sharedService(nil)
	s.tools["wait"] = func(ctx context.Context, _ string) (string, error) {
		<-ctx.Done()
		return "canceled", ctx.Err()
	}
	s.tools["echo"] = func(_ context.Context, input string) (string, error) {
		var arguments struct{ Text string }
		err := json.Unmarshal([]byte(input), &arguments)
		return arguments.Text, err
	}
	return s
}

func newLineClient(t *testing.T) *lineClient {
	c := dialLines(t, func(in io.Reader, out io.Writer) error {
		return serveLines(context.Background(), echoService(), in, out)
	})
	c.ask(initialize)
	return c
}

func dialLines(t *testing.T, serve func(io.Reader, io.Writer) error) *lineClient {
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	done := make(chan error)
	go func() { done <- serve(serverIn, serverOut) }()
	t.Cleanup(func() {
		in.Close()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return &lineClient{t, in, bufio.NewReader(out)}
}

func (c *lineClient) tell(line string) {
	if _, err := io.WriteString(c.in, line+"\n"); err != nil {
		c.t.Fatal(err)
	}
}

func (c *lineClient) ask(line string) string {
	c.tell(line)
	answer, err := c.out.ReadString('\n')
	if err != nil {
		c.t.Fatal(err)
	}
	return strings.TrimSuffix(answer, "\n")
}

// outline gives an answer's id and error code, or those of each in a batch, sorted.
func outline(answer string) string {
	var all []struct {
		ID    json.RawMessage
		Error struct{ Code int }
	}
	format := "[%s]"
	if !isBatch([]byte(answer)) {
		answer, format = "["+answer+"]", "%s"
	}
	if err := json.Unmarshal([]byte(answer), &all); err != nil {
		return err.Error()
	}
	var parts []string
	for _, a := range all {
		parts = append(parts, fmt.Sprintf("%s:%d", a.ID, a.Error.Code))
	}
	slices.Sort(parts)
	return fmt.Sprintf(format, strings.Join(parts, " "))
}

func pings(n int) string {
	var messages []string
	for id := range n {
		messages = append(messages, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, id))
	}
	return "[" + strings.Join(messages, ",") + "]"
}

func TestBadLineIsAnsweredAndEndsNothing(t *testing.T) {
	c := newLineClient(t)
	const notice = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	for line, want := range map[string]string{
		"hello":                      "null:-32700",
		"\xff\x00":                   "null:-32700",
		`{"jsonrpc":"2.0",`:          "null:-32700",
		ping + ping:                  "null:-32700",
		strings.Repeat("[", 100_000): "null:-32700",
		ping + " ":                   "1:0",
		"\uFEFF\t" + ping + "\r":     "1:0",
		"\n \n" + ping:               "1:0",
		"7":                          "null:-32600",
		"null":                       "null:-32600",
		`{"id":"a","method":"ping"}`: `"a":-32600`,
		`{"jsonrpc":"2.0","id":2}`:   "2:-32600",

		`{"jsonrpc":"2.0","id":2,"method":7}`:                       "2:-32600",
		`{"jsonrpc":"2.0","id":{},"method":"ping"}`:                 "null:-32600",
		`{"jsonrpc":"2.0","id":1.5,"method":"ping"}`:                "null:-32600",
		`{"jsonrpc":"2.0","id":9007199254740993,"method":"ping"}`:   "null:-32600",
		`{"jsonrpc":"2.0","id":2,"method":"nothing"}`:               "2:-32601",
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":7}`: "2:-32602",
		`{"jsonrpc":"2.0","id":9,"result":{}}` + "\n" + ping:        "1:0",

		"[]":                              "null:-32600",
		"[1]":                             "[null:-32600]",
		"[" + notice + "]\n" + ping:       "1:0",
		"[" + notice + "," + ping + ",1]": "[1:0 null:-32600]",
		"[" + ping + "," + ping + "]":     "[1:0 null:-32600]",
		pings(3):                          "[0:0 1:0 2:0]",
		pings(maxBatch + 1):               "null:-32600",
	} {
		if got := outline(c.ask(line)); got != want {
			t.Errorf("%.80q: answered %s, want %s", line, got, want)
		}
		if got := c.ask(ping); got != `{"jsonrpc":"2.0","id":1,"result":{}}` {
			t.Fatalf("after %.80q: %s", line, got)
		}
	}
}

func TestHugeLineIsRefusedWithoutBeingHeld(t *testing.T) {
	c := newLineClient(t)
	megabyte := []byte(strings.Repeat("x", 1<<20))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range 200 {
		if _, err := c.in.Write(megabyte); err != nil {
			t.Fatal(err)
		}
	}
	got := c.ask("")
	runtime.ReadMemStats(&after)
	if want := `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"a line may hold at most 16 MiB"}}`; got != want {
		t.Errorf("answered %s", got)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 2*maxLine {
		t.Errorf("%d bytes were allocated", allocated)
	}
	if got := outline(c.ask(ping)); got != "1:0" {
		t.Errorf("the next line was answered with %s", got)
	}
}

func TestRunningCallKeepsItsIDAndCanBeCanceled(t *testing.T) {
	c := newLineClient(t)
	c.tell(callWait)
	if got := outline(c.ask(ping)); got != "null:-32600" {
		t.Errorf("a second use of the id was answered with %s", got)
	}
	if got := outline(c.ask(cancelWait)); !strings.HasPrefix(got, "1:") {
		t.Errorf("after the cancel: %s", got)
	}
}

func TestAnyTextAndIDComeBackOnOneLine(t *testing.T) {
	c := newLineClient(t)
	rapid.Check(t, func(t *rapid.T) {
		id, text := rapid.String().Draw(t, "id"), rapid.String().Draw(t, "text")
		quotedID, _ := json.Marshal(id)
		quotedText, _ := json.Marshal(text)
		line := c.ask(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{"name":"echo","arguments":{"text":%s}}}`, quotedID, quotedText))
		var answer struct {
			ID     string
			Result struct{ Content [1]textBlock }
		}
		if err := json.Unmarshal([]byte(line), &answer); err != nil || answer.ID != id || answer.Result.Content[0].Text != text {
			t.Fatalf("answered %s (%v)", line, err)
		}
	})
}
