package rows

import (
	"database/sql/driver"
	"testing"
)

// A trial statement is cut together from the comparisons, so they must lie in the SQL in order.
func FuzzComparisons(f *testing.F) {
	for _, sql := range []string{"SELECT a + 0, CAST(b AS int) FROM t WHERE c.d = ? AND '1x' <=> e.f", "UPDATE t SET a = 1 WHERE b NOT IN (1, ?) OR c BETWEEN 1 AND ?", ") = 1 ("} {
		f.Add(sql, "1x")
	}
	f.Fuzz(func(t *testing.T, sql, arg string) {
		s := Syntax.Lex(sql)
		askedFor(s)
		end := 0
		for _, c := range comparisons(s, []driver.NamedValue{{Value: arg}, {Value: int64(1)}}) {
			if c.operand.Start < end || c.operand.End > len(sql) {
				t.Errorf("%q: the operand %q is out of place", sql, c.operand.Text)
			}
			end = c.operand.End
		}
	})
}

func TestCountIsFoundInEachKindOfLastPacket(t *testing.T) {
	const status = 2
	for name, c := range map[string]struct {
		read string
		want int
	}{
		"OK":                   {"\x07\x00\x00\x05\x00\x01\x00\x02\x00\x03\x00", 3},
		"OK with counts, text": {"row\x0f\x00\x00\x05\x00\xfc\x00\x01\xfd\x01\x02\x03\x02\x00\x01\x01\x02hi", 257},
		"an old server's EOF":  {"row\x05\x00\x00\x05\xfe\x04\x00\x02\x00", 4},
		"without its header":   {"\xfe\x00\x00\x02\x00\x00\x00", 0},
		"another packet":       {"\x07\x00\x00\x04\x00\x01\x00\x02\x00\x00\x00", unknownCount},
		"another status":       {"\x07\x00\x00\x05\x00\x01\x00\x03\x00\x00\x00", unknownCount},
	} {
		if got := countInLastPacket([]byte(c.read), 5, status); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
