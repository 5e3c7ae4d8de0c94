package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// directCalls runs the ordinary tool calls of a stdio client without the SDK, which
// allocates 64 KiB to decode each and copies its result three times. Anything unusual
// is left to the SDK, so that it alone decides what is a protocol error.
type directCalls struct {
	service *service
	// session is set before connected is closed. The SDK starts to read before it returns one.
	session   *mcp.ServerSession
	connected chan struct{}
	// answer sends the result that appendResult appends.
	answer func(id jsonrpc.ID, appendResult func([]byte) []byte)
	// idle reaches a goroutine whose stack has already grown to what a call needs.
	idle chan func()

	ctx     context.Context // ends every call
	mu      sync.Mutex
	cancels map[jsonrpc.ID]context.CancelFunc
	running sync.WaitGroup
}

func newDirectCalls(ctx context.Context, s *service, answer func(jsonrpc.ID, func([]byte) []byte)) *directCalls {
	d := &directCalls{service: s, connected: make(chan struct{}), answer: answer, idle: make(chan func()), ctx: ctx, cancels: map[jsonrpc.ID]context.CancelFunc{}}
	go func() {
		for {
			select {
			case run := <-d.idle:
				run()
			case <-ctx.Done():
				return
			}
		}
	}()
	return d
}

// take starts the call in message, and reports false if message is for the SDK.
func (d *directCalls) take(message jsonrpc.Message) bool {
	request, ok := message.(*jsonrpc.Request)
	switch {
	case !ok:
	case request.Method == cancelMethod:
		d.cancel(request.Params) // and the SDK may have the call too
	case request.Method == callMethod && request.IsCall():
		call, ok := d.decode(request.Params)
		return ok && d.start(request.ID, call)
	}
	return false
}

type directCall struct {
	name       string
	arguments  json.RawMessage
	resultMeta json.RawMessage
}

// sessionlessVersion is the version of MCP in which each request names its client,
// and each result its server.
const sessionlessVersion = `"2026-07-28"`

var serverMeta = sync.OnceValue(func() json.RawMessage {
	text, _ := json.Marshal(mcp.Meta{mcp.MetaKeyServerInfo: implementation()}) // it holds only strings
	return text
})

func (d *directCalls) decode(params json.RawMessage) (call directCall, ordinary bool) {
	var members, meta map[string]json.RawMessage // a struct would match names in any letter case
	if json.Unmarshal(params, &members) != nil || json.Unmarshal(members["name"], &call.name) != nil {
		return call, false
	}
	for name, value := range members {
		switch name {
		case "name":
		case "arguments":
			call.arguments = value
		case "_meta":
			if json.Unmarshal(value, &meta) != nil {
				return call, false
			}
		default:
			return call, false
		}
	}
	version, sessionless := meta[mcp.MetaKeyProtocolVersion]
	if !sessionless {
		<-d.connected
		return call, d.session != nil && d.session.InitializeParams() != nil
	}
	call.resultMeta = serverMeta()
	client, named := meta[mcp.MetaKeyClientInfo]
	return call, string(version) == sessionlessVersion &&
		holds[mcp.ClientCapabilities](meta[mcp.MetaKeyClientCapabilities]) && (!named || holds[mcp.Implementation](client))
}

// holds reports whether value is an object that decodes as a T.
func holds[T any](value json.RawMessage) bool {
	return bytes.HasPrefix(value, []byte("{")) && json.Unmarshal(value, new(T)) == nil
}

func (d *directCalls) start(id jsonrpc.ID, call directCall) (started bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ctx.Err() != nil {
		return false
	}
	ctx, cancel := context.WithCancel(d.ctx)
	d.cancels[id] = cancel
	d.running.Add(1)
	run := func() {
		defer d.running.Done()
		defer cancel()
		result := d.service.call(ctx, call.name, call.arguments)
		d.mu.Lock()
		delete(d.cancels, id) // before the answer, which frees the id
		d.mu.Unlock()
		if d.ctx.Err() == nil {
			d.answer(id, func(dst []byte) []byte { return result.appendTo(dst, call.resultMeta) })
		}
	}
	select {
	case d.idle <- run:
	default:
		go run()
	}
	return true
}

func (d *directCalls) cancel(params json.RawMessage) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if cancel, ok := d.cancels[canceledID(params)]; ok {
		cancel()
	}
}

// wait returns once no call is running. The context must have ended.
func (d *directCalls) wait() {
	d.mu.Lock()   // a call that is being started is counted first, and none starts later
	d.mu.Unlock() //nolint:staticcheck // see above
	d.running.Wait()
}
