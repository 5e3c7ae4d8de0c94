package rows

import (
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
	"pgregory.net/rapid"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// -rapid.seed=0 on the command line draws new values.
func init() { _ = flag.Set("rapid.seed", "1") }

func printed[V any](format string, g *rapid.Generator[V]) *rapid.Generator[string] {
	return rapid.Map(g, func(v V) string { return fmt.Sprintf(format, v) })
}

func or(g *rapid.Generator[string], edges ...string) *rapid.Generator[string] {
	return rapid.OneOf(g, g, rapid.SampledFrom(edges))
}

var (
	someText = or(rapid.Map(rapid.String(), func(s string) string { return strings.ReplaceAll(s, "\x00", "") }),
		"", "NULL", "null", " ", `{"a\,}`, ";")
	someJSON = or(rapid.Map(rapid.MapOf(someText, rapid.SliceOf(rapid.OneOf(someText.AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny()))),
		func(m map[string][]any) string {
			text, _ := json.MarshalIndent(m, "", "\t")
			return string(text)
		}), "null", `""`, "1.10", "[ ]")
	someAddress = or(rapid.StringMatching(`(1?[0-9]{1,2}\.){3}[0-9](/[12]?[0-9])?|((0|0|0|ffff|[0-9a-f]{1,4}):){7}(0|1|[0-9a-f]{4})(/[1-9]?[0-9])?`),
		"::", "::1", "::2", "::0.1.0.0", "::1.2.3.4/100", "::ffff:1.2.3.4", "::ffff:0:0", "::100", "1:0:0:2:0:0:3:4", "1:0:2:3:4:5:6:7")
	someDay   = `(000[1-9]|19[0-9]{2}|20[0-9]{2}|[1-3][0-9]{3})-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])`
	someClock = `([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,6})?`
)

// literals draws the input text of a type for every codec.
var literals = map[string]*rapid.Generator[string]{
	"bool":   printed("%t", rapid.Bool()),
	"bytea":  printed(`\x%x`, rapid.SliceOfN(rapid.Byte(), 0, 100)),
	"int2":   printed("%d", rapid.Int16()),
	"int4":   printed("%d", rapid.Int32()),
	"int8":   printed("%d", rapid.Int64()),
	"oid":    printed("%d", rapid.Uint32()),
	"xid":    printed("%d", rapid.Uint32()),
	"cid":    printed("%d", rapid.Uint32()),
	"xid8":   printed("%d", rapid.Uint64()),
	"float4": or(printed("%g", rapid.OneOf(rapid.Float32(), rapid.Map(rapid.Uint32(), math.Float32frombits))), "NaN", "-Infinity", "-0", "0.1"),
	"float8": or(printed("%g", rapid.OneOf(rapid.Float64(), rapid.Map(rapid.Uint64(), math.Float64frombits))), "NaN", "Infinity", "-0", "1e23"),
	"numeric": or(rapid.StringMatching(`-?([0-9]{1,24}(\.[0-9]{0,20}0{0,9})?(e-?[0-9]{1,2})?|[0-9]{1,4}(0000|[0-9]{0,5})\.[0-9]{0,5})`),
		"NaN", "Infinity", "-Infinity", "0", "0.000", "10000", "0.0001", "-0.50", "99999999.9999", "0.00001", "1e300"),
	"date":        or(rapid.StringMatching(someDay+`( BC)?`), "infinity", "-infinity", "2024-02-29", "5874897-12-31", "4713-01-01 BC"),
	"timestamp":   or(rapid.StringMatching(someDay+" "+someClock+`( BC)?`), "infinity", "-infinity", "294276-12-31 23:59:59.999999"),
	"timestamptz": or(rapid.StringMatching(someDay+" "+someClock+`[+-]0[0-9](:30)?( BC)?`), "infinity", "-infinity", "1999-12-31 23:59:59.999999Z"),
	"time":        or(rapid.StringMatching(someClock), "24:00"),
	"uuid":        rapid.StringMatching(`[0-9a-fA-F]{32}`),
	"inet":        someAddress,
	"cidr":        or(rapid.StringMatching(`(1?[0-9]{1,2}\.){3}0/(2[4-9]|3[0-2])|([0-9a-f]{1,4}:|0:){4}:/(64|96|128)`), "::/0", "::ffff:1.2.3.0/120", "::1.2.3.4", "::1"),
	"interval": or(rapid.StringMatching(`([+-](0|1|[0-9]{1,6}) years )?([+-](0|1|[0-9]) mons )?([+-](0|1|[0-9]{1,8}) days )?[+-]([0-9]{1,7}:[0-5][0-9]:[0-5][0-9](\.[0-9]{1,6})?|0:00)`),
		"0", "-1 day", "1 year 1 mon 1 day", "-0.000001 s", "-2147483648 days", "2562047788:00:54.775807"),
	"box":     rapid.StringMatching(`\([0-9],-[1-9]\),\([0-9],[0-9]\)`),
	"json":    someJSON,
	"jsonb":   someJSON,
	"text":    someText,
	"varchar": someText,
}

// someArray draws an array's input text, of up to three dimensions, with NULLs and other lower bounds.
func someArray(t *rapid.T, typ string) string {
	lengths := rapid.SliceOfN(rapid.IntRange(1, 3), 0, 3).Draw(t, "lengths")
	if len(lengths) == 0 {
		return "{}"
	}
	delimiter := map[bool]string{true: ";", false: ","}[typ == "box"]
	var list func(lengths []int) string
	list = func(lengths []int) string {
		if len(lengths) == 0 {
			if rapid.IntRange(0, 5).Draw(t, "null") == 5 {
				return "NULL"
			}
			return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(literals[typ].Draw(t, "element")) + `"`
		}
		elements := make([]string, lengths[0])
		for i := range elements {
			elements[i] = list(lengths[1:])
		}
		return "{" + strings.Join(elements, delimiter) + "}"
	}
	bounds, lower := "", rapid.IntRange(-1, 1).Draw(t, "lower")
	for _, n := range lengths {
		bounds += fmt.Sprintf("[%d:%d]", lower, lower+n-1)
	}
	return bounds + "=" + list(lengths)
}

func documentOf(t *rapid.T, q rowjson.Querier, query string, args ...any) string {
	var out strings.Builder
	if err := rowjson.Query(t.Context(), &out, q, query, args...); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return out.String()
}

func TestFastPathGivesTheSameBytesAsTheGeneralOne(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.SharedDatabase()
		general := d.Open(t, "pgx")
		fast := map[string]*sql.DB{
			"binary": d.Open(t, "pgx+json"),
			"exec":   d.Open(t, "pgx+json", "default_query_exec_mode=exec", "timezone=Asia/Kolkata", "bytea_output=escape"),
			"simple": d.Open(t, "pgx+json", "default_query_exec_mode=simple_protocol", "timezone=America/St_Johns"),
		}
		// Each query has a value and an array of every type, since a round trip costs more than its values.
		types := slices.Sorted(maps.Keys(literals))
		var columns []string
		for i, typ := range types {
			columns = append(columns, fmt.Sprintf("$%[2]d::text::%[1]s AS one_%[1]s, $%[3]d::text::%[1]s[] AS many_%[1]s, NULL::%[1]s AS no_%[1]s", typ, 2*i+1, 2*i+2))
		}
		query := "SELECT " + strings.Join(columns, ", ")
		rapid.Check(t, func(t *rapid.T) {
			var args []any
			for _, typ := range types {
				args = append(args, literals[typ].Draw(t, typ), someArray(t, typ))
			}
			want := documentOf(t, general, query, args...)
			envelopetest.Want(t, want, "")
			for mode, db := range fast {
				var q rowjson.Querier = db
				if len(want)%2 == 0 {
					tx, err := db.Begin()
					if err != nil {
						t.Fatal(err)
					}
					defer tx.Rollback()
					q = tx
				}
				if got := documentOf(t, q, query, args...); got != want {
					t.Fatalf("%s mode on %T:\n got %swant %s", mode, q, got, want)
				}
			}
		})
	}, "postgres")
}

