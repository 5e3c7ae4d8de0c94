package connect

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strings"

	"github.com/xo/dburl"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/wrap"
)

// Address is a checked database URL.
type Address struct {
	Engine engine.Engine
	// DSN is the driver's data source name, and may hold a password.
	DSN string
	// File is the path of a database that is a file, for messages.
	File string

	raw string
}

// Parse checks a database URL without connecting. Its errors quote no value
// from the URL, since a password cannot be found in one that does not parse.
func Parse(raw string) (Address, error) {
	raw = strings.TrimSpace(raw) // a secret from a file ends in a newline
	e := EngineOf(raw)
	if e == nil {
		return Address{}, NotAURL(raw)
	}
	u, parsed, err := parse(raw)
	if err != nil {
		return Address{}, err
	}
	a := Address{Engine: e, File: parsed.Opaque, raw: raw}
	a.DSN, err = schemes[engine.Name(e)].DSN(u, parsed.DSN)
	return a, err
}

// EngineOf returns the engine whose scheme raw begins with, or nil.
func EngineOf(raw string) engine.Engine {
	_, scheme, _ := splitScheme(raw)
	for _, name := range dburl.Protocols(scheme) {
		if _, ok := schemes[name]; ok {
			e, _ := engine.Named(name) // a scheme's package imports its engine
			return e
		}
	}
	return nil
}

// Connector returns a connector of the wrapped driver, and reaches no server. See
// [Target] for clientName.
func (a Address) Connector(clientName string) (driver.Connector, error) {
	u, _, err := parse(a.raw)
	if err != nil {
		return nil, err
	}
	scheme := schemes[engine.Name(a.Engine)]
	var c driver.Connector
	if scheme.Connector == nil {
		c, err = scheme.open(a.DSN)
	} else {
		c, err = scheme.Connector(Target{URL: u, DSN: a.DSN, ClientName: clientName, Open: scheme.open})
	}
	if err != nil {
		return nil, err
	}
	if dedicate := agent.For(a.Engine).Dedicate; dedicate != nil {
		c = dedicatedConnector{c, dedicate}
	}
	return c, nil
}

// open returns the wrapped driver's connector for a data source name.
func (s Scheme) open(dsn string) (driver.Connector, error) {
	db, err := sql.Open(s.DriverName+"+json", dsn) // only a pool can find a driver by its name
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return db.Driver().(driver.DriverContext).OpenConnector(dsn)
}

// dedicatedConnector gives each new connection to its engine's [agent.Engine.Dedicate].
type dedicatedConnector struct {
	driver.Connector
	dedicate func(context.Context, driver.Conn) error
}

func (c dedicatedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.dedicate(ctx, wrap.Unwrap(conn)); err != nil {
		_ = conn.Close() // err says more
		return nil, err
	}
	return conn, nil
}
