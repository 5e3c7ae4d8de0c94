package document

import (
	"slices"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/origin"
)

// Check returns the failure, if any, of a document that would otherwise succeed with this
// summary: a refused result, too few rows or too many bytes. Call it before a commit.
func (d *Writer) Check(summary string) *envelope.Error {
	switch {
	case d.refusal != nil:
		return d.refusal
	case d.page != nil && !d.hasResult:
		return misuse("A Page needs a statement that returns rows.")
	case d.rows < d.MinRows, d.rows == 0 && d.Format == Object && d.hasResult:
		return d.tooFewRows()
	case d.affected < int64(d.MinRowsAffected):
		return d.tooFewAffected()
	case d.MaxBytes > 0 && d.Size()+d.frameSize(summary) > d.MaxBytes:
		return d.TooManyBytes(-1)
	}
	return nil
}

// frameSize returns how many bytes a successful document has yet to add around its data.
func (d *Writer) frameSize(summary string) int {
	return len(d.appendTail(d.appendHead(nil, summary, ""), summary, ""))
}

// Finish ends a streamed document, as a success if failure is nil. It returns
// the writer's error, or else the failure that the document reports.
func (d *Writer) Finish(failure *envelope.Error) error {
	defer d.release()
	summary := d.Summary()
	if failure == nil {
		failure = d.Check(summary)
	}
	if failure != nil {
		origin.MarkReported(failure, failure.Summary)
	}
	data := d.close(summary, failure)
	d.reportStats()
	if d.response != nil {
		d.handOver(failure, data)
	} else {
		d.write()
	}
	switch {
	case d.outErr != nil:
		return d.outErr
	case failure != nil:
		return failure
	}
	return nil
}

// close completes the document in the buffer, and returns how many of its bytes are data.
func (d *Writer) close(summary string, failure *envelope.Error) int {
	if d.Format.Plain() {
		return d.closePlain(failure)
	}
	if d.open {
		d.EndPartial()
	}
	var code envelope.Code
	if failure != nil {
		summary, code = failure.Summary, failure.Code
	}
	// The head is built past the end of the data, since a buffer given to appendHead would be allocated.
	data := len(d.buf)
	d.buf = d.appendHead(d.buf, summary, code)
	head := append(make([]byte, 0, 128), d.buf[data:]...)
	d.buf = d.appendTail(slices.Insert(d.buf[:data], 0, head...), summary, code)
	return data
}

// closePlain leaves nothing to write for a failure, unless a part has been sent.
func (d *Writer) closePlain(failure *envelope.Error) int {
	data := len(d.buf)
	switch {
	case failure == nil:
		d.buf = d.appendPlainEnd(d.buf)
	case d.sent > 0:
		d.buf = d.AppendFailedEnd(d.buf, failure)
	default:
		d.buf, d.rows, data = d.buf[:0], 0, 0
	}
	return data
}

// appendHead appends what precedes an envelope's data, unless Flush has sent a head.
func (d *Writer) appendHead(dst []byte, summary string, code envelope.Code) []byte {
	if d.sent > 0 || d.Format.Plain() {
		return dst
	}
	dst = appendSuccess(append(dst, '{'), code)
	dst = appendString(append(dst, `,"tool":`...), d.Tool)
	dst = appendString(append(dst, `,"summary":`...), summary)
	return append(dst, `,"data":[`...)
}

// appendTail appends what follows the data.
func (d *Writer) appendTail(dst []byte, summary string, code envelope.Code) []byte {
	switch {
	case d.Format.Plain():
		return d.appendPlainEnd(dst)
	case d.sent > 0:
		dst = appendVerdictLast(dst, summary, code)
	default:
		dst = appendErrorCode(append(dst, ']'), code)
	}
	if d.Out != nil {
		dst = append(dst, '\n')
	}
	return dst
}

// appendVerdictLast ends an envelope whose head was sent without the verdict.
func appendVerdictLast(dst []byte, summary string, code envelope.Code) []byte {
	dst = appendSuccess(append(dst, "],"...), code)
	return appendErrorCode(appendString(append(dst, `,"summary":`...), summary), code)
}

func appendErrorCode(dst []byte, code envelope.Code) []byte {
	if code == "" {
		return append(dst, `,"errorCode":null}`...)
	}
	return append(appendString(append(dst, `,"errorCode":`...), string(code)), '}')
}

func appendSuccess(dst []byte, code envelope.Code) []byte {
	if code == "" {
		return append(dst, `"success":true`...)
	}
	return append(dst, `"success":false`...)
}
