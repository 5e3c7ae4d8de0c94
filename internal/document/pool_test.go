//go:build !race

// The race detector makes sync.Pool drop buffers at random.

package document_test

import (
	"context"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/internal/document"
)

func TestHugeCellLeavesNoBufferInAnyPool(t *testing.T) {
	// A pool keeps what it holds through one collection and no more, so no other may run.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	cell := `[ "` + strings.Repeat("a", 8<<20) + `"]`
	for _, c := range []struct {
		name string
		rule encode.Func
		out  io.Writer
	}{
		{"streamed text", encode.Text, io.Discard},
		{"streamed JSON", encode.JSON, io.Discard},
		{"held text", encode.Text, nil},
	} {
		before := live()
		var doc document.Writer
		doc.Stream(context.Background(), c.out, document.Options{})
		doc.Begin(document.Header{Columns: []string{"cell"}})
		if doc.AddRow(c.rule(doc.StartRow(), cell)) != nil || doc.Flush() != nil {
			t.Fatal("the row was refused")
		}
		doc.End(nil)
		if c.out == nil {
			doc.Text("", nil)
		} else if err := doc.Finish(nil); err != nil {
			t.Fatal(err)
		}
		if kept := live() - before; kept > 2<<20 {
			t.Errorf("%s: %d bytes are still held", c.name, kept)
		}
	}
	runtime.KeepAlive(cell)
}
