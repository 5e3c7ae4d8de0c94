package engine

import (
	"database/sql/driver"
	"net/url"
)

// Target is a database that the command is about to open.
type Target struct {
	URL *url.URL
	// DSN is what the engine has made of URL.
	DSN string
	// ClientName is what the connections call themselves, unless URL names them
	// or it is empty.
	ClientName string
	// Open returns the wrapped driver's connector for a data source name.
	Open func(dsn string) (driver.Connector, error)
}

// URLConnector is a [URLOpener] whose URLs can say more than a data source name does.
type URLConnector interface {
	// Connector must reach no server.
	Connector(t Target) (driver.Connector, error)
}

// Connector returns e's connector for t.
func Connector(e Engine, t Target) (driver.Connector, error) {
	if c, ok := e.(URLConnector); ok {
		return c.Connector(t)
	}
	return t.Open(t.DSN)
}
