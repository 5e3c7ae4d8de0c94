package rows

import (
	"database/sql/driver"
	"fmt"
	"time"
)

// check refuses a value if any time in it may be wrong.
func (t dataType) check(v driver.Value) (err error) {
	part := func(i int, v any) {
		if err == nil && i < len(t.parts) {
			err = t.parts[i].check(v)
		}
	}
	switch v := v.(type) {
	case []any:
		for _, element := range v {
			part(0, element)
		}
	case map[string]any:
		for key, member := range v {
			part(0, key)
			part(1, member)
		}
	case rowValue:
		for i := range v.Len() {
			part(i, v.Value(i))
		}
	default:
		return t.checkTime(v)
	}
	return err
}

func (t dataType) checkTime(v driver.Value) error {
	switch t.name {
	case "TIMESTAMP WITH TIME ZONE":
		if at, _, ok := parseInstant(v); ok && isRepeated(at) {
			return fmt.Errorf("has a time that occurs twice in %s, as the clocks go back, and Trino does not say which it is. "+
				"Select it with AT TIME ZONE 'UTC'", at.Location())
		}
	case "TIMESTAMP":
		if at, converted := v.(time.Time); converted && mayBeMoved(at) {
			return fmt.Errorf("has a time that the client may have moved, as the clocks go forward in %s. "+
				"Put timezone=UTC in the data source name, or cast the column to varchar", at.Location())
		}
	}
	return nil
}

// clockChange returns how far the clocks of t's zone go forward within a day of t.
func clockChange(t time.Time) time.Duration {
	_, before := t.Add(-24 * time.Hour).Zone()
	_, after := t.Add(24 * time.Hour).Zone()
	return time.Duration(after-before) * time.Second
}

// isRepeated reports whether the clocks of t's zone show t's time at another instant too.
func isRepeated(t time.Time) bool {
	change := clockChange(t)
	return change < 0 && (wallClock(t.Add(change)).Equal(wallClock(t)) || wallClock(t.Add(-change)).Equal(wallClock(t)))
}

// mayBeMoved reports whether package time makes t of a clock time that t's zone skips.
func mayBeMoved(t time.Time) bool {
	change, shown := clockChange(t), wallClock(t)
	return change > 0 && (inZone(shown.Add(change), t.Location()).Equal(t) || inZone(shown.Add(-change), t.Location()).Equal(t))
}

// wallClock returns what t's clock shows, as a time in UTC.
func wallClock(t time.Time) time.Time { return inZone(t, time.UTC) }

func inZone(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
}
