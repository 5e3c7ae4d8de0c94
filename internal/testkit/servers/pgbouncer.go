package servers

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"syscall"
)

// StartPgBouncer returns a PgBouncer in transaction mode, in front of the
// PostgreSQL that upstream names with a superuser's account. It serves every
// database and account there, and shares poolSize server connections among the
// clients of each pair. The caller must Close it.
func StartPgBouncer(ctx context.Context, upstream *url.URL, poolSize int) (*Server, error) {
	password, _ := upstream.User.Password()
	s := &Server{Kind: "pgbouncer", password: cmp.Or(password, rand.Text())}
	return s.startNew(ctx, kind{
		engine: pgbouncer(*upstream, poolSize),
		system: []string{"pgbouncer", "/usr/sbin/pgbouncer"}, version: `PgBouncer`, apt: "pgbouncer",
	})
}

// The settings that are left out keep PgBouncer's defaults, which are what most
// installations have.
const pgbouncerConfig = `[databases]
* = host=%s port=%s auth_user=%s

[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
default_pool_size = %d
max_client_conn = 500
`

func pgbouncer(upstream url.URL, poolSize int) *engine {
	user := upstream.User.Username()
	quote := func(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` }
	return &engine{
		stop: syscall.SIGKILL, // What the other signals do depends on its version.
		prepare: func(_ context.Context, s *Server) error {
			var err error
			if s.port, err = freePort(); err != nil { // It takes no port on its command line.
				return err
			}
			return errors.Join(
				s.write("users.txt", quote(user)+" "+quote(s.password)+"\n"),
				s.write("pgbouncer.ini", fmt.Sprintf(pgbouncerConfig,
					upstream.Hostname(), cmp.Or(upstream.Port(), "5432"), user, loopback, s.port, poolSize)))
		},
		args: func(*Server) []string { return []string{"pgbouncer.ini"} },
		url: func(s *Server) *url.URL {
			return &url.URL{Scheme: "postgres", User: url.UserPassword(user, s.password), Host: s.address(), Path: upstream.Path}
		},
		ping: postgres.ping,
	}
}
