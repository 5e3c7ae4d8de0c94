package main

import (
	"strings"
	"testing"
)

func TestLeanTasksMeetTheirTargets(t *testing.T) {
	costs, err := measureTasks(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range costs {
		if c.lean >= c.usual || c.target > 0 && c.lean >= c.target {
			t.Errorf("%s: %d tokens, or %d without lean. The target is %d.", c.title, c.lean, c.usual, c.target)
		}
	}
}

func TestTaskTableHasARowForEachTask(t *testing.T) {
	text, err := taskTable(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if lines := strings.Count(text, "\n"); lines != 2+len(tasks) {
		t.Errorf("the table has %d lines:\n%s", lines, text)
	}
	t.Log("\n" + text)
}
