package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

// shortened returns every shape, with a few rows.
func shortened() (short []shape) {
	for _, s := range shapes {
		s.rows = min(s.rows, 60)
		short = append(short, s)
	}
	return short
}

func TestEveryContenderWritesTheSameData(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, server *dbtest.Server) {
		d, err := address{server.Driver, server.NewDatabase(t).DSN}.open()
		if err != nil {
			t.Fatal(err)
		}
		defer d.close()
		for _, s := range shortened() {
			if err := d.load(s); err != nil {
				t.Fatal(err)
			}
			if err := checkSameData(s, d.contenders(s, s.query())); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestEveryEncoderWritesTheSameData(t *testing.T) {
	for _, s := range shortened() {
		if err := checkSameData(s, hold(s).contenders()); err != nil {
			t.Error(err)
		}
	}
}

func TestAnUncapturedCallGainsNoAllocation(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, server *dbtest.Server) {
		d, err := address{server.Driver, server.NewDatabase(t).DSN}.open()
		if err != nil {
			t.Fatal(err)
		}
		defer d.close()
		if err := d.load(oneRow); err != nil {
			t.Fatal(err)
		}
		lookups, err := d.lookups()
		if err != nil {
			t.Fatal(err)
		}
		// The least of several calls leaves out pools that had to be filled.
		allocations := func(c contender) float64 {
			least := 1e9
			for range 30 {
				least = min(least, testing.AllocsPerRun(1, func() {
					if err := c.run(io.Discard); err != nil {
						t.Fatal(err)
					}
				}))
			}
			return least
		}
		if bare, wrapped := allocations(lookups[0]), allocations(lookups[1]); wrapped > bare {
			t.Errorf("%v allocations on the wrapped driver, and %v on the bare one", wrapped, bare)
		}
	})
}

func TestDifferentDataIsRefused(t *testing.T) {
	s := shape{"t", "t", orders[:10], 3}
	var out strings.Builder
	if err := hold(s).write(&out, ""); err != nil {
		t.Fatal(err)
	}
	rows, _ := rowsOf(s, []byte(out.String()))
	status, amount, createdAt := rows[0][2].(string), rows[0][3].(string), rows[0][8].(string)
	for name, change := range map[string][2]string{
		"other text":        {`"` + status + `"`, `"` + status + ` "`},
		"NULL for text":     {`"` + status + `"`, `null`},
		"a rounded decimal": {amount, amount[:len(amount)-3] + ".001"},
		"a cut time":        {createdAt, createdAt[:19]},
		"another zone":      {createdAt, strings.TrimSuffix(createdAt, "Z") + "+01:00"},
		"a missing cell":    {`"` + status + `",`, ``},
		"a wrong id":        {`[2,`, `[1,`},
		"an extra row":      {`"rows":[`, `"rows":[[],`},
		"a renamed column":  {`"email"`, `"mail"`},
		"broken JSON":       {`]]`, `]`},
	} {
		changed := strings.Replace(out.String(), change[0], change[1], 1)
		writer := contender{run: func(w io.Writer) error {
			_, err := io.WriteString(w, changed)
			return err
		}}
		if checkSameData(s, []contender{writer}) == nil {
			t.Errorf("%s passed the check: %s", name, changed)
		}
	}
}

func TestTargetsAreJudgedByTheFigures(t *testing.T) {
	r := results{engines: []*engineResults{{title: "PostgreSQL", driver: "pgx", peaks: []float64{20, 25}, compared: []shaped{{large, comparison{
		Figures: []figures{{Name: floor, Wall: 1, CPU: 0.5}, {Name: ours, Wall: 1.05, CPU: 1, Allocs: 1e5}, {Name: mapsStd, CPU: 12}, {Name: arraysGo, CPU: 2.9}},
	}}}}}}
	const want = `| Target | On | Bound | Measured | Verdict |
|---|---|--:|--:|--:|
| Less client CPU than maps with encoding/json | PostgreSQL | ≥ 12.00× | 12.00× (the floor: 24.00×) | met |
| Less client CPU than arrays with goccy | PostgreSQL | ≥ 3.00× | 2.90× (the floor: 5.80×) | **missed** |
| Wall time against the floor | PostgreSQL | ≤ 1.10× | 1.05× | met |
| Allocations for each row | PostgreSQL | ≤ 0.0010 | 1.0000 | **missed** |
| Peak memory at 10,000,000 rows against 100,000 | PostgreSQL | ≤ 1.20× | 1.25× | **missed** |
`
	if got := r.targetTable(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

// A whole run takes minutes, so a lost marker must show sooner.
func TestPagesHaveEveryRegion(t *testing.T) {
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, "docs"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, page := range []string{"README.md", "docs/performance.md"} {
		content, err := os.ReadFile(filepath.Join("..", page))
		if err == nil {
			err = os.WriteFile(filepath.Join(root, page), content, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := publish(&results{}, root); err != nil {
		t.Error(err)
	}
}
