package rows

import (
	"database/sql/driver"
	"strings"
	"time"
	"unsafe"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/scalar"
)

// wireFunc appends one value, given as the server sent it, as JSON.
type wireFunc func(dst, src []byte) []byte

// codec is one type's value rule, for each form that its values come in.
type codec struct {
	jsonType envelope.Type
	text     wireFunc
	binary   wireFunc    // nil if the type is only asked for as text
	value    encode.Func // for a value that has been through a driver's own rows
	plain    bool        // text is scalar.AppendText, which the hot loops call directly
}

var (
	textCodec      = stringCodec(envelope.TypeText, nil, encode.Text)
	numericCodec   = stringCodec(envelope.TypeDecimal, binaryNumeric, encode.Text)
	byteaCodec     = &codec{jsonType: envelope.TypeBinary, text: textBytea, binary: scalar.AppendHex, value: encode.Value}
	jsonCodec      = newCodec(envelope.TypeJSON, scalar.AppendJSON[[]byte], nil, encode.Value)
	boolCodec      = newCodec(envelope.TypeBoolean, textBool, binaryBool, encode.Value)
	intCodec       = newCodec(envelope.TypeInteger, scalar.AppendDigits[[]byte], binaryInt, encode.Value)
	uint32Codec    = newCodec(envelope.TypeInteger, scalar.AppendDigits[[]byte], binaryUint32, encode.Value)
	digitsCodec    = newCodec(envelope.TypeInteger, scalar.AppendDigits[[]byte], nil, encode.Value)
	float4Codec    = newCodec(envelope.TypeFloat, textFloat(32), binaryFloat, encode.Float32)
	float8Codec    = newCodec(envelope.TypeFloat, textFloat(64), binaryFloat, encode.Value)
	dateCodec      = newCodec(envelope.TypeDate, textTime(scalar.AppendDate), binaryDate, encode.Date)
	timestampCodec = newCodec(envelope.TypeTimestamp, textTime(scalar.AppendTimestamp), binaryTime(false), encode.Timestamp)
	instantCodec   = newCodec(envelope.TypeInstant, textTime(scalar.AppendInstant), binaryTime(true), encode.Value)
	offsetCodec    = newCodec(envelope.TypeInstant, textWithOffset, binaryTime(true), encodeWithOffset)
)

// newCodec is for a type that a driver gives either as the server's text, or as the Go value that parsed takes.
func newCodec(jsonType envelope.Type, text, binary wireFunc, parsed encode.Func) *codec {
	return &codec{jsonType: jsonType, text: text, binary: binary, value: func(dst []byte, v driver.Value) []byte {
		switch v := v.(type) {
		case []byte:
			return text(dst, v)
		case string:
			return text(dst, unsafe.Slice(unsafe.StringData(v), len(v))) // a wireFunc only reads src
		}
		return parsed(dst, v)
	}}
}

// stringCodec is for a type whose JSON is the server's text, as a string.
func stringCodec(jsonType envelope.Type, binary wireFunc, value encode.Func) *codec {
	return &codec{jsonType: jsonType, text: scalar.AppendText[[]byte], binary: binary, value: value, plain: true}
}

func arrayOf(element *codec, delimiter byte) *codec {
	jsonType := envelope.Type(strings.TrimSuffix(string(element.jsonType), "[]") + "[]")
	return newCodec(jsonType, textArray(element.text, delimiter), nil, encode.Value)
}

func (c *codec) column(typeName string) cursor.Column {
	return cursor.Column{DatabaseType: typeName, Type: c.jsonType, Encode: c.value}
}

