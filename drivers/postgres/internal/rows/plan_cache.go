package rows

import (
	"hash/maphash"
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowjson/rowjson/internal/cursor"
)

// cachedPlan is how results with these fields are written when the program has no
// rules of its own. Keeping it saves over a tenth of the CPU of a call for one row.
type cachedPlan struct {
	fields  []pgconn.FieldDescription
	engine  Engine
	columns []cursor.Column
	cells   []wireFunc
}

// planCache holds a connection's latest plans, by a hash of their fields.
type planCache struct {
	plans *simplelru.LRU[uint64, *cachedPlan]
}

func newPlanCache() planCache {
	plans, _ := simplelru.NewLRU[uint64, *cachedPlan](64, nil) // only a size below 1 fails
	return planCache{plans}
}

var fieldSeed = maphash.MakeSeed()

func hashOf(fields []pgconn.FieldDescription) (sum uint64) {
	for i := range fields {
		sum = sum*31 + maphash.String(fieldSeed, fields[i].Name) + uint64(fields[i].DataTypeOID) + uint64(fields[i].TableOID)<<32
	}
	return sum
}

func (c planCache) find(e Engine, fields []pgconn.FieldDescription) *cachedPlan {
	if plan, ok := c.plans.Get(hashOf(fields)); ok && plan.engine == e && slices.Equal(plan.fields, fields) {
		return plan
	}
	return nil
}

func (c planCache) add(plan *cachedPlan) { c.plans.Add(hashOf(plan.fields), plan) }
