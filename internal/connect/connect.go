// Package connect turns database URLs into connections. Only the command and the
// benchmark import it. Each of its subpackages that is named for an engine adds a scheme.
package connect

import (
	"database/sql/driver"
	"net/url"
)

// Target is a database that the command is about to open.
type Target struct {
	URL *url.URL
	// DSN is what the engine has made of URL.
	DSN string
	// ClientName, unless it is empty, names the connections that URL does not name.
	ClientName string
	// Open returns the wrapped driver's connector for a data source name.
	Open func(dsn string) (driver.Connector, error)
}

// Scheme is how one engine is reached by a URL.
type Scheme struct {
	// DriverName is the name that rowjson.Register was given.
	DriverName string
	// DSN makes a data source name from a URL, and from what xo/dburl makes of it.
	// Its errors hold no password.
	DSN func(u *url.URL, dsn string) (string, error)
	// Connector adds what a URL can say and a data source name cannot. It reaches no server.
	// It is nil if the data source name says everything.
	Connector func(t Target) (driver.Connector, error)
}

// schemes is written only while packages are initialised.
var schemes = map[string]Scheme{}

// Register adds the scheme of the engine that has this name. Call it from an init function.
func Register(name string, s Scheme) { schemes[name] = s }
