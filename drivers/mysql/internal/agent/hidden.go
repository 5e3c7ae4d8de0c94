package agent

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/drivercall"
)

// checkedGrants are the grants under which a connection was last found unable to read what is hidden.
type checkedGrants struct {
	hidden *catalog.Hidden
	digest [sha256.Size]byte // of SHOW GRANTS, whose text can hold a password's hash
}

// checkHidden fails if this connection can read something hidden. Listing what it can read
// is slow, so that is done only when its grants have changed, which one round trip tells.
func (s *session) checkHidden(ctx context.Context, hidden *catalog.Hidden) error {
	if hidden == nil {
		return nil
	}
	const purpose = "check the grants on what is hidden"
	var lines [][]string
	err := s.conn.Raw(func(any) (err error) {
		lines, err = drivercall.QueryText(ctx, s.link.Top, "SHOW GRANTS")
		return err
	})
	now := checkedGrants{hidden, sha256.Sum256(fmt.Append(nil, lines))}
	if err != nil || now == s.settings.grants {
		return agent.OwnFailure(purpose, err)
	}
	r, err := readReadable(ctx, s, hidden)
	if err != nil {
		return agent.OwnFailure(purpose, err)
	}
	for _, table := range r.tables {
		if what, _ := r.exposure(table); what != "" {
			return agent.ErrExposed
		}
	}
	s.settings.grants = now
	return nil
}
