package mysql_test

import (
	"fmt"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

func wantRefusedLogin(t *testing.T, account *dbtest.Database) {
	t.Helper()
	envelopetest.Want(t, envelopetest.Query(t, account.Open(t, "mysql+json"), "SELECT 1"), envelope.AuthenticationFailed)
}

// MySQL gives each unknown user one of its three login plugins at random, and
// each fails in its own way.
func TestEveryUnknownUserIsARefusedLogin(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		for i := range 40 {
			wantRefusedLogin(t, d.As(fmt.Sprint("nobody", i), "wrong"))
		}
	}, "mariadb", "mysql")
}

func TestBlockedAccountIsARefusedLogin(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE USER "+d.Database+" IDENTIFIED BY 'right' FAILED_LOGIN_ATTEMPTS 1 PASSWORD_LOCK_TIME 1")
		defer d.Exec(t, "DROP USER "+d.Database)
		wantRefusedLogin(t, d.As(d.Database, "wrong"))
		wantRefusedLogin(t, d.As(d.Database, "right"))
	}, "mysql")
}
