package main

import "testing"

func TestLeanTasksMeetTheirTargets(t *testing.T) {
	t.Parallel()
	result, err := countTasks(t.Context(), order{}, nil)
	if err != nil || len(result.Tasks) != len(tasks) {
		t.Fatalf("%d of %d tasks: %v", len(result.Tasks), len(tasks), err)
	}
	for _, c := range result.Tasks {
		if c.Lean >= c.Usual || c.Target > 0 && c.Lean >= c.Target {
			t.Errorf("%s: %d tokens, or %d without lean. The target is %d.", c.Title, c.Lean, c.Usual, c.Target)
		}
	}
}
