package agent

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/wrap"
)

type checker struct{}

// Check reads the schema too, since a file that is no database opens without an error.
func (checker) Check(ctx context.Context, db *sql.DB, use agent.Use) ([]agent.Finding, error) {
	var version, file string
	var objects int
	err := db.QueryRowContext(ctx, "SELECT sqlite_version(), (SELECT file FROM pragma_database_list WHERE name = 'main'), count(*) FROM sqlite_schema").Scan(&version, &file, &objects)
	if err != nil {
		return nil, err
	}
	findings := []agent.Finding{{Subject: "version", Text: "SQLite " + version}}
	if file == "" { // a database in memory has nothing to protect
		return findings, nil
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return findings, err
	}
	defer conn.Close()
	var readOnly bool
	if err := conn.Raw(func(top any) (err error) {
		own, _ := wrap.Find(top.(driver.Conn))
		opened, ok := own.(interface{ IsReadOnly(string) (bool, error) })
		if !ok {
			return errors.New("the driver does not tell whether the file is open for writing")
		}
		readOnly, err = opened.IsReadOnly("main")
		return err
	}); err != nil {
		return findings, err
	}
	return append(findings, writesFinding(use, readOnly)), nil
}

func writesFinding(use agent.Use, readOnly bool) agent.Finding {
	switch {
	case readOnly && use.Writes:
		return agent.Finding{Level: agent.Warning, Subject: "writes", Text: "the source allows writes, but the file is open only for reading"}
	case readOnly:
		return agent.Finding{Subject: "writes", Text: "the file is open only for reading"}
	case use.Writes:
		return agent.Finding{Subject: "writes", Text: "the file is open for writing"}
	}
	return agent.Finding{Level: agent.Warning, Subject: "writes", Text: "the source is read-only, but the file is open for writing: add mode=ro to the URL"}
}

// Prepare asks for the query's plan, since the driver keeps a statement's error until
// it is run. It does so in a session, which refuses what is hidden.
func (checker) Prepare(ctx context.Context, db *sql.DB, q agent.Trial) error {
	s := cursor.Statement{SQL: q.SQL, Syntax: syntax}
	if !syntax.Verb(q.SQL).Is("EXPLAIN") {
		s.SQL = "EXPLAIN QUERY PLAN " + q.SQL
	}
	for i := range q.Parameters {
		s.Args = append(s.Args, driver.NamedValue{Ordinal: i + 1})
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Raw(func(top any) error {
		s.Conn = wrap.Link(top.(driver.Conn), db)
		return nil
	}); err != nil {
		return err
	}
	session, err := begin(ctx, agent.SessionOptions{SQLConn: conn, Conn: s.Conn, Hidden: q.Hidden})
	defer session.End(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	return conn.Raw(func(any) error {
		_, err := session.Exec(ctx, s)
		return err
	})
}

// eachColumn gives "" as the one column of a table whose columns cannot be read, such
// as a view of a table that has been dropped.
func eachColumn(ctx context.Context, db *sql.DB, visit func(schema, table, column string)) error {
	var tables [][2]string
	var schema, table, column string
	err := catalog.Scan(ctx, db, "SELECT schema, name FROM pragma_table_list", nil, func() { tables = append(tables, [2]string{schema, table}) }, &schema, &table)
	if err != nil {
		return err
	}
	for _, t := range tables {
		if catalog.Scan(ctx, db, "SELECT name FROM pragma_table_xinfo(?, ?)", []any{t[1], t[0]}, func() { visit(t[0], t[1], column) }, &column) != nil {
			visit(t[0], t[1], "")
		}
	}
	return ctx.Err()
}