func TestEveryTypeThatIsReadInBinaryHasLiterals(t *testing.T) {
	for _, b := range builtins {
		if b.codec.binary != nil && literals[strings.ToLower(b.name)] == nil {
			t.Errorf("no test compares the two formats of %s", b.name)
		}
	}
}

func TestBuiltinsAgreeWithTheServer(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		// Catalogs' row types are built in too, but are records by another name.
		const query = `SELECT string_agg(format('%s %s %s %s', upper(typname), oid, typarray, typdelim), E'\n' ORDER BY typname::text COLLATE "C")
			FROM pg_type WHERE oid < 10000 AND typarray <> 0 AND typtype <> 'c'`
		var server string
		if err := s.SharedDatabase().Open(t, "pgx").QueryRow(query).Scan(&server); err != nil {
			t.Fatal(err)
		}
		var ours []string
		for _, b := range builtins {
			ours = append(ours, fmt.Sprintf("%s %d %d %c", b.name, b.oid, b.array, delimiterOf(b.oid)))
		}
		theirs := strings.Split(server, "\n")
		for _, line := range slices.Concat(ours, theirs) {
			if here, there := slices.Contains(ours, line), slices.Contains(theirs, line); here != there {
				t.Errorf("%s: in builtins %t, on the server %t", line, here, there)
			}
		}
	}, "postgres")
}

func TestBuiltinsHaveTheNamesThatPgxReports(t *testing.T) {
	types := pgtype.NewMap()
	for oid, name := range builtInNames {
		if typ, ok := types.TypeForOID(oid); ok && strings.ToUpper(typ.Name) != name {
			t.Errorf("pgx calls %s %q", name, typ.Name)
		}
	}
}
