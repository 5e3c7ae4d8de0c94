package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// kind is a column's type, which each dialect spells in its own way.
type kind int

const (
	bigint kind = iota
	integer
	varchar
	text
	decimal
	double
	boolean
	timestamp
	date
	uuid
	jsonObject
	jsonText // JSON that is stored as it was written
	intArray
	textArray
	interval
	inet
	wideDecimal
	blob
)

func (k kind) nested() bool {
	return k == jsonObject || k == jsonText || k == intArray || k == textArray
}

type column struct {
	name string
	kind kind
	draw func(*rand.Rand) any
}

// A shape is a table. Its first column is the row's number, from 1.
type shape struct {
	name    string // for flags, and the table's name
	title   string
	columns []column
	rows    int
}

var (
	oneRow = shape{"one", "One row of 10 columns", orders[:10], 1}
	small  = shape{"small", "5 columns × 50 rows", orders[:5], 50}
	medium = shape{"medium", "10 columns × 200 rows", orders[:10], 200}
	wide   = shape{"wide", "20 columns × 500 rows", orders, 500}
	large  = shape{"large", "10 columns × 100,000 rows", orders[:10], 100_000}
	prose  = shape{"prose", "Long text, 3 columns × 1,000 rows", articles, 1000}
	events = shape{"nested", "JSON and arrays, 4 columns × 5,000 rows", eventColumns, 5000}
	exotic = shape{"exotic", "uuid, interval, inet, numeric(38,10) and bytea × 20,000 rows", transfers, 20_000}

	// A program writes JSON without spaces, and PostgreSQL prints jsonb with them.
	documents       = shape{"json_cells", "1 KB json cells × 5,000 rows", []column{{"id", bigint, nil}, {"body", jsonText, invoice("")}}, 5000}
	spacedDocuments = shape{"jsonb_cells", "1 KB jsonb cells × 5,000 rows", []column{{"id", bigint, nil}, {"body", jsonObject, invoice(" ")}}, 5000}

	shapes = []shape{large, oneRow, small, medium, wide, prose, events, documents, spacedDocuments, exotic}
)

// row draws the row with this id. It is the same on every call, so that no
// table has to stay on the heap, where it would change the collector's work.
func (s shape) row(id int) []any {
	r := rand.New(rand.NewPCG(uint64(id), 1))
	values := []any{int64(id)}
	for _, c := range s.columns[1:] {
		values = append(values, c.draw(r))
	}
	return values
}

func (s shape) names() []string {
	names := make([]string, len(s.columns))
	for i, c := range s.columns {
		names[i] = c.name
	}
	return names
}

func (s shape) query() string { return "SELECT " + strings.Join(s.names(), ", ") + " FROM " + s.name }

var orders = []column{
	{"id", bigint, nil},
	{"customer_name", varchar, func(r *rand.Rand) any { return pick(r, given) + " " + pick(r, family) }},
	{"status", varchar, oneOf("paid", "pending", "shipped", "delivered", "refunded")},
	{"amount", decimal, money},
	{"is_active", boolean, coin},
	{"customer_id", integer, below(1_000_000)},
	{"email", varchar, func(r *rand.Rand) any { return fmt.Sprintf("%s%d@example.com", pick(r, words), r.IntN(10_000)) }},
	{"latitude", double, func(r *rand.Rand) any { return float64(r.IntN(180e6)-90e6) / 1e6 }},
	{"created_at", timestamp, instant},
	{"note", varchar, orNull(func(r *rand.Rand) any { return sentence(r, 2+r.IntN(6), 30) })},

	{"public_id", uuid, randomUUID},
	{"country", varchar, oneOf("US", "DE", "JP", "BR", "IN")},
	{"quantity", integer, below(20)},
	{"discount", decimal, orNull(money)},
	{"due_date", date, func(r *rand.Rand) any { return instant(r).(time.Time).Truncate(24 * time.Hour) }},
	{"updated_at", timestamp, orNull(instant)},
	{"score", double, func(r *rand.Rand) any { return float64(r.IntN(1000)) / 10 }},
	{"is_gift", boolean, coin},
	{"referrer_id", bigint, orNull(below(1_000_000))},
	{"channel", varchar, oneOf("web", "store", "phone")},
}

var articles = []column{
	{"id", bigint, nil},
	{"title", varchar, func(r *rand.Rand) any { return sentence(r, 6, 5) }},
	{"body", text, func(r *rand.Rand) any { return sentence(r, 200+r.IntN(400), 5) }},
}

var eventColumns = []column{
	{"id", bigint, nil},
	{"payload", jsonObject, func(r *rand.Rand) any {
		return json.RawMessage(fmt.Sprintf(
			`{"type": %q, "user": {"id": %d, "name": %q}, "total": %s, "items": [{"sku": "A-%d", "gift": false}, {"sku": "B-%d", "gift": true}], "coupon": null}`,
			pick(r, words), r.IntN(1e6), pick(r, given), money(r), r.IntN(1e4), r.IntN(1e4)))
	}},
	{"item_ids", intArray, list(func(r *rand.Rand) int64 { return r.Int64N(1e6) })},
	{"tags", textArray, list(func(r *rand.Rand) string { return sentence(r, 1+r.IntN(2), 30) })},
}

