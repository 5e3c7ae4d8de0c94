package rowhttp_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"go.uber.org/goleak"

	_ "github.com/rowjson/rowjson/drivers/mysql"
	_ "github.com/rowjson/rowjson/drivers/postgres"
	_ "github.com/rowjson/rowjson/drivers/sqlite"
	"github.com/rowjson/rowjson/rowhttp"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type writeFunc = func(ctx context.Context, w io.Writer) error

// endpoint is a server whose one handler calls Respond.
type endpoint struct {
	*httptest.Server
	returned chan error // what Respond returned
}

type serverOptions struct {
	responder  rowhttp.Responder
	middleware func(http.Handler) http.Handler
	http2      bool
}

func serve(t *testing.T, o serverOptions, fn writeFunc) *endpoint {
	e := &endpoint{returned: make(chan error, 1)}
	var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e.returned <- o.responder.Respond(w, r, fn)
	})
	if o.middleware != nil {
		handler = o.middleware(handler)
	}
	e.Server = httptest.NewUnstartedServer(handler)
	if o.http2 {
		e.EnableHTTP2 = true
		e.StartTLS()
	} else {
		e.Start()
	}
	t.Cleanup(e.Close)
	return e
}

// open sends a request, and reads none of the response's body.
func (e *endpoint) open(t *testing.T, method string) *http.Response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, e.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := e.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func (e *endpoint) get(t *testing.T) (status int, body string) {
	t.Helper()
	response := e.open(t, http.MethodGet)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	if got := response.Header.Get("Content-Type"); got != "application/json" {
		t.Errorf("Content-Type = %q", got)
	}
	return response.StatusCode, string(data)
}

func await(t *testing.T, c <-chan error) error {
	t.Helper()
	select {
	case err := <-c:
		return err
	case <-time.After(25 * time.Second): // less than it takes to cut off a stalled client
		t.Fatal("gave up waiting")
		return nil
	}
}
