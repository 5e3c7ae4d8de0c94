package servers

import (
	"context"
	"errors"
	"strings"
	"sync"
)

// Env is the variable that lists running servers, as space-separated KIND=URL.
const Env = "ROWJSON_TEST_SERVERS"

// A Set is servers that start and end together.
type Set []*Server

// StartAll starts a server of each kind in parallel. On error none is left running.
func StartAll(ctx context.Context, kinds ...string) (Set, error) {
	set := make(Set, len(kinds))
	errs := make([]error, len(kinds))
	var wg sync.WaitGroup
	for i, kind := range kinds {
		wg.Go(func() { set[i], errs[i] = Start(ctx, kind) })
	}
	wg.Wait()
	if err := errors.Join(errs...); err != nil {
		return nil, errors.Join(err, set.Close())
	}
	return set, nil
}

// Environ returns the entry that sets Env to these servers. It holds their passwords.
func (set Set) Environ() string {
	entries := make([]string, len(set))
	for i, s := range set {
		entries[i] = s.Kind + "=" + s.URL
	}
	return Env + "=" + strings.Join(entries, " ")
}

// TLSEnviron returns the entry that sets TLSEnv for these servers.
func (set Set) TLSEnviron() string {
	entries := make([]string, len(set))
	for i, s := range set {
		entries[i] = s.Kind + "=" + s.TLSDir()
	}
	return TLSEnv + "=" + strings.Join(entries, "\n")
}

// Close stops the servers and deletes their data.
func (set Set) Close() error {
	var errs []error
	for _, s := range set {
		if s != nil {
			errs = append(errs, s.Close())
		}
	}
	return errors.Join(errs...)
}
