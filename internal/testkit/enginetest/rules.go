package enginetest

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
)

// encoding returns options that give the column "name" this encoder.
func encoding(encoder encode.Func) rowjson.Options {
	return rowjson.Options{Types: true, Rules: &rowjson.Rules{Encoder: func(c rowjson.Column) (encode.Func, envelope.Type) {
		if c.Name != "name" {
			return nil, ""
		}
		return encoder, envelope.TypeJSON
	}}}
}

func (s Subject) testRules(t *testing.T) {
	const query = "SELECT id, nullif(name, 'b') AS name FROM t ORDER BY id"
	listed := encoding(func(dst []byte, v driver.Value) []byte {
		if v == nil {
			return append(dst, "[]"...)
		}
		return fmt.Appendf(dst, `[ "%s" ]`, v)
	})
	broken := map[string]encode.Func{
		"writes invalid JSON": func(dst []byte, _ driver.Value) []byte { return append(dst, `{"a":`...) },
		"writes two values":   func(dst []byte, _ driver.Value) []byte { return append(dst, `1,2`...) },
		"writes nothing":      func(dst []byte, _ driver.Value) []byte { return dst },
		"panics":              func([]byte, driver.Value) []byte { panic("oh no") },
	}
	renamed := rowjson.Options{Rules: &rowjson.Rules{Failure: func(error) *envelope.Error {
		return &envelope.Error{Code: envelope.NotFound, Summary: "no such report"}
	}}}

	for _, p := range s.openPaths(t, s.database(t)) {
		if p.write == nil {
			continue
		}
		e := p.run(t, listed, query)
		if result(e) != `[[1,["a"]],[2,[]],[3,["c"]]]` || slices.Index(e.Data[0].Types, envelope.TypeJSON) != 1 {
			t.Errorf("%s: got %s: %+v", p.name, result(e), e)
		}
		for fault, encoder := range broken {
			if e := p.run(t, encoding(encoder), query); e.ErrorCode != envelope.InternalError {
				t.Errorf("%s: an encoder that %s gave %q: %s", p.name, fault, e.ErrorCode, e.Summary)
			}
		}
		if e := p.run(t, renamed, "SELECT * FROM absent"); e.ErrorCode != envelope.NotFound || e.Summary != "no such report" {
			t.Errorf("%s: Rules.Failure gave %q: %s", p.name, e.ErrorCode, e.Summary)
		}
	}
}
