package agent

import (
	"database/sql/driver"

	"github.com/rowjson/rowjson/drivers/postgres/internal/rows"
)

// notices are what the server has had to say about the caller's statement.
type notices struct {
	listening bool // that statement is the one that runs
	first     []string
	count     int

	unhook func()
	unseen bool // the driver has notices, but we cannot reach them
}

func (n *notices) hook(c driver.Conn) {
	if n.unhook = rows.HookNotices(c, n.add); n.unhook == nil {
		n.unhook, n.unseen = func() {}, !rows.IsPgdriver(c)
	}
}

func (n *notices) reset() {
	n.listening, n.first, n.count = false, nil, 0
	if n.unseen {
		n.first, n.count = []string{"the server's warnings cannot be read from this version of the driver"}, 1
	}
}

func (n *notices) add(severity, message string) {
	const kept = 5
	if !n.listening || severity == "DEBUG" || severity == "LOG" {
		return
	}
	if n.count++; n.count <= kept {
		n.first = append(n.first, message)
	}
}
