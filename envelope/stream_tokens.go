package envelope

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/goccy/go-json/jsontext"
)

// newDecoder is lenient because a JSON cell may repeat a key, or escape half of a surrogate pair.
func newDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func closes(k jsontext.Kind) bool { return k == ']' || k == '}' }

// object reads an object, and has member read each of its values.
func (s *streamDecoder) object(member func(key string) error) error {
	return s.elements('{', func(int) error {
		key, err := s.dec.ReadToken()
		if err != nil {
			return s.readError(err)
		}
		return member(key.String())
	})
}

// begin reads the bracket that opens an array or an object.
func (s *streamDecoder) begin(open jsontext.Kind) error {
	token, err := s.dec.ReadToken()
	if err != nil {
		return s.readError(err)
	}
	if token.Kind() != open {
		return fmt.Errorf("envelope: found %v where %v belongs, at byte %d", token.Kind(), open, s.dec.InputOffset())
	}
	return nil
}

// elements reads an array or an object, and has read take each element or member.
func (s *streamDecoder) elements(open jsontext.Kind, read func(i int) error) error {
	if err := s.begin(open); err != nil {
		return err
	}
	for i := 0; ; i++ {
		if next := s.dec.PeekKind(); closes(next) || next == 0 { // 0 stands for an error, which ReadToken returns
			_, err := s.dec.ReadToken()
			return s.readError(err)
		}
		if err := read(i); err != nil {
			return err
		}
	}
}

func (s *streamDecoder) unmarshal(dst any) error {
	value, err := s.dec.ReadValue()
	if err == nil {
		err = json.Unmarshal(value, dst)
	}
	return s.readError(err)
}

func (s *streamDecoder) skip() error { return s.readError(s.dec.SkipValue()) }

func (s *streamDecoder) readError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("envelope: the document is cut off: %w", io.ErrUnexpectedEOF)
	}
	return fmt.Errorf("envelope: reading the document: %w", err)
}
