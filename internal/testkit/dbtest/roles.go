package dbtest

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/servers"
)

// NewRole makes a role with no rights, and returns its name. It is dropped when the
// test ends, with whatever it then owns in d.
func (d *Database) NewRole(t testing.TB) string {
	t.Helper()
	return d.newGrantee(t, "ROLE", "")
}

// NewAccount is like NewRole, for an account that can log in. It also returns d
// under that account.
func (d *Database) NewAccount(t testing.TB) (name string, as *Database) {
	t.Helper()
	const password = "hunter2"
	clause := " IDENTIFIED BY '" + password + "'"
	if d.Engine == "postgres" {
		verifier, err := servers.SCRAMVerifier(password)
		check(t, err)
		clause = " PASSWORD '" + verifier + "'"
	}
	name = d.newGrantee(t, "USER", clause)
	return name, d.As(name, password)
}

func (d *Database) newGrantee(t testing.TB, kind, options string) string {
	t.Helper()
	name := strings.ToLower(kind + "_" + rand.Text()[:12])
	d.Exec(t, "CREATE "+kind+" "+name+options)
	t.Cleanup(func() {
		if d.Engine == "postgres" {
			d.Exec(t, "DROP OWNED BY "+name+" CASCADE")
		}
		d.Exec(t, "DROP "+kind+" "+name)
	})
	return name
}
