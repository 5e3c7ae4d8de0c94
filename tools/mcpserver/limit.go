package mcpserver

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
)

// slots bound the calls that run at once: all of them together, and each caller's.
type slots struct {
	all   chan struct{}
	share int

	mu     sync.Mutex
	shares map[callerKey]*share // of the callers that have a call running or waiting
}

type share struct {
	taken chan struct{}
	calls int
}

func newSlots(total, each int) *slots {
	return &slots{all: make(chan struct{}, total), share: each, shares: map[callerKey]*share{}}
}

// join returns the caller's share, which is kept until leave is called.
func (s *slots) join(caller callerKey) (taken chan struct{}, leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.shares[caller]
	if own == nil {
		own = &share{taken: make(chan struct{}, s.share)}
		s.shares[caller] = own
	}
	own.calls++
	return own.taken, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		own.calls--
		if own.calls == 0 {
			delete(s.shares, caller)
		}
	}
}

// limit makes each tool call wait for a slot. Other requests never wait.
func (o Options) limit(s *slots) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			call, ok := req.(*mcp.CallToolRequest)
			if !ok {
				return next(ctx, method, req)
			}
			own, leave := s.join(identityOf(ctx).key)
			defer leave()
			patience := time.After(o.MaxWait)
			// The caller's own share comes first, so that its backlog waits outside the common queue.
			for _, taken := range [...]chan struct{}{own, s.all} {
				select {
				case taken <- struct{}{}:
					defer func() { <-taken }()
				case <-ctx.Done():
					return o.refuse(ctx, call, envelope.Canceled, "the call was canceled before it began")
				case <-patience:
					return o.refuse(ctx, call, envelope.Conflict, fmt.Sprintf("the server is busy, and the call did not begin within %v. Try again.", o.MaxWait))
				}
			}
			return next(ctx, method, req)
		}
	}
}

func (o Options) refuse(ctx context.Context, call *mcp.CallToolRequest, code envelope.Code, summary string) (mcp.Result, error) {
	log := o.Logger
	if caller := identityOf(ctx).key.name; caller != "" {
		log = log.With("caller", caller)
	}
	log.Warn("call not begun", "tool", call.Params.Name, "errorCode", code)
	return newTextResult(document.Failure(call.Params.Name, &envelope.Error{Code: code, Summary: summary}), true), nil
}
