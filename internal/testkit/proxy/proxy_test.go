package proxy_test

import (
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

func TestProxyCountsAndHoldsStatements(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d, p := s.NewDatabase(t).ThroughProxy(t)
		conn, err := d.Open(t, s.Driver).Conn(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()

		before := p.RoundTrips()
		held, release := p.Hold("SELECT 42")
		done := make(chan error)
		go func() {
			_, err := conn.ExecContext(t.Context(), "SELECT 42")
			done <- err
		}()
		<-held
		if trips := p.RoundTrips() - before; trips != 0 {
			t.Errorf("counted %d round trips for a statement that is held", trips)
		}
		release()
		if err := <-done; err != nil || p.RoundTrips() != before+1 {
			t.Errorf("counted %d round trips for one statement: %v", p.RoundTrips()-before, err)
		}
	}, "postgres", "mariadb")
}
