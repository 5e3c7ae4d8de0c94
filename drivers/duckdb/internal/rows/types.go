package rows

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// typeJSON has no id in DuckDB, for which JSON is a VARCHAR by another name.
const typeJSON mapping.Type = 255

// kinds has the driver's name and the word of "types" for every type that has a rule.
var kinds = map[mapping.Type]struct {
	name string
	word envelope.Type
}{
	mapping.TypeSQLNull:     {"SQLNULL", envelope.TypeAny},
	mapping.TypeBoolean:     {"BOOLEAN", envelope.TypeBoolean},
	mapping.TypeTinyInt:     {"TINYINT", envelope.TypeInteger},
	mapping.TypeSmallInt:    {"SMALLINT", envelope.TypeInteger},
	mapping.TypeInteger:     {"INTEGER", envelope.TypeInteger},
	mapping.TypeBigInt:      {"BIGINT", envelope.TypeInteger},
	mapping.TypeHugeInt:     {"HUGEINT", envelope.TypeInteger},
	mapping.TypeUTinyInt:    {"UTINYINT", envelope.TypeInteger},
	mapping.TypeUSmallInt:   {"USMALLINT", envelope.TypeInteger},
	mapping.TypeUInteger:    {"UINTEGER", envelope.TypeInteger},
	mapping.TypeUBigInt:     {"UBIGINT", envelope.TypeInteger},
	mapping.TypeUHugeInt:    {"UHUGEINT", envelope.TypeInteger},
	mapping.TypeBigNum:      {"BIGNUM", envelope.TypeInteger},
	mapping.TypeDecimal:     {"DECIMAL", envelope.TypeDecimal},
	mapping.TypeFloat:       {"FLOAT", envelope.TypeFloat},
	mapping.TypeDouble:      {"DOUBLE", envelope.TypeFloat},
	mapping.TypeVarchar:     {"VARCHAR", envelope.TypeText},
	mapping.TypeEnum:        {"ENUM", envelope.TypeText},
	mapping.TypeUUID:        {"UUID", envelope.TypeText},
	mapping.TypeBit:         {"BIT", envelope.TypeText},
	mapping.TypeInterval:    {"INTERVAL", envelope.TypeText},
	mapping.TypeTime:        {"TIME", envelope.TypeText},
	mapping.TypeTimeNS:      {"TIME_NS", envelope.TypeText},
	mapping.TypeTimeTZ:      {"TIMETZ", envelope.TypeText},
	mapping.TypeBlob:        {"BLOB", envelope.TypeBinary},
	mapping.TypeGeometry:    {"GEOMETRY", envelope.TypeBinary},
	mapping.TypeDate:        {"DATE", envelope.TypeDate},
	mapping.TypeTimestamp:   {"TIMESTAMP", envelope.TypeTimestamp},
	mapping.TypeTimestampS:  {"TIMESTAMP_S", envelope.TypeTimestamp},
	mapping.TypeTimestampMS: {"TIMESTAMP_MS", envelope.TypeTimestamp},
	mapping.TypeTimestampNS: {"TIMESTAMP_NS", envelope.TypeTimestamp},
	mapping.TypeTimestampTZ: {"TIMESTAMPTZ", envelope.TypeInstant},
	typeJSON:                {"JSON", envelope.TypeJSON},
	mapping.TypeStruct:      {"STRUCT", envelope.TypeJSON},
	mapping.TypeMap:         {"MAP", envelope.TypeJSON},
	mapping.TypeUnion:       {"UNION", envelope.TypeJSON},
	mapping.TypeList:        {},
	mapping.TypeArray:       {},
}

var idsByName = func() map[string]mapping.Type {
	ids := map[string]mapping.Type{}
	for id, kind := range kinds {
		if kind.name != "" {
			ids[kind.name] = id
		}
	}
	return ids
}()

// dataType is a column's type, or a part of it.
type dataType struct {
	id           mapping.Type
	width, scale int // of a DECIMAL
	length       int // of an ARRAY
	// parts are a list's element, a map's key and value, or the fields of a STRUCT
	// or a UNION, which have names and JSON keys too.
	parts []dataType
	names []string
	keys  document.Keys

	// Only typeOf sets these.
	storage mapping.Type // the integer that holds a DECIMAL or an ENUM
	labels  []string     // of an ENUM
}

