package agent

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/rowjson/rowjson/drivers/trino/internal/rows"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/cursor"
)

// runTime is what a connection has learnt of the session property query_max_run_time.
// It stays true, since the client resets its session each time it is borrowed.
type runTime struct {
	known bool
	// seconds is the limit that applies unless we set another. It is 0 if we may not set one.
	seconds float64
}

// runTimeLimit returns the limit to send with a session's statements, or 0 if that
// would not lower the server's. It is a little late, so that our own cancel comes first.
func runTimeLimit(ctx context.Context, o agent.SessionOptions) (time.Duration, error) {
	if o.Timeout <= 0 {
		return 0, nil
	}
	limit, usual := (o.Timeout + 1500*time.Millisecond).Truncate(time.Second), cursor.State[runTime](o.Conn.Driver)
	if !usual.known {
		seconds, err := showRunTime(ctx, o.SQLConn)
		if err == nil { // Access control may forbid setting it, which any query will show.
			_, err = o.SQLConn.ExecContext(rows.WithRunTime(ctx, limit), "VALUES 1")
		}
		switch refusal, _ := errors.AsType[*trino.ErrTrino](err); {
		case err == nil:
			*usual = runTime{known: true, seconds: seconds}
		case refusal != nil && refusal.ErrorName == "PERMISSION_DENIED":
			usual.known = true
		default:
			return 0, err
		}
	}
	if limit.Seconds() >= usual.seconds {
		return 0, nil
	}
	return limit, nil
}

var secondsPer = map[string]float64{"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}

// showRunTime returns 0 if the server has no such property. Trino is slow to plan
// SHOW SESSION, as it makes a VALUES of all its properties, so it is sent only once.
func showRunTime(ctx context.Context, q catalog.Querier) (seconds float64, err error) {
	var value, other string
	err = catalog.Scan(ctx, q, "SHOW SESSION LIKE 'query_max_run_time'", nil, func() {}, &other, &value, &other, &other, &other)
	number := strings.TrimRight(value, " dhmnsu")
	n, _ := strconv.ParseFloat(strings.TrimSpace(number), 64)
	return n * secondsPer[strings.TrimSpace(value[len(number):])], err
}