var transfers = []column{
	{"id", bigint, nil},
	{"public_id", uuid, randomUUID},
	{"took", interval, func(r *rand.Rand) any { return time.Duration(r.Int64N(86400e6)) * time.Microsecond }},
	{"address", inet, func(r *rand.Rand) any {
		return fmt.Sprintf("%d.%d.%d.%d", 1+r.IntN(223), r.IntN(256), r.IntN(256), r.IntN(256))
	}},
	{"balance", wideDecimal, func(r *rand.Rand) any { return fmt.Sprintf("%d.%010d", r.Uint64(), r.Int64N(1e10)) }},
	{"digest", blob, func(r *rand.Rand) any { return new(sha256.Sum256(fmt.Append(nil, r.Uint64())))[:] }},
}

// invoice draws a JSON object of about 1 KB, with this space after each comma and colon.
func invoice(space string) func(*rand.Rand) any {
	spaced := strings.NewReplacer(",", ","+space, ":", ":"+space)
	head := spaced.Replace(`{"number":%q,"status":%q,"issued":%q,"paid":%t,"customer":{"id":%d,"name":%s,"email":%q,"vip":null},"note":%s,"lines":[`)
	line := spaced.Replace(`{"sku":"A-%d","description":%s,"quantity":%d,"price":%s,"gift":%t}`)
	return func(r *rand.Rand) any {
		text := func(s string) []byte {
			encoded, _ := json.Marshal(s) // a string always encodes
			return encoded
		}
		out := fmt.Appendf(nil, head, randomUUID(r), pick(r, words), instant(r).(time.Time).Format(time.RFC3339), coin(r), r.IntN(1e6),
			text(pick(r, given)+" "+pick(r, family)), pick(r, words)+"@example.com", text(sentence(r, 5+r.IntN(20), 30)))
		for separator := ""; len(out) < 970; separator = "," + space {
			out = fmt.Appendf(append(out, separator...), line, r.IntN(1e5), text(sentence(r, 2+r.IntN(6), 30)), 1+r.IntN(20), money(r), coin(r))
		}
		return json.RawMessage(append(out, "]}"...))
	}
}

func randomUUID(r *rand.Rand) any {
	h := fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64())
	return strings.Join([]string{h[:8], h[8:12], h[12:16], h[16:20], h[20:]}, "-")
}

var (
	given  = strings.Fields("Ada Bruno Chen Dara Elif Farid Grace Hana Ivan Jonas Kofi Lena Mateo Nora Omar Zoë")
	family = strings.Fields("Adams Baker Costa Diaz Evans Fischer Gupta Haddad Ito Jensen Kim Lopez Müller Novak O'Neil Patel")
	words  = strings.Fields("order parcel door please leave at the before noon call customer invoice late gift wrap return and office of second")
	// awkward words need escapes, or are in other scripts.
	awkward = []string{`"urgent"`, "end.\n", "\titem", `C:\temp`, "<b>&</b>", "café", "доставка", "配送先の住所", "توصيل", "🙂"}
)

// sentence has n words, of which one in every oneIn is awkward.
func sentence(r *rand.Rand, n, oneIn int) string {
	parts := make([]string, n)
	for i := range parts {
		if parts[i] = pick(r, words); r.IntN(oneIn) == 0 {
			parts[i] = pick(r, awkward)
		}
	}
	return strings.Join(parts, " ")
}

func pick(r *rand.Rand, from []string) string { return from[r.IntN(len(from))] }
func coin(r *rand.Rand) any                   { return r.IntN(2) == 0 }
func money(r *rand.Rand) any                  { return fmt.Sprintf("%d.%02d", r.IntN(5000), r.IntN(100)) }

// instant is any microsecond of three years, so that rows do not share their dates.
func instant(r *rand.Rand) any {
	return time.UnixMicro(1_672_531_200e6 + r.Int64N(3*365*86400e6)).UTC()
}

func oneOf(from ...string) func(*rand.Rand) any {
	return func(r *rand.Rand) any { return pick(r, from) }
}

func below(n int64) func(*rand.Rand) any { return func(r *rand.Rand) any { return r.Int64N(n) } }

func orNull(draw func(*rand.Rand) any) func(*rand.Rand) any {
	return func(r *rand.Rand) any {
		if r.IntN(3) == 0 {
			return nil
		}
		return draw(r)
	}
}

func list[T any](element func(*rand.Rand) T) func(*rand.Rand) any {
	return func(r *rand.Rand) any {
		elements := make([]T, 1+r.IntN(8))
		for i := range elements {
			elements[i] = element(r)
		}
		return elements
	}
}
