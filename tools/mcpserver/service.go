package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/tools"
)

// service is the tools that [Serve] offers to a client. It runs their calls, and
// its SDK server answers every other request.
type service struct {
	server  *mcp.Server
	tools   map[string]runFunc
	slots   *slots
	maxWait time.Duration
	log     *slog.Logger
}

// runFunc is [tools.Tool.Run].
type runFunc func(ctx context.Context, arguments string) (string, error)

func (o Options) newService(ts []*tools.Tool, slots *slots) *service {
	s := &service{server: New(ts), tools: map[string]runFunc{}, slots: slots, maxWait: o.MaxWait, log: o.Logger}
	for _, t := range ts {
		s.tools[t.Name()] = t.Run
	}
	s.server.AddReceivingMiddleware(s.takeCalls)
	return s
}

// sharedService is the one service of all clients, where they are not told apart.
func (o Options) sharedService(ts []*tools.Tool) *service {
	return o.newService(ts, newSlots(o.MaxCalls, o.MaxCalls))
}

// takeCalls takes over a tool call once the SDK has found it well formed.
func (s *service) takeCalls(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		call, ok := req.(*mcp.CallToolRequest)
		if !ok {
			return next(ctx, method, req)
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(carrierOf(ctx), cancel)()
		return s.call(ctx, call.Params.Name, call.Params.Arguments), nil
	}
}

// call runs a tool as soon as there is a slot for it.
func (s *service) call(ctx context.Context, name string, arguments json.RawMessage) *textResult {
	run, ok := s.tools[name]
	if !ok {
		name = dberror.Redact(name)
		s.logRefusal(ctx, name, envelope.UnknownTool)
		return newTextResult(document.UnknownTool(name, slices.Sorted(maps.Keys(s.tools))), true)
	}
	release, err := s.slots.acquire(ctx, identityOf(ctx).key, s.maxWait)
	if err != nil {
		failure := &envelope.Error{Code: envelope.Canceled, Summary: "the call was canceled before it began"}
		if errors.Is(err, errBusy) {
			failure = &envelope.Error{Code: envelope.Conflict, Summary: fmt.Sprintf("the server is busy, and the call did not begin within %v. Try again.", s.maxWait)}
		}
		s.logRefusal(ctx, name, failure.Code)
		return newTextResult(document.Failure(name, failure), true)
	}
	defer release()
	text, err := run(ctx, string(arguments))
	return newTextResult(text, err != nil)
}

// logRefusal stands in for the audit record of a call that reaches no tool.
func (s *service) logRefusal(ctx context.Context, tool string, code envelope.Code) {
	log := s.log
	if caller := identityOf(ctx).key.name; caller != "" {
		log = log.With("caller", caller)
	}
	log.Warn("call not begun", "tool", fmt.Sprintf("%.128s", tool), "errorCode", code)
}
