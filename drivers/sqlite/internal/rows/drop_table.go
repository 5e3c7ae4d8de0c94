package rows

import (
	"context"
	"database/sql/driver"
	"fmt"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/drivercall"
)

// While foreign keys are enforced, DROP TABLE first deletes the table's rows, and that
// cascades. The usual way to rebuild a table would so empty the tables that refer to it.

type dropGuard struct{ on bool }

// GuardDrops has conn, a driver's own connection, refuse a DROP TABLE that would change
// the rows of another table.
func GuardDrops(conn driver.Conn) { cursor.State[dropGuard](conn).on = true }

// cascadesQuery gives each key that acts on a delete from the table ?1 in the schema ?2:
// the table that has it, its action, and how it joins that table, c, to the parent, p.
const cascadesQuery = `
	SELECT m.name, f.on_delete, group_concat(format('p."%%w" = c."%%w"',
		coalesce(f."to", (SELECT name FROM temp.pragma_table_info(?1, ?2) WHERE pk = f.seq + 1)), f."from"), ' AND ')
	FROM %s.sqlite_master m, temp.pragma_foreign_key_list(m.name, ?2) f
	WHERE m.type = 'table' AND m.rootpage > 0 AND m.name <> ?1 COLLATE NOCASE
		AND f."table" = ?1 COLLATE NOCASE AND f.on_delete IN ('CASCADE', 'SET NULL', 'SET DEFAULT')
	GROUP BY m.name, f.id`

// schemaQuery finds the table ?1 as SQLite does, if foreign keys are enforced. ?2 may be "".
const schemaQuery = `
	SELECT d.name FROM temp.pragma_database_list d, temp.pragma_foreign_keys
	WHERE foreign_keys AND ?2 COLLATE NOCASE IN ('', d.name) AND EXISTS (SELECT 1 FROM temp.pragma_table_info(?1, d.name))
	ORDER BY d.name <> 'temp', d.seq LIMIT 1`

// checkDrop is [Check] for a DROP TABLE.
func checkDrop(ctx context.Context, s cursor.Statement) error {
	if !Syntax.Verb(s.SQL).Is("DROP", ";") || s.Driver == nil || !cursor.State[dropGuard](s.Driver).on {
		return nil
	}
	drop := firstStatement(s.SQL)
	if !drop.At(0).Is("DROP") || !drop.At(1).Is("TABLE") {
		return nil
	}
	parent := tableAt(drop, 2)
	if drop.At(2).Is("IF") && drop.At(3).Is("EXISTS") {
		parent = tableAt(drop, 4)
	}
	conn := beneathMiddleware(s.Conn)
	found, err := drivercall.QueryText(ctx, conn, schemaQuery, parent.name, parent.schema)
	if len(found) == 0 {
		return unlessSQLError(err) // SQLite says better what is wrong with the table
	}
	parent.schema = found[0][0]
	keys, err := drivercall.QueryText(ctx, conn, fmt.Sprintf(cascadesQuery, Syntax.QuoteName(parent.schema)), parent.name, parent.schema)
	if err != nil {
		return err
	}
	for _, key := range keys {
		child := tableName{parent.schema, key[0]}
		referring, err := drivercall.QueryText(ctx, conn, fmt.Sprintf("SELECT 1 FROM %s c JOIN %s p ON %s LIMIT 1", child, parent, key[2]))
		if err := unlessSQLError(err); err != nil { // SQLite too passes over a key that names no column
			return err
		}
		if len(referring) > 0 {
			return dberror.New(envelope.ConstraintViolation, fmt.Sprintf("dropping %q would change rows of %q, whose foreign key has ON DELETE %s. "+
				"To keep those rows, as when a table is rebuilt, add _pragma=foreign_keys(0) to the database's URL. "+
				"To change them, DELETE the rows of %[1]q first.", parent.name, child.name, key[1]), nil)
		}
	}
	return nil
}

func unlessSQLError(err error) error {
	if IsSQLError(err) {
		return nil
	}
	return err
}
