package mysql_test

import (
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/enginetest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) { enginetest.Run(t, enginetest.On(t, s)) }, "mariadb", "mysql")
}