// builtins are the types whose OIDs are the same on every server. [userTypes] has the others.
var builtins = []struct {
	name       string
	oid, array uint32
	codec      *codec
}{
	{"JSON", 114, 199, jsonCodec},
	{"XID8", 5069, 271, digitsCodec},
	{"BOOL", 16, 1000, boolCodec},
	{"BYTEA", 17, 1001, byteaCodec},
	{"INT2", 21, 1005, intCodec},
	{"INT4", 23, 1007, intCodec},
	{"XID", 28, 1011, uint32Codec},
	{"CID", 29, 1012, uint32Codec},
	{"INT8", 20, 1016, intCodec},
	{"FLOAT4", 700, 1021, float4Codec},
	{"FLOAT8", 701, 1022, float8Codec},
	{"OID", 26, 1028, uint32Codec},
	{"TIMESTAMP", 1114, 1115, timestampCodec},
	{"DATE", 1082, 1182, dateCodec},
	{"TIMESTAMPTZ", 1184, 1185, instantCodec},
	{"NUMERIC", 1700, 1231, numericCodec},
	{"JSONB", 3802, 3807, jsonCodec},
	{"UUID", 2950, 2951, stringCodec(envelope.TypeText, binaryUUID, encode.Text)},
	{"INET", 869, 1041, stringCodec(envelope.TypeText, binaryAddress, encode.Text)},
	{"CIDR", 650, 651, stringCodec(envelope.TypeText, binaryAddress, encode.Text)},
	{"TIME", 1083, 1183, stringCodec(envelope.TypeText, binaryClock, encodeClock(false))},
	{"TIMETZ", 1266, 1270, stringCodec(envelope.TypeText, nil, encodeClock(true))},
	{"INTERVAL", 1186, 1187, stringCodec(envelope.TypeText, binaryInterval, encode.Text)},

	{"XML", 142, 143, textCodec}, {"LINE", 628, 629, textCodec},
	{"CIRCLE", 718, 719, textCodec}, {"MACADDR8", 774, 775, textCodec}, {"MONEY", 790, 791, textCodec},
	{"CHAR", 18, 1002, textCodec}, {"NAME", 19, 1003, textCodec}, {"INT2VECTOR", 22, 1006, textCodec},
	{"REGPROC", 24, 1008, textCodec}, {"TEXT", 25, 1009, textCodec}, {"TID", 27, 1010, textCodec},
	{"OIDVECTOR", 30, 1013, textCodec}, {"BPCHAR", 1042, 1014, textCodec}, {"VARCHAR", 1043, 1015, textCodec},
	{"POINT", 600, 1017, textCodec}, {"LSEG", 601, 1018, textCodec}, {"PATH", 602, 1019, textCodec},
	{"BOX", 603, 1020, textCodec}, {"POLYGON", 604, 1027, textCodec}, {"ACLITEM", 1033, 1034, textCodec},
	{"MACADDR", 829, 1040, textCodec}, {"CSTRING", 2275, 1263, textCodec},
	{"BIT", 1560, 1561, textCodec}, {"VARBIT", 1562, 1563, textCodec},
	{"REFCURSOR", 1790, 2201, textCodec}, {"REGPROCEDURE", 2202, 2207, textCodec}, {"REGOPER", 2203, 2208, textCodec},
	{"REGOPERATOR", 2204, 2209, textCodec}, {"REGCLASS", 2205, 2210, textCodec}, {"REGTYPE", 2206, 2211, textCodec},
	{"RECORD", 2249, 2287, textCodec}, {"TXID_SNAPSHOT", 2970, 2949, textCodec},
	{"PG_LSN", 3220, 3221, textCodec}, {"TSVECTOR", 3614, 3643, textCodec}, {"GTSVECTOR", 3642, 3644, textCodec},
	{"TSQUERY", 3615, 3645, textCodec}, {"REGCONFIG", 3734, 3735, textCodec}, {"REGDICTIONARY", 3769, 3770, textCodec},
	{"INT4RANGE", 3904, 3905, textCodec}, {"NUMRANGE", 3906, 3907, textCodec}, {"TSRANGE", 3908, 3909, textCodec},
	{"TSTZRANGE", 3910, 3911, textCodec}, {"DATERANGE", 3912, 3913, textCodec}, {"INT8RANGE", 3926, 3927, textCodec},
	{"JSONPATH", 4072, 4073, textCodec}, {"REGNAMESPACE", 4089, 4090, textCodec}, {"REGROLE", 4096, 4097, textCodec},
	{"REGCOLLATION", 4191, 4192, textCodec}, {"PG_SNAPSHOT", 5038, 5039, textCodec}, {"INT4MULTIRANGE", 4451, 6150, textCodec},
	{"NUMMULTIRANGE", 4532, 6151, textCodec}, {"TSMULTIRANGE", 4533, 6152, textCodec}, {"TSTZMULTIRANGE", 4534, 6153, textCodec},
	{"DATEMULTIRANGE", 4535, 6155, textCodec}, {"INT8MULTIRANGE", 4536, 6157, textCodec},
}

// These index builtins and their arrays. A name is the server's in upper case, as lib/pq gives it.
var (
	builtInCodecs = map[uint32]*codec{}
	builtInNames  = map[uint32]string{}
	builtInOIDs   = map[string]uint32{}
)

func init() {
	add := func(oid uint32, name string, c *codec) {
		builtInCodecs[oid], builtInNames[oid], builtInOIDs[name] = c, name, oid
	}
	for _, t := range builtins {
		array := arrayOf(t.codec, delimiterOf(t.oid))
		if t.codec.binary != nil {
			array.binary = binaryArray(t.codec.binary)
			askForBinary(t.oid, t.array)
		}
		add(t.oid, t.name, t.codec)
		add(t.array, "_"+t.name, array)
	}
}

// delimiterOf returns what separates a type's values in an array's text.
func delimiterOf(oid uint32) byte {
	if oid == pgtype.BoxOID {
		return ';'
	}
	return ','
}

func codecOf(oid uint32) *codec {
	if c, ok := builtInCodecs[oid]; ok {
		return c
	}
	return textCodec
}

// encodeClock gives back the server's text for a time of day, which lib/pq turns
// into a time.Time on 1 January of year 0, or on the 2nd for 24:00.
func encodeClock(zoned bool) encode.Func {
	return func(dst []byte, v driver.Value) []byte {
		t, ok := v.(time.Time)
		if !ok {
			return encode.Text(dst, v)
		}
		text := t.Format("15:04:05.999999")
		if t.Day() == 2 {
			text = "24:00:00"
		}
		if zoned {
			text += strings.TrimSuffix(strings.TrimSuffix(t.Format("-07:00:00"), ":00"), ":00")
		}
		return scalar.AppendText(dst, text)
	}
}
