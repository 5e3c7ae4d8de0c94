package dbtest

import (
	"os"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/servers"
)

// EachWithTLS is like Each for servers that offer TLS. dir holds their
// certificates, under the names that package servers lists. A configured server
// whose certificates are not known is replaced by a private one of its kind.
func EachWithTLS(t *testing.T, fn func(t *testing.T, s *Server, dir string), engines ...string) {
	t.Helper()
	Each(t, func(t *testing.T, s *Server) {
		for line := range strings.SplitSeq(os.Getenv(servers.TLSEnv), "\n") {
			if dir, ok := strings.CutPrefix(line, s.Name+"="); ok {
				fn(t, s, dir)
				return
			}
		}
		s = startLike(t, s)
		fn(t, s, s.private.TLSDir())
	}, engines...)
}
