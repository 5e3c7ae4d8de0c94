package trino

import (
	"context"
	"database/sql"

	"github.com/rowjson/rowjson/internal/engine"
)

var _ engine.Checker = trinoEngine{}

// Check can say little of the user: Trino does not show what its access control allows.
func (trinoEngine) Check(ctx context.Context, db *sql.DB, _ engine.Use) ([]engine.Finding, error) {
	var version, user string
	if err := db.QueryRowContext(ctx, "SELECT version(), current_user").Scan(&version, &user); err != nil {
		return nil, err
	}
	return []engine.Finding{
		{Subject: "TLS", Text: "on only if the URL has SSL=true, which the server does not report"},
		{Subject: "version", Text: "Trino " + version},
		{Level: engine.Warning, Subject: "account", Text: "Trino does not show whether " + user + " can write: see to that in its access control"},
	}, nil
}

// Prepare has the server analyse the query, with NULL for each parameter.
func (trinoEngine) Prepare(ctx context.Context, db *sql.DB, _, query string, parameters int) error {
	var valid bool
	return db.QueryRowContext(ctx, "EXPLAIN (TYPE VALIDATE) "+query, make([]any, parameters)...).Scan(&valid)
}
