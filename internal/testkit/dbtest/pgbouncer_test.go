package dbtest

import "testing"

func TestPgBouncerSharesOneServerConnectionAndTakesAnyAccount(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		d := s.NewDatabase(t)
		user := "u" + d.Database
		d.Exec(t, "CREATE USER "+user+" PASSWORD 'secret'")
		t.Cleanup(func() { d.Exec(t, "DROP USER "+user) })
		pooled := d.ThroughPgBouncer(t, 1).As(user, "secret")
		pooled.Exec(t, "SET app.left_behind = 'yes'")
		db := pooled.Open(t, s.Driver, "default_query_exec_mode=cache_describe")
		wantText(t, db, "SELECT current_user || ' ' || current_setting('app.left_behind')", user+" yes")
		if pooled.As(user, "wrong").Open(t, s.Driver).Ping() == nil {
			t.Error("a wrong password was taken")
		}
	}, "postgres")
}
