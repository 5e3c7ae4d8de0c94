package postgres

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
)

// dsnOf gives pgx the URL itself, so that it means what it does to psql. dburl's
// version loses several hosts, and takes postgres:///shop for a socket's folder.
func dsnOf(u *url.URL, _ string) (string, error) {
	own := url.URL{Scheme: "postgres", User: u.User, Host: u.Host, Path: cmp.Or(u.Path, "/"), RawPath: u.RawPath, RawQuery: u.RawQuery}
	// The server would otherwise take and send text in the database's own encoding.
	if !u.Query().Has("client_encoding") {
		own.RawQuery = strings.TrimPrefix(own.RawQuery+"&client_encoding=UTF8", "&")
	}
	// A named statement would stay on the server connection, which a pooler hands to
	// its next client. This mode names none, and still gets binary results.
	if !u.Query().Has("default_query_exec_mode") {
		own.RawQuery += "&default_query_exec_mode=cache_describe"
	}
	dsn := own.String()
	// The driver would not look at it until the first connection.
	if _, err := pgx.ParseConfig(dsn); err != nil {
		d, _ := diagnose(err)
		return "", errors.New(d.Message)
	}
	return dsn, nil
}
