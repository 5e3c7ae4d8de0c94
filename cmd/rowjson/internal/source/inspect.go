package source

import (
	"context"
	"log/slog"
	"time"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/dberror"
)

// Inspect warns once if s cannot be reached, and once if its account is a
// superuser. For a source that is down, it returns only when a call has
// connected to it or ctx ends.
func (s *Source) Inspect(ctx context.Context, log *slog.Logger) {
	for first := true; ; first = false {
		super, err := s.superuser(ctx)
		if super {
			log.Warn("connected as a superuser: an account with only the rights that the agent needs is safer", "datasource", s.Name)
		}
		if err == nil || ctx.Err() != nil {
			return
		}
		if first {
			log.Warn("cannot reach the database: each call will try again", "datasource", s.Name, "error", dberror.Failure(ctx, err).Summary)
		}
		if !s.awaitConnection(ctx) {
			return
		}
	}
}

func (s *Source) superuser(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	grants := agent.For(s.Engine).Grants
	if grants == nil {
		return false, s.DB.PingContext(ctx)
	}
	return grants.Superuser(ctx, s.DB)
}

// awaitConnection waits until the pool has made a connection. It pauses first, because
// the check that has just failed may have made one, and would then repeat without rest.
func (s *Source) awaitConnection(ctx context.Context) bool {
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
	}
	select {
	case <-s.connected:
		return true
	case <-ctx.Done():
		return false
	}
}
