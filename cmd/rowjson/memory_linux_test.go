package main

import (
	"fmt"
	"testing"

	"github.com/rowjson/rowjson/envelope"
)

func TestSQLiteGivesBackTheMemoryOfLongValues(t *testing.T) {
	t.Parallel()
	c, p := serveStdio(t, "", "--db", "sqlite::memory:")
	residentAfter := func(code envelope.Code, sizes ...int) (kB int) {
		sql := "SELECT 1"
		for _, size := range sizes {
			sql += fmt.Sprintf(", zeroblob(%d)", size)
		}
		c.want(t, "run_query", arguments{"sql": sql}, code)
		_, err := fmt.Sscanf(resident(p), "VmRSS: %d kB", &kB)
		check(t, err)
		return kB
	}
	before := residentAfter("", 1)
	if after := residentAfter(envelope.ResultTooLarge, 15e6, 30e6, 60e6); after-before > 50_000 {
		t.Errorf("the process has grown from %d kB to %d kB", before, after)
	}
}
