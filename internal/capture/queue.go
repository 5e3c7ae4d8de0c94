package capture

import (
	"encoding/binary"
	"fmt"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
)

const (
	// maxWaiting bounds the bytes that wait in memory, for an earlier statement to end
	// or for an HTTP handler to return. Blocking instead would deadlock nested queries.
	maxWaiting = 64 << 20
	// stepSize is about what a waiting step or entry takes, besides its text.
	stepSize = 96
	// batchSize is how many bytes of waiting rows share a step.
	batchSize = 32 << 10
)

func (e *Entry) isFirst() bool { return len(e.recorder.queue) > 0 && e.recorder.queue[0] == e }

// inTurn runs write now if e is first in the queue, and otherwise once it is. size is about
// how many bytes write keeps in memory until then.
func (e *Entry) inTurn(size int, write func(*document.Writer) error) {
	if e.isFirst() {
		e.recorder.write(write)
		return
	}
	e.steps, e.batch = append(e.steps, write), nil
	e.hold(size + stepSize)
}

func (e *Entry) hold(size int) {
	e.waiting += size
	e.recorder.hold(size)
}

func (e *Entry) holdRow(row []byte) {
	if e.batch == nil || len(*e.batch) >= batchSize {
		batch := new([]byte)
		e.inTurn(0, func(d *document.Writer) error { return addRows(d, *batch) })
		e.batch = batch
	}
	before := cap(*e.batch)
	*e.batch = append(binary.AppendUvarint(*e.batch, uint64(len(row))), row...)
	e.hold(cap(*e.batch) - before)
}

func addRows(d *document.Writer, batch []byte) error {
	for len(batch) > 0 {
		length, n := binary.Uvarint(batch)
		end := n + int(length)
		if err := d.AddRow(append(d.StartRow(), batch[n:end]...)); err != nil {
			return err
		}
		batch = batch[end:]
	}
	return nil
}

// advance writes the waiting entries, up to the first one that is still open.
func (r *Recorder) advance() {
	for len(r.queue) > 0 {
		head := r.queue[0]
		for i, step := range head.steps {
			r.write(step)
			if r.stopped {
				return
			}
			head.steps[i] = nil
		}
		r.waiting -= head.waiting
		head.steps, head.batch, head.waiting = nil, nil, 0
		if !head.closed {
			return
		}
		r.queue[0], r.queue = nil, r.queue[1:]
		r.waiting -= stepSize
	}
}

// hold counts bytes that wait in memory.
func (r *Recorder) hold(size int) {
	r.waiting += size
	if err := r.checkMemory(); err != nil {
		r.stop(err)
	}
}

func (r *Recorder) checkMemory() error {
	var reason string
	switch {
	case r.waiting > maxWaiting:
		reason = "an earlier query's rows to be closed"
	case r.forClient && r.waiting+r.doc.Size() > maxWaiting:
		reason = "the handler's function to return. Query streams a result of any size"
	default:
		return nil
	}
	return &envelope.Error{Code: envelope.ResultTooLarge, Summary: fmt.Sprintf("over %d MiB of results are waiting for %s", maxWaiting>>20, reason)}
}
