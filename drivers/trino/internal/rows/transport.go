package rows

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// transport sits under the HTTP client of a connection. It passes on untouched
// every request that is not for a statement of ours.
type transport struct {
	next http.RoundTripper // nil means http.DefaultTransport
}

// transportOf returns conn's transport, which it installs the first time, or nil
// if conn cannot be given one. Nobody else may be using conn.
func transportOf(conn driver.Conn) *transport {
	client := httpClientOf(conn)
	if client == nil {
		return nil
	}
	t, ok := client.Transport.(*transport)
	if !ok {
		t = &transport{client.Transport}
		client.Transport = t
	}
	return t
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	q, ours := r.Context().Value(queryKey{}).(*query)
	switch {
	case !ours:
	case r.Method == http.MethodPost:
		r = withRunTimeHeader(r)
	case r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/v1/statement/"):
		q.notePoll(r)
	case r.Method == http.MethodDelete:
		return t.sendUntil(q.ctx, r)
	}
	return t.send(r)
}

func (t *transport) send(r *http.Request) (*http.Response, error) {
	if t.next == nil {
		return http.DefaultTransport.RoundTrip(r)
	}
	return t.next.RoundTrip(r)
}

// errHungUp is not among the errors that the client tries again after.
var errHungUp = errors.New("the server did not answer in time")

// sendUntil sends the client's own cancel, but gives up when the statement's context ends.
// The client would go on waiting for an answer.
func (t *transport) sendUntil(statement context.Context, r *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(r.Context()) // it ends with the client's
	defer context.AfterFunc(statement, cancel)()
	response, err := t.send(r.WithContext(ctx))
	if err != nil && statement.Err() != nil {
		return nil, errHungUp
	}
	return response, err
}

type runTimeKey struct{}

// WithRunTime sends limit with a statement, as its query_max_run_time. The client's
// named argument for that header would replace the connection's other session properties.
func WithRunTime(ctx context.Context, limit time.Duration) context.Context {
	return context.WithValue(ctx, runTimeKey{}, limit)
}

func withRunTimeHeader(r *http.Request) *http.Request {
	limit, _ := r.Context().Value(runTimeKey{}).(time.Duration)
	if limit == 0 {
		return r
	}
	r = r.Clone(r.Context())
	r.Header.Add("X-Trino-Session", fmt.Sprintf("query_max_run_time=%ds", limit/time.Second)) // the last one counts
	return r
}
