package rows

import (
	"time"

	"github.com/trinodb/trino-go-client/trino"
)

// withServerText returns v with each time.Time replaced by the text that it was parsed
// from. raw is v as the server sent it.
func withServerText(v, raw any) any {
	switch v := v.(type) {
	case time.Time:
		if text, ok := raw.(string); ok {
			return text
		}
	case []any:
		return listWithServerText(len(v), func(i int) any { return v[i] }, raw)
	case trino.Row:
		return restoredRow{v, listWithServerText(v.Len(), v.Value, raw)}
	case map[string]any:
		members, _ := raw.(map[string]any)
		restored := make(map[string]any, len(v))
		for key, member := range v {
			restored[key] = withServerText(member, members[key])
		}
		return restored
	}
	return v
}

func listWithServerText(n int, element func(int) any, raw any) []any {
	elements, _ := raw.([]any)
	restored := make([]any, n)
	copy(restored, elements)
	for i := range restored {
		restored[i] = withServerText(element(i), restored[i])
	}
	return restored
}

// rowValue is a [trino.Row] or a [restoredRow].
type rowValue interface {
	Len() int
	Name(i int) string
	Value(i int) any
}

// restoredRow is a row whose dates and times are the server's text.
type restoredRow struct {
	trino.Row
	values []any
}

func (r restoredRow) Value(i int) any { return r.values[i] }
