package rows

import (
	"database/sql/driver"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/scalar"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// dataType is a type without its lengths, precisions and field names.
type dataType struct {
	name  string
	parts []dataType // an array's element, a map's key and value, or a row's fields
}

// typeNamed takes a type's name as the client gives it: in upper case, and for a
// container in full, such as ARRAY(ROW("A B" TIMESTAMP(3) WITH TIME ZONE)).
func typeNamed(typeName string) dataType {
	t, _ := parseType(Syntax.Lex(typeName))
	return t
}

// parseType reads the type that s begins with, up to a comma or a closing parenthesis.
func parseType(s sqltext.Tokens) (t dataType, rest sqltext.Tokens) {
	var words []string
	for ; len(s) > 0 && !s[0].Is(",", ")"); s = s[min(1, len(s)):] {
		if !s[0].Is("(") {
			words = append(words, s[0].Text)
			continue
		}
		for s.At(0).Is("(", ",") {
			if s = s[1:]; namesField(s) {
				s = s[1:]
			}
			var part dataType
			part, s = parseType(s)
			t.parts = append(t.parts, part)
		}
	}
	t.name = strings.Join(words, " ")
	return t, s
}

// namesField tells "DATE INTEGER", a field named date, from "INTERVAL DAY TO SECOND".
func namesField(s sqltext.Tokens) bool {
	return s.At(1).Kind == sqltext.Word && !s.At(1).Is("WITH", "DAY", "YEAR")
}

// isTime reports whether t is a date, a time or a timestamp.
func (t dataType) isTime() bool { return t.name == "DATE" || strings.HasPrefix(t.name, "TIME") }

// hasTimes is [dataType.isTime] at any depth.
func (t dataType) hasTimes() bool {
	return t.isTime() || slices.ContainsFunc(t.parts, dataType.hasTimes)
}

// column returns the rules for a column of this type.
func (t dataType) column(databaseType string, zone *time.Location) cursor.Column {
	c := cursor.Column{DatabaseType: databaseType, Type: t.word(), Encode: t.rule(zone)}
	if t.hasTimes() {
		c.Check = t.check
	}
	return c
}

// word names the JSON that [dataType.rule] writes.
func (t dataType) word() envelope.Type {
	switch t.name {
	case "UNKNOWN", "":
		return envelope.TypeAny
	case "BOOLEAN":
		return envelope.TypeBoolean
	case "TINYINT", "SMALLINT", "INTEGER", "BIGINT":
		return envelope.TypeInteger
	case "DECIMAL", "NUMBER":
		return envelope.TypeDecimal
	case "REAL", "DOUBLE":
		return envelope.TypeFloat
	case "CHAR", "VARCHAR", "UUID", "IPADDRESS", "TIME", "TIME WITH TIME ZONE",
		"INTERVAL YEAR TO MONTH", "INTERVAL DAY TO SECOND", "GEOMETRY", "SPHERICALGEOGRAPHY", "COLOR":
		return envelope.TypeText
	case "JSON", "VARIANT", "BINGTILE", "KDBTREE", "MAP", "ROW":
		return envelope.TypeJSON
	case "DATE":
		return envelope.TypeDate
	case "TIMESTAMP":
		return envelope.TypeTimestamp
	case "TIMESTAMP WITH TIME ZONE":
		return envelope.TypeInstant
	case "ARRAY":
		if len(t.parts) != 1 {
			return envelope.TypeAny
		}
		return envelope.Type(strings.TrimSuffix(string(t.parts[0].word()), "[]") + "[]")
	}
	return envelope.TypeBinary // VARBINARY, and sketches such as HYPERLOGLOG
}

// rule returns an encoder for both forms of a value. The client converts a
// column, and all of a container that has a row in it; the elements of any other
// container stay as the server's JSON has them. Instants are written in zone.
func (t dataType) rule(zone *time.Location) encode.Func {
	switch t.name {
	case "REAL":
		return float(32)
	case "DOUBLE":
		return float(64)
	case "JSON":
		return encode.JSON
	case "VARIANT", "BINGTILE", "KDBTREE":
		return structured
	case "DATE":
		return date
	case "TIME":
		return clock("15:04:05.999999999")
	case "TIME WITH TIME ZONE":
		return clock("15:04:05.999999999-07:00")
	case "TIMESTAMP":
		return timestamp
	case "TIMESTAMP WITH TIME ZONE":
		return instant(zone)
	case "ARRAY", "MAP", "ROW":
		return t.container(zone)
	}
	switch t.word() {
	case envelope.TypeInteger:
		return integer
	case envelope.TypeBinary:
		return binary
	}
	return encode.Value
}

func integer(dst []byte, v driver.Value) []byte {
	if n, ok := v.(json.Number); ok {
		return scalar.AppendDigits(dst, string(n))
	}
	return encode.Value(dst, v)
}

// float rounds once, from the server's digits. The client reads a REAL as a
// float64, and narrowing that would turn 7.038531e-26 into its neighbour.
func float(bits int) encode.Func {
	return func(dst []byte, v driver.Value) []byte {
		var digits string
		switch v := v.(type) {
		case json.Number:
			digits = string(v)
		case float64:
			if bits == 64 {
				return scalar.AppendFloat(dst, v, bits)
			}
			digits = strconv.FormatFloat(v, 'e', -1, 64)
		default: // NULL, or "NaN" or an infinity as we too spell it
			return encode.Value(dst, v)
		}
		f, err := strconv.ParseFloat(digits, bits)
		if err != nil {
			return scalar.AppendText(dst, digits)
		}
		return scalar.AppendFloat(dst, f, bits)
	}
}

func binary(dst []byte, v driver.Value) []byte {
	if text, ok := v.(string); ok {
		if b, err := base64.StdEncoding.DecodeString(text); err == nil {
			return scalar.AppendHex(dst, b)
		}
	}
	return encode.Value(dst, v)
}

// structured embeds a value that the client gives as a tree with a JSON form.
func structured(dst []byte, v driver.Value) []byte {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(v) != nil {
		return encode.Value(dst, v)
	}
	return scalar.AppendJSON(dst, text.String())
}
