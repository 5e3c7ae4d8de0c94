package cursor

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/scalar"
)

var knownTypes = []envelope.Type{
	envelope.TypeInteger, envelope.TypeDecimal, envelope.TypeFloat, envelope.TypeBoolean, envelope.TypeText, envelope.TypeBinary,
	envelope.TypeDate, envelope.TypeTimestamp, envelope.TypeInstant, envelope.TypeJSON, envelope.TypeAny,
}

// override gives c the encoder and the type that the program chooses, if it does.
func (p *Plan) override(c *Column) {
	defer func() {
		if cause := recover(); cause != nil {
			p.fail("Rules.Encoder panicked on the column %q: %v", c.Name, cause)
		}
	}()
	encoder, word := p.Override(*c)
	if encoder != nil {
		c.Encode, c.Custom = p.isolated(c.Name, encoder), true
	}
	switch {
	case word == "":
	case slices.Contains(knownTypes, envelope.Type(strings.TrimSuffix(string(word), "[]"))):
		c.Type = word
	default:
		p.fail("Rules.Encoder gave the column %q the type %q, which is not one of %q", c.Name, word, knownTypes)
	}
}

// isolated keeps a program's encoder from spoiling the document: it writes to a
// buffer of its own, and only one valid JSON value is copied from there.
func (p *Plan) isolated(name string, encoder encode.Func) encode.Func {
	scratch := make([]byte, 0, 256)
	return func(dst []byte, v driver.Value) (out []byte) {
		defer func() {
			if cause := recover(); cause != nil {
				p.fail("the encoder of the column %q panicked: %v", name, cause)
				out = dst
			}
		}()
		cell := encoder(scratch, v)
		if len(cell) > cap(scratch) {
			scratch = make([]byte, 0, len(cell)) // not cell itself, which may be the driver's
		}
		out, valid := scalar.AppendCheckedJSON(dst, cell)
		if !valid {
			p.fail("the encoder of the column %q wrote something that is not one JSON value", name)
			return dst
		}
		return out
	}
}

func (p *Plan) fail(format string, args ...any) {
	if p.err == nil {
		p.err = dberror.New(envelope.InternalError, fmt.Sprintf(format, args...), nil)
	}
}
