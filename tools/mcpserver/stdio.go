package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxLine leaves room for the longest SQL that a tool takes, however it is escaped.
const maxLine = 16 << 20

var errLineTooLong = errors.New("a line may hold at most 16 MiB")

// serveLines serves one client that sends a JSON-RPC message on each line of in.
// It returns once no call is running.
func serveLines(ctx context.Context, s *service, in io.Reader, out io.Writer) error {
	calls, endCalls := context.WithCancel(ctx)
	defer endCalls()
	conn := &lineConn{in: bufio.NewReaderSize(in, 64<<10), out: out, endCalls: endCalls, closed: make(chan struct{}), pending: map[jsonrpc.ID]*batch{}}
	ended := make(chan error, 1)
	end := func(err error) {
		select {
		case ended <- err:
		default: // the first reason counts
		}
	}
	conn.direct = newDirectCalls(calls, s, func(id jsonrpc.ID, appendResult func([]byte) []byte) {
		if err := conn.write(id, func(dst []byte) []byte { return appendResponse(dst, id, appendResult) }); err != nil {
			end(err)
		}
	})
	session, err := s.server.Connect(withCarrier(ctx, calls), conn, nil)
	conn.direct.session = session
	close(conn.direct.connected)
	if err != nil {
		return err
	}
	go func() { end(session.Wait()) }()
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	endCalls()
	// A read of standard input cannot be interrupted, and session.Close waits for it.
	// The SDK closes conn before that, as soon as its last call has returned.
	go session.Close()
	<-conn.closed
	conn.direct.wait()
	return err
}

// lineConn is the stdio transport. The SDK's own ends the session at the first bad
// line, and scans each result again before it writes it.
type lineConn struct {
	in     *bufio.Reader
	unread []jsonrpc.Message // the rest of a batch

	direct   *directCalls
	endCalls context.CancelFunc

	closeOnce sync.Once
	closed    chan struct{}

	pendingMu sync.Mutex
	pending   map[jsonrpc.ID]*batch // the unanswered calls; nil for one that came alone

	writeMu sync.Mutex
	out     io.Writer
	line    []byte
}

// batch collects the answers that go out as one array.
type batch struct {
	answers [][]byte
	waiting int
}

func (b *batch) line() []byte { return fmt.Appendf(nil, "[%s]\n", bytes.Join(b.answers, []byte(","))) }

func (c *lineConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (c *lineConn) SessionID() string                               { return "" }

func (c *lineConn) Close() error {
	c.closeOnce.Do(func() { close(c.closed) })
	return nil
}

// Read returns the next message that is for the SDK.
func (c *lineConn) Read(context.Context) (jsonrpc.Message, error) {
	for {
		// A blocking read keeps its thread. Let the call that was just read start on it first.
		runtime.Gosched()
		message, err := c.next()
		if err != nil {
			c.endCalls()
			return nil, err
		}
		if !c.direct.take(message) {
			return message, nil
		}
	}
}

// next returns the next good message, and itself answers the bad ones before it.
func (c *lineConn) next() (jsonrpc.Message, error) {
	for len(c.unread) == 0 {
		line, err := c.readLine()
		var answer []byte
		switch {
		case errors.Is(err, errLineTooLong):
			answer = append(refusal(jsonrpc.ID{}, jsonrpc.CodeInvalidRequest, err), '\n')
		case err != nil:
			return nil, err
		default:
			answer = c.accept(line)
		}
		if err := c.send(answer); err != nil {
			return nil, err
		}
	}
	message := c.unread[0]
	c.unread = c.unread[1:]
	return message, nil
}

// readLine passes over a line that is too long without holding it.
func (c *lineConn) readLine() ([]byte, error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := c.in.ReadSlice('\n')
		size += len(bytes.TrimSuffix(part, []byte("\n")))
		if size <= maxLine {
			parts = append(parts, bytes.Clone(part))
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil && size == 0:
			return nil, err
		case size > maxLine:
			return nil, errLineTooLong
		default:
			return bytes.Join(parts, nil), nil
		}
	}
}

// accept queues a line's messages, and returns the line to send back at once, if any.
func (c *lineConn) accept(line []byte) []byte {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
	var refused []byte
	switch {
	case len(line) == 0:
	case !json.Valid(line):
		refused = refusal(jsonrpc.ID{}, jsonrpc.CodeParseError, errors.New("the line is not JSON: send one whole message on each line"))
	case !isBatch(line):
		refused = c.queue(line, nil)
	default:
		return c.acceptBatch(line)
	}
	if refused == nil {
		return nil
	}
	return append(refused, '\n')
}

func (c *lineConn) acceptBatch(line []byte) []byte {
	messages, err := splitBatch(line)
	if err == nil && len(messages) == 0 {
		err = errors.New("the batch is empty")
	}
	if err != nil {
		return append(refusal(jsonrpc.ID{}, jsonrpc.CodeInvalidRequest, err), '\n')
	}
	b := new(batch)
	for _, message := range messages {
		if refused := c.queue(message, b); refused != nil {
			b.answers = append(b.answers, refused)
		}
	}
	if b.waiting > 0 || len(b.answers) == 0 {
		return nil
	}
	return b.line()
}

// queue keeps one message for Read, or returns the answer that refuses it.
func (c *lineConn) queue(data []byte, b *batch) []byte {
	message, id, err := decodeMessage(data)
	if err != nil {
		return refusal(id, jsonrpc.CodeInvalidRequest, err)
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		c.pendingMu.Lock()
		defer c.pendingMu.Unlock()
		if _, taken := c.pending[request.ID]; taken {
			// With the id, this would pass for the answer to the earlier call.
			return refusal(jsonrpc.ID{}, jsonrpc.CodeInvalidRequest, errors.New("the id belongs to a call that has not been answered yet"))
		}
		c.pending[request.ID] = b
		if b != nil {
			b.waiting++
		}
	}
	c.unread = append(c.unread, message)
	return nil
}

// Write sends a message of the SDK's. It copies a result as it is, since the SDK has
// just encoded it.
func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	var answers jsonrpc.ID
	if response, ok := message.(*jsonrpc.Response); ok {
		answers = response.ID
		if response.Error == nil {
			return c.write(answers, func(dst []byte) []byte {
				return appendResponse(dst, answers, func(dst []byte) []byte { return append(dst, response.Result...) })
			})
		}
	}
	text, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return c.write(answers, func(dst []byte) []byte { return append(dst, text...) })
}

// write sends the message that appendMessage appends, unless it answers a call whose
// batch has others to wait for.
func (c *lineConn) write(answers jsonrpc.ID, appendMessage func([]byte) []byte) error {
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	text := appendMessage(c.line[:0])
	line := append(text, '\n')
	if cap(line) <= 1<<20 {
		c.line = line
	}
	if b := c.settle(answers); b != nil {
		b.answers = append(b.answers, bytes.Clone(text))
		b.waiting--
		if b.waiting > 0 {
			return nil
		}
		line = b.line()
	}
	_, err := c.out.Write(line)
	return err
}

// settle frees an id, and returns the batch that its call came in, if any.
func (c *lineConn) settle(id jsonrpc.ID) *batch {
	c.pendingMu.Lock()
	defer c.pendingMu.Unlock()
	b := c.pending[id]
	delete(c.pending, id)
	return b
}

func (c *lineConn) send(line []byte) error {
	if line == nil {
		return nil
	}
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	_, err := c.out.Write(line)
	return err
}
