package agent

import (
	"slices"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

func TestMemberOfTheFirstSuperuserIsToldHowToLeaveIt(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		var first string
		if err := d.Open(t, s.Driver).QueryRow("SELECT " + administrator + "::text").Scan(&first); err != nil {
			t.Fatal(err)
		}
		name, account := d.NewAccount(t)
		d.Exec(t, "GRANT "+first+" TO "+name)
		findings, err := inspector{}.Check(t.Context(), account.Open(t, s.Driver), agent.Use{})
		i := slices.IndexFunc(findings, func(f agent.Finding) bool { return strings.Contains(f.Text, "can act as a superuser") })
		if err != nil || i < 0 || !slices.Equal(findings[i].Fix, []string{"REVOKE " + first + " FROM " + name}) {
			t.Errorf("got %+v, %v", findings, err)
		}
	}, "postgres")
}
