package envelope_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rowjson/rowjson"
	_ "github.com/rowjson/rowjson/drivers/mysql"
	_ "github.com/rowjson/rowjson/drivers/postgres"
	_ "github.com/rowjson/rowjson/drivers/sqlite"
	_ "github.com/rowjson/rowjson/drivers/trino"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

type sample struct {
	ID     int
	Whole  int64
	Amount string
	Ratio  float64
	Flag   bool
	Label  sql.Null[string]
	Bytes  []byte
	Born   *time.Time
	Seen   time.Time
	Doc    struct{ N int64 }
}

func randomSample(r *rand.Rand, id int) sample {
	s := sample{
		ID:     id,
		Whole:  int64(r.Uint64()) >> r.IntN(64),
		Amount: fmt.Sprintf("%d.%010d", int64(r.Uint64())>>r.IntN(64), r.Int64N(1e10)),
		Ratio:  math.Ldexp(r.NormFloat64(), r.IntN(200)-100),
		Flag:   r.IntN(2) == 0,
		Seen:   time.UnixMicro(r.Int64N(8e15) - 4e15).UTC(),
	}
	s.Doc.N = int64(r.Uint64()) >> r.IntN(64)
	if r.IntN(4) == 0 {
		return s // with NULLs
	}
	alphabet := []rune("a1 \"\\\n\t'<é€😀\u2028{[")
	s.Label.Valid, s.Born = true, new(s.Seen.Truncate(24*time.Hour))
	for range 1 + r.IntN(20) {
		s.Label.V += string(alphabet[r.IntN(len(alphabet))])
		s.Bytes = append(s.Bytes, byte(r.Uint32()))
	}
	return s
}

// sampleTypes are the types of the columns from amount on, which differ by driver.
var sampleTypes = map[string][]any{
	"pgx":    {"numeric(30,10)", "float8", "text", "bytea", "timestamp", "jsonb"},
	"mysql":  {"decimal(30,10)", "double", "text CHARACTER SET utf8mb4", "blob", "datetime(6)", "json"},
	"sqlite": {"text", "real", "text", "blob", "datetime", "text"},
	"trino":  {"decimal(30,10)", "double", "varchar", "varbinary", "timestamp(6)", "varchar"},
}

// insertOf returns a statement that inserts samples, and its arguments.
func insertOf(s *dbtest.Server, samples []sample) (statement string, args []any) {
	var rows []string
	for _, row := range samples {
		var label, data, born any
		if row.Label.Valid {
			label, data, born = row.Label.V, row.Bytes, row.Born.Format(time.DateOnly)
		}
		args = append(args, label, data, born)
		n := len(args)
		rows = append(rows, fmt.Sprintf(`(%d, %d, '%s', %.17e, %t, %s, %s, %s, '%s', '{"N":%d}')`, row.ID, row.Whole, row.Amount, row.Ratio, row.Flag,
			s.Placeholder(n-2), s.Placeholder(n-1), s.Placeholder(n), row.Seen.Format(sqlTimestamp), row.Doc.N))
	}
	return "INSERT INTO samples VALUES " + strings.Join(rows, ", "), args
}

// trinoInsertOf sends the rows as one JSON text, since Trino takes many seconds to plan a long VALUES.
func trinoInsertOf(samples []sample) (statement string, args []any) {
	var rows [][]any
	for _, row := range samples {
		var label, data, born any
		if row.Label.Valid {
			label, data, born = row.Label.V, row.Bytes, row.Born.Format(time.DateOnly)
		}
		rows = append(rows, []any{row.ID, row.Whole, row.Amount, fmt.Sprint(row.Ratio), row.Flag,
			label, data, born, row.Seen.Format(sqlTimestamp), fmt.Sprintf(`{"N":%d}`, row.Doc.N)})
	}
	text, _ := json.Marshal(rows) // which takes all of these types
	return `INSERT INTO samples SELECT CAST(c[1] AS int), CAST(c[2] AS bigint), CAST(c[3] AS decimal(30,10)), CAST(c[4] AS double),
		CAST(c[5] AS boolean), c[6], from_base64(c[7]), CAST(c[8] AS date), CAST(c[9] AS timestamp(6)), c[10]
		FROM UNNEST(CAST(json_parse(?) AS array(array(varchar)))) r (c)`, []any{string(text)}
}

const sqlTimestamp = "2006-01-02 15:04:05.000000"

func TestRandomRowsComeBackAsTheyWereStored(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		random := rand.New(rand.NewPCG(2024, 305))
		want := make([]sample, 250)
		for i := range want {
			want[i] = randomSample(random, i)
		}
		d := s.NewDatabase(t)
		d.Exec(t, fmt.Sprintf("CREATE TABLE samples (id int, whole bigint, amount %s, ratio %s, flag boolean, label %s, bytes %s, born date, seen %s, doc %s)",
			sampleTypes[s.Driver]...))
		db := d.Open(t, s.Driver+"+json")
		insert, args := insertOf(s, want)
		if s.Engine == "trino" {
			insert, args = trinoInsertOf(want)
		}
		if _, err := db.ExecContext(t.Context(), insert, args...); err != nil {
			t.Fatal(err)
		}

		for _, format := range []rowjson.Format{rowjson.Array, rowjson.NDJSON} {
			streamer, err := rowjson.New(rowjson.Options{Format: format})
			if err != nil {
				t.Fatal(err)
			}
			var out strings.Builder
			if err := streamer.Query(t.Context(), &out, db, "SELECT * FROM samples ORDER BY id"); err != nil {
				t.Fatal(err)
			}
			got, err := collect[sample](strings.NewReader(out.String()))
			if err != nil || !reflect.DeepEqual(want, got) {
				t.Errorf("%s: %v (-stored +decoded):\n%.3000s", format, err, cmp.Diff(want, got))
			}
		}
		for _, format := range []envelope.RowFormat{envelope.Compact, envelope.Records} {
			streamer, err := rowjson.New(rowjson.Options{RowFormat: format})
			if err != nil {
				t.Fatal(err)
			}
			for count, firstKey := range map[int]string{10: `{"success"`, len(want): `{"tool"`} {
				var out strings.Builder
				err := streamer.Query(t.Context(), &out, db, fmt.Sprint("SELECT * FROM samples ORDER BY id LIMIT ", count))
				if err != nil || !strings.HasPrefix(out.String(), firstKey) {
					t.Fatalf("%v: %.200s", err, &out)
				}
				got, err := decodeBoth[sample](t, out.String())
				if err != nil || !reflect.DeepEqual(want[:count], got) {
					t.Errorf("%s: %v (-stored +decoded):\n%.3000s", format, err, cmp.Diff(want[:count], got))
				}
			}
		}
	}, "postgres", "mariadb", "mysql", "sqlite", "trino")
}
