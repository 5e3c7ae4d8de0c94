package mcpserver

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const sessionHeader = "Mcp-Session-Id"

type carrierKey struct{}

// withCarrier makes the calls that arrive under ctx end when carrier does. The
// SDK gives a handler the values of its transport's context, but not its end.
func withCarrier(ctx, carrier context.Context) context.Context {
	return context.WithValue(ctx, carrierKey{}, carrier)
}

func carrierOf(ctx context.Context) context.Context { return ctx.Value(carrierKey{}).(context.Context) }

// canceler takes notifications/cancelled to the call that it names. A stateless
// SDK handler cannot, since it gives each request a session of its own.
//
// Request ids are unique only within a client, so each client is given a random
// session id to send back. It is only a label: it is not stored, and any copy of
// the server accepts it. So a call is also known by its caller, whom nobody else
// can claim to be.
type canceler struct {
	next    http.Handler
	running sync.Map // callKey to *context.CancelFunc
}

type callKey struct {
	caller callerKey
	client string
	id     jsonrpc.ID
}

func newCanceler(next http.Handler) *canceler { return &canceler{next: next} }

func (c *canceler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mcp.DefaultMaxRequestBodyBytes))
	if err != nil {
		status := http.StatusBadRequest
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			status = http.StatusRequestEntityTooLarge
		}
		http.Error(w, err.Error(), status)
		return
	}
	if isBatch(body) {
		if _, err := splitBatch(body); errors.Is(err, errBatchTooLong) {
			http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
			return
		} else if err != nil {
			http.Error(w, "the body is not JSON", http.StatusBadRequest)
			return
		}
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	message, _, _ := decodeMessage(body) // the SDK answers what is malformed
	request, _ := message.(*jsonrpc.Request)
	key := callKey{caller: identityOf(r.Context()).key, client: r.Header.Get(sessionHeader)}
	switch {
	case request == nil:
	case request.Method == "initialize":
		w.Header().Set(sessionHeader, rand.Text())
	case key.client == "":
	case request.Method == cancelMethod:
		key.id = canceledID(request.Params)
		if cancel, ok := c.running.Load(key); ok {
			(*cancel.(*context.CancelFunc))()
		}
	case request.Method == callMethod && request.IsCall():
		carrier, cancel := context.WithCancel(carrierOf(r.Context()))
		defer cancel()
		key.id = request.ID
		c.running.Store(key, &cancel)
		defer c.running.CompareAndDelete(key, &cancel)
		r = r.WithContext(withCarrier(r.Context(), carrier))
	}
	c.next.ServeHTTP(w, r)
}
