package envelope

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"
	"slices"
	"strconv"

	"github.com/goccy/go-json/jsontext"
)

// DecodeStream reads one document from r, and yields its rows as [Decode] would return
// them. It holds one row at a time. The document is an envelope, of which it yields the
// first result, or it is an array of rows, NDJSON or one object. An empty input is
// NDJSON without rows, so check the status of an HTTP response too.
//
// Outside an envelope a compact row has no column names, so T must be a slice.
//
// An error is the last thing that it yields. A failed verdict is an [*Error], and
// can follow any number of rows. A document that is cut off gives an error that
// wraps [io.ErrUnexpectedEOF], or else r's own. So the rows are complete only when
// the loop has ended without an error.
func DecodeStream[T any](r io.Reader) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var row T
		s := streamDecoder{row: reflect.ValueOf(&row).Elem(), yield: func() bool { return yield(row, nil) }}
		if err := s.read(r); err != nil && !errors.Is(err, errStopped) {
			var zero T
			yield(zero, err)
		}
	}
}

// errStopped unwinds the decoder when the caller leaves its loop.
var errStopped = errors.New("stopped")

type streamDecoder struct {
	dec   *jsontext.Decoder
	row   reflect.Value // filled before each call of yield
	yield func() bool
	plan  rowPlan // nil until the columns have been read
	rows  int
}

func (s *streamDecoder) read(r io.Reader) (err error) {
	if err := checkRowType(s.row.Type()); err != nil {
		return err
	}
	layout, r := detectLayout(r)
	s.dec = newDecoder(r)
	switch layout {
	case envelopeLayout:
		err = s.envelope()
	case arrayLayout:
		err = s.elements('[', func(int) error { return s.bareRow() })
	case linesLayout:
		for err == nil && s.dec.PeekKind() != 0 { // 0 stands for the end or an error, which ReadToken returns
			err = s.bareRow()
		}
	}
	if err != nil {
		return err
	}
	switch _, err := s.dec.ReadToken(); {
	case err == nil:
		return errors.New("envelope: more JSON follows the document")
	case err != io.EOF: //nolint:errorlint // the decoder returns it bare at the end of its input
		return s.readError(err)
	}
	return nil
}

// bareRow reads a row outside an envelope. The first one shows what the columns are.
func (s *streamDecoder) bareRow() error {
	if s.plan != nil {
		return s.nextRow()
	}
	first, err := s.dec.ReadValue()
	if err != nil {
		return s.readError(err)
	}
	var columns []string
	var cells Row
	switch {
	case first.Kind() == '{':
		columns, _ = members(first)
	case first.Kind() != '[' || json.Unmarshal(first, &cells) != nil:
		return fmt.Errorf("envelope: found %.60s where a row belongs", first)
	case s.row.Kind() != reflect.Slice:
		return fmt.Errorf("envelope: the rows have no column names, so they decode only into a slice, and not into %v", s.row.Type())
	}
	for i := range cells {
		columns = append(columns, strconv.Itoa(i+1))
	}
	if s.plan, err = planRows(s.row.Type(), columns); err != nil {
		return err
	}
	rest := s.dec // the first row is read again, now that there is a plan
	defer func() { s.dec = rest }()
	s.dec = newDecoder(bytes.NewReader(first))
	return s.nextRow()
}

func (s *streamDecoder) envelope() error {
	var e Envelope
	var hasVerdict, hasData bool
	err := s.object(func(key string) error {
		switch key {
		case "success":
			hasVerdict = true
			return s.unmarshal(&e.Success)
		case "summary":
			return s.unmarshal(&e.Summary)
		case "errorCode":
			return s.unmarshal(&e.ErrorCode)
		case "data":
			hasData = true
			return s.data()
		}
		return s.skip()
	})
	switch {
	case err != nil:
		return err
	case !hasVerdict || !hasData:
		return errors.New(`envelope: the JSON is not an envelope: it lacks "success" or "data"`)
	}
	return e.Err()
}

func (s *streamDecoder) data() error {
	return s.elements('[', func(i int) error {
		if i > 0 {
			return s.skip()
		}
		return s.object(s.resultMember)
	})
}

func (s *streamDecoder) resultMember(key string) (err error) {
	switch key {
	case "columns":
		var columns []string
		if err := s.unmarshal(&columns); err != nil {
			return err
		}
		s.plan, err = planRows(s.row.Type(), columns)
		return err
	case "rows":
		if s.plan == nil {
			return errors.New(`envelope: the result has no "columns" before its "rows"`)
		}
		return s.elements('[', func(int) error { return s.nextRow() })
	}
	return s.skip()
}

// nextRow reads a row and yields it. It knows the number of cells, so it does not peek at each.
func (s *streamDecoder) nextRow() error {
	s.rows++
	s.plan.reset(s.row)
	open := jsontext.Kind('[')
	if s.dec.PeekKind() == '{' {
		open = '{'
	}
	if err := s.begin(open); err != nil {
		return err
	}
	for i := range s.plan {
		if open == '{' {
			var err error
			if i, err = s.readKey(i); err != nil {
				return err
			}
		}
		cell, err := s.dec.ReadValue()
		if err != nil {
			return s.cellError(err)
		}
		if err := s.plan[i].set(s.row, cell, s.rows); err != nil {
			return err
		}
	}
	switch end, err := s.dec.ReadToken(); {
	case err != nil:
		return s.readError(err)
	case !closes(end.Kind()):
		return s.plan.wrongWidth(s.rows)
	case !s.yield():
		return errStopped
	}
	return nil
}

// cellError is readError where the cause may be that the row has ended.
func (s *streamDecoder) cellError(err error) error {
	if closes(s.dec.PeekKind()) {
		return s.plan.wrongWidth(s.rows)
	}
	return s.readError(err)
}

// readKey reads a key of a record and returns its column, which is the i'th unless
// something has reordered the keys on their way.
func (s *streamDecoder) readKey(i int) (int, error) {
	quoted, err := s.dec.ReadValue()
	if err != nil {
		return 0, s.cellError(err)
	}
	if string(quoted) == s.plan[i].quoted {
		return i, nil
	}
	key, _ := textOf(quoted) // a key that cannot be unquoted matches no column
	i = slices.IndexFunc(s.plan, func(c columnPlan) bool { return c.key == string(key) })
	if i < 0 {
		return 0, fmt.Errorf("envelope: row %d has the key %.60s, which is not a column", s.rows, quoted)
	}
	return i, nil
}