// typeOf reads and destroys logical.
func typeOf(logical mapping.LogicalType) dataType {
	defer mapping.DestroyLogicalType(&logical)
	t := dataType{id: mapping.GetTypeId(logical)}
	switch t.id {
	case mapping.TypeVarchar:
		if mapping.LogicalTypeGetAlias(logical) == "JSON" {
			t.id = typeJSON
		}
	case mapping.TypeDecimal:
		t.width, t.scale = int(mapping.DecimalWidth(logical)), int(mapping.DecimalScale(logical))
		t.storage = mapping.DecimalInternalType(logical)
	case mapping.TypeEnum:
		t.storage, t.labels = mapping.EnumInternalType(logical), make([]string, mapping.EnumDictionarySize(logical))
		for i := range t.labels {
			t.labels[i] = mapping.EnumDictionaryValue(logical, mapping.IdxT(i))
		}
	case mapping.TypeList:
		t.parts = []dataType{typeOf(mapping.ListTypeChildType(logical))}
	case mapping.TypeArray:
		t.parts, t.length = []dataType{typeOf(mapping.ArrayTypeChildType(logical))}, int(mapping.ArrayTypeArraySize(logical))
	case mapping.TypeMap:
		t.parts = []dataType{typeOf(mapping.MapTypeKeyType(logical)), typeOf(mapping.MapTypeValueType(logical))}
	case mapping.TypeStruct:
		for i := range uint64(mapping.StructTypeChildCount(logical)) {
			t.names = append(t.names, mapping.StructTypeChildName(logical, mapping.IdxT(i)))
			t.parts = append(t.parts, typeOf(mapping.StructTypeChildType(logical, mapping.IdxT(i))))
		}
	case mapping.TypeUnion:
		for i := range uint64(mapping.UnionTypeMemberCount(logical)) {
			t.names = append(t.names, mapping.UnionTypeMemberName(logical, mapping.IdxT(i)))
			t.parts = append(t.parts, typeOf(mapping.UnionTypeMemberType(logical, mapping.IdxT(i))))
		}
	}
	t.keys = keysOf(t.names)
	return t
}

// unnamedField names the fields of a struct such as row(1, 2).
func unnamedField(i int) string { return "field" + strconv.Itoa(i) }

func keysOf(names []string) document.Keys {
	if names == nil {
		return nil
	}
	names = slices.Clone(names)
	for i, name := range names {
		if name == "" {
			names[i] = unnamedField(i)
		}
	}
	return document.Options{RowFormat: envelope.Records}.Keys(names)
}

// parseType reads what [dataType.String] and the driver write.
func parseType(name string) dataType {
	if id, ok := idsByName[name]; ok {
		return dataType{id: id}
	}
	t, _ := parseTypeAt(Syntax.Lex(name), 0)
	return t
}

func parseTypeAt(s sqltext.Tokens, i int) (t dataType, end int) {
	if s.At(i).Kind == sqltext.Word { // the driver leaves out the name of a type that it does not know
		t.id = idsByName[s.At(i).Text]
		i++
	}
	switch {
	case !s.At(i).Is("("):
	case t.id == mapping.TypeDecimal:
		t.width, _ = strconv.Atoi(s.At(i + 1).Text)
		t.scale, _ = strconv.Atoi(s.At(i + 3).Text)
		i += len("(w,s)")
	default:
		for s.At(i).Is("(", ",") {
			i++
			if t.id != mapping.TypeMap {
				t.names = append(t.names, s.At(i).Text)
				i++
			}
			var part dataType
			part, i = parseTypeAt(s, i)
			t.parts = append(t.parts, part)
		}
		t.keys = keysOf(t.names)
		i++
	}
	for s.At(i).Is("[") {
		t = dataType{id: mapping.TypeList, parts: []dataType{t}}
		if length, err := strconv.Atoi(s.At(i + 1).Text); err == nil {
			t.id, t.length = mapping.TypeArray, length
			i++
		}
		i += len("[]")
	}
	return t, i
}

// String returns the type's name as the driver writes it, except that JSON keeps
// its name within another type.
func (t *dataType) String() string {
	switch t.id {
	case mapping.TypeDecimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.width, t.scale)
	case mapping.TypeList:
		return t.parts[0].String() + "[]"
	case mapping.TypeArray:
		return fmt.Sprintf("%s[%d]", &t.parts[0], t.length)
	case mapping.TypeMap, mapping.TypeStruct, mapping.TypeUnion:
		parts := make([]string, len(t.parts))
		for i := range parts {
			parts[i] = t.parts[i].String()
			if t.names != nil {
				parts[i] = Syntax.QuoteName(t.names[i]) + " " + parts[i]
			}
		}
		return kinds[t.id].name + "(" + strings.Join(parts, ", ") + ")"
	case mapping.TypeVariant:
		return "VARIANT"
	}
	return kinds[t.id].name
}

func (t *dataType) word() envelope.Type {
	kind, known := kinds[t.id]
	switch {
	case t.id == mapping.TypeList || t.id == mapping.TypeArray:
		return envelope.Type(strings.TrimSuffix(string(t.parts[0].word()), "[]") + "[]")
	case !known:
		return envelope.TypeAny
	}
	return kind.word
}

// has reports whether t, or any part of it, is of a type that matches.
func (t *dataType) has(matches func(mapping.Type) bool) bool {
	return matches(t.id) || slices.ContainsFunc(t.parts, func(part dataType) bool { return part.has(matches) })
}

func hasNoRule(id mapping.Type) bool {
	_, known := kinds[id]
	return !known
}
