package postgres

import (
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
)

// keptPlan is how results with these fields are written, when neither a program's
// rules nor a database's own types have a say. Working that out costs a short
// result more than its rows do.
type keptPlan struct {
	fields  []pgconn.FieldDescription
	columns []cursor.Column
	cells   []wireFunc
	names   document.Names
}

// keptPlans are a connection's latest, with the newest first.
type keptPlans []*keptPlan

func (k keptPlans) find(fields []pgconn.FieldDescription) *keptPlan {
	for _, plan := range k {
		if slices.Equal(plan.fields, fields) {
			return plan
		}
	}
	return nil
}

func (k *keptPlans) add(plan *keptPlan) {
	const most = 32
	*k = slices.Insert((*k)[:min(len(*k), most-1)], 0, plan)
}
