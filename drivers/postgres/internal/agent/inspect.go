package agent

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// inspector examines an account and its grants, outside any tool call.
type inspector struct{}

// inspect runs the statements of setUp and then fn, in a transaction that changes nothing.
func inspect(ctx context.Context, db *sql.DB, setUp []step, fn func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // nothing was written
	for _, step := range setUp {
		if _, err := tx.ExecContext(ctx, step.sql); err != nil {
			return err
		}
	}
	return fn(tx)
}

// inspectCatalog keeps a user's own functions and operators out of our queries, and
// makes the server print every name with its schema.
func inspectCatalog(ctx context.Context, db *sql.DB, fn func(*sql.Tx) error) error {
	return inspect(ctx, db, []step{
		{sql: "SET LOCAL search_path = pg_catalog, pg_temp"},
		{sql: "SET LOCAL jit = off"}, // to compile these queries takes longer than to run them
	}, fn)
}

// Prepare parses the query, which finds its names, and then plans it, since only
// that checks the grants.
func (inspector) Prepare(ctx context.Context, db *sql.DB, q agent.Trial) error {
	return inspect(ctx, db, assumeRole(q.Role, q.Settings), func(tx *sql.Tx) error {
		stmt, err := tx.PrepareContext(ctx, q.SQL)
		if err != nil {
			return err
		}
		if err := stmt.Close(); err != nil {
			return err
		}
		// A plan can fail where a call would not: it has NULL for each parameter, and
		// not every statement has one.
		_, err = tx.ExecContext(ctx, "EXPLAIN (COSTS OFF) "+q.SQL, make([]any, q.Parameters)...)
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code != insufficientPrivilege {
			return nil
		}
		return err
	})
}

// eachColumn reads the system catalog, which every account may.
func eachColumn(ctx context.Context, db *sql.DB, visit func(schema, table, column string)) error {
	return inspectCatalog(ctx, db, func(tx *sql.Tx) error {
		var schema, table, column string
		return catalog.Scan(ctx, tx, `SELECT nspname::text, relname::text, coalesce(attname::text, '')
			FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
			WHERE relkind IN ('r', 'p', 'v', 'm', 'f')`, nil, func() { visit(schema, table, column) }, &schema, &table, &column)
	})
}

func (inspector) Superuser(ctx context.Context, db *sql.DB) (is bool, err error) {
	err = inspect(ctx, db, nil, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, "SELECT rolsuper FROM pg_catalog.pg_roles WHERE rolname = current_user").Scan(&is)
	})
	return is, err
}
