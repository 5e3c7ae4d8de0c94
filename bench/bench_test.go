package main

import (
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

// oneDatabase keeps the tests apart, since the contenders share buffers that no lock guards.
var oneDatabase sync.Mutex

func openNew(t *testing.T, server *dbtest.Server) *database {
	t.Helper()
	oneDatabase.Lock()
	t.Cleanup(oneDatabase.Unlock)
	d, err := open(server.NewDatabase(t).URL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.close)
	return d
}

// checkShapes checks every contender on a few rows of each shape that the engine has a job for.
func checkShapes(t *testing.T, engine string, contendersOn func(shape) []contender) {
	t.Helper()
	for _, s := range shapes {
		if (job{engine, s.name}).seconds() > 0 {
			s = order{Tiny: true}.sized(s)
			if err := checkSameData(s, contendersOn(s)); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestEveryContenderWritesTheSameData(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, server *dbtest.Server) {
		d := openNew(t, server)
		checkShapes(t, d.engine, func(s shape) []contender {
			if err := d.load(s); err != nil {
				t.Fatal(err)
			}
			return d.contendersOn(s, s.query())
		})
	})
}

func TestEveryEncoderWritesTheSameData(t *testing.T) {
	t.Parallel()
	checkShapes(t, noEngine, func(s shape) []contender { return hold(s).contenders() })
}

func TestEveryDecoderIsCheckedAndTimed(t *testing.T) {
	result, err := order{Job: job{noEngine, decodePart}, Tiny: true}.carryOut(t.Context())
	if f := result.of(ours); err != nil || f.Wall <= 0 || f.CPU <= 0 || f.Allocs <= 0 {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestAnUncapturedCallGainsNoAllocation(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, server *dbtest.Server) {
		d := openNew(t, server)
		if err := d.load(oneRow); err != nil {
			t.Fatal(err)
		}
		lookups := d.lookups()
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
