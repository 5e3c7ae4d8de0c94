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

// connectors is written only while packages are initialised.
var connectors = map[string]func(Target) (driver.Connector, error){}

// RegisterConnector is for an engine whose URLs can say more than a data source
// name does. Call it from an init function. connect must reach no server.
func RegisterConnector(engine string, connect func(Target) (driver.Connector, error)) {
	connectors[engine] = connect
}

// Connector returns the named engine's connector for t.
func Connector(engine string, t Target) (driver.Connector, error) {
	if connect, ok := connectors[engine]; ok {
		return connect(t)
	}
	return t.Open(t.DSN)
}
