package rowhttp_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/rowhttp"
)

func TestEndlessQueryStopsWhenNobodyReadsIt(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		db := d.Open(t, s.Driver+"+json")
		for _, method := range []string{http.MethodGet, http.MethodHead} {
			e := serve(t, serverOptions{responder: unbuffered}, query(db, s.Numbers(12)))
			response := e.open(t, method)
			response.Body.Close()
			if err := await(t, e.returned); response.StatusCode != 200 || (err == nil) != (method == http.MethodHead) {
				t.Errorf("%s: status %d, and Respond returned %v", method, response.StatusCode, err)
			}
			dbtest.Eventually(t, "the connection is released", func() bool { return db.Stats().InUse == 0 })
			d.AwaitIdle(t)
		}
	})
}

// endless writes wide rows until the writer fails, whether or not ctx has ended.
func endless(ctx context.Context, w io.Writer) error {
	var doc document.Writer
	doc.Stream(ctx, w, document.Options{})
	doc.Begin(document.Header{Columns: []string{"x"}})
	cell := `"` + strings.Repeat("x", 8000) + `"`
	for doc.AddRow(append(doc.StartRow(), cell...)) == nil && doc.Flush() == nil {
	}
	return doc.Finish(nil)
}

func TestDeadlineEndsAWriteThatIsBlockedOnTheNetwork(t *testing.T) {
	t.Parallel()
	for name, o := range map[string]serverOptions{"HTTP1": {}, "HTTP2": {http2: true}, "no write deadline": {middleware: gzipped}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ended, begun := make(chan error, 1), make(chan context.CancelFunc, 1)
			e := serve(t, o, func(ctx context.Context, w io.Writer) error {
				ctx, cancel := context.WithCancel(ctx)
				begun <- cancel
				err := endless(ctx, w)
				ended <- err
				return err
			})
			response := e.open(t, http.MethodGet)
			defer response.Body.Close()
			(<-begun)()
			err := await(t, ended)
			if o.middleware != nil {
				if !errors.Is(err, http.ErrNotSupported) {
					t.Errorf("the error does not say why the connection stays open: %v", err)
				}
				response.Body.Close()
			}
			if err := await(t, e.returned); !strings.Contains(err.Error(), "cut off while a write was blocked: context canceled") {
				t.Errorf("Respond returned %v", err)
			}
		})
	}
}

// slowClient takes a fixed time for each write, unless its deadline is set.
type slowClient struct {
	*httptest.ResponseRecorder
	delay time.Duration
	cut   chan struct{}
}

func (c slowClient) Write(p []byte) (int, error) {
	select {
	case <-time.After(c.delay):
		return c.ResponseRecorder.Write(p)
	case <-c.cut:
		return 0, os.ErrDeadlineExceeded
	}
}

func (c slowClient) SetWriteDeadline(time.Time) error {
	close(c.cut)
	return nil
}

// The clock is synctest's, so these times are exact and take no waiting.
func TestWhenASlowClientIsCutOff(t *testing.T) {
	for _, c := range []struct {
		name                   string
		delay, deadline, after time.Duration
		want                   error
	}{
		{"stalled", time.Hour, time.Hour, 30 * time.Second, os.ErrDeadlineExceeded},
		{"stalled past the deadline", time.Hour, 2 * time.Second, 2500 * time.Millisecond, context.DeadlineExceeded},
		{"slow until the deadline", 29 * time.Second, 100 * time.Second, 100500 * time.Millisecond, context.DeadlineExceeded},
	} {
		for way, fn := range map[string]writeFunc{"plain": endless, "tee": teed(endless)} {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				w := slowClient{httptest.NewRecorder(), c.delay, make(chan struct{})}
				err := unbuffered.Respond(w, httptest.NewRequest("GET", "/", nil), func(ctx context.Context, w io.Writer) error {
					ctx, cancel := context.WithTimeout(ctx, c.deadline)
					defer cancel()
					return fn(ctx, w)
				})
				if !errors.Is(err, c.want) || time.Since(start) != c.after {
					t.Errorf("%s, %s: %v after %v, want %v after %v", c.name, way, err, time.Since(start), c.want, c.after)
				}
			})
		}
	}
}

func TestDeadlineFreesTheConnectionThatAStalledClientHolds(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		db := s.NewDatabase(t).Open(t, "pgx+json")
		returned := make(chan error, 1)
		go func() {
			w := slowClient{httptest.NewRecorder(), time.Hour, make(chan struct{})}
			returned <- unbuffered.Respond(w, httptest.NewRequest("GET", "/", nil), func(ctx context.Context, w io.Writer) error {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				return rowjson.Query(ctx, cancelingWriter{w, cancel}, db, s.Numbers(12))
			})
		}()
		if err := await(t, returned); !errors.Is(err, context.Canceled) {
			t.Errorf("Respond returned %v", err)
		}
		dbtest.Eventually(t, "the connection is released", func() bool { return db.Stats().InUse == 0 })
	}, "postgres")
}

// cancelingWriter ends the call's context as its first write begins.
type cancelingWriter struct {
	io.Writer
	cancel context.CancelFunc
}

func (w cancelingWriter) Write(p []byte) (int, error) {
	w.cancel()
	return w.Writer.Write(p)
}

func TestClientThatKeepsReadingGetsTheVerdictOfAnEndedContext(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		synctest.Test(t, func(t *testing.T) {
			w := slowClient{httptest.NewRecorder(), 400 * time.Millisecond, make(chan struct{})}
			db := s.NewDatabase(t).Open(t, "sqlite+json")
			err := unbuffered.Respond(w, httptest.NewRequest("GET", "/", nil), func(ctx context.Context, w io.Writer) error {
				ctx, cancel := context.WithTimeout(ctx, 600*time.Millisecond)
				defer cancel()
				return rowjson.Query(ctx, w, db, s.Numbers(12))
			})
			if envelopetest.Want(t, w.Body.String(), envelope.Timeout); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("Respond returned %v", err)
			}
		})
	}, "sqlite")
}

// countingClient takes as many bytes as are left, keeps none, and then leaves.
type countingClient struct {
	http.ResponseWriter
	left *int
}

func (c countingClient) Write(p []byte) (int, error) {
	*c.left -= len(p)
	if *c.left < 0 {
		return 0, io.ErrClosedPipe
	}
	return len(p), nil
}

func TestLongResponseIsNotHeldInMemory(t *testing.T) {
	const length = 64 << 20
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := rowhttp.Respond(countingClient{httptest.NewRecorder(), new(length)}, httptest.NewRequest("GET", "/", nil), endless)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, io.ErrClosedPipe) || allocated > length/4 {
		t.Errorf("%v, after allocating %d bytes to send %d", err, allocated, length)
	}
}

// discardingClient is a ResponseWriter that allocates nothing.
type discardingClient http.Header

func (c discardingClient) Header() http.Header       { return http.Header(c) }
func (discardingClient) WriteHeader(int)             {}
func (discardingClient) Write(p []byte) (int, error) { return len(p), nil }

func BenchmarkSmallResponse(b *testing.B) {
	w, r := discardingClient{}, httptest.NewRequestWithContext(b.Context(), "GET", "/", nil)
	b.ReportAllocs()
	for b.Loop() {
		clear(w)
		if err := rowhttp.Respond(w, r, emptyDocument); err != nil {
			b.Fatal(err)
		}
	}
}
