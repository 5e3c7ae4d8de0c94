package duckdb

import (
	"strings"
	"testing"

	duckdbagent "github.com/rowjson/rowjson/drivers/duckdb/internal/agent"
	"github.com/rowjson/rowjson/drivers/duckdb/internal/rows"
	"github.com/rowjson/rowjson/internal/agent/guard"
	"github.com/rowjson/rowjson/internal/testkit/corpus"
	"github.com/rowjson/rowjson/internal/testkit/guardtest"
)

var syntax, policy = rows.Syntax, duckdbagent.Engine.Policy

const harmlessFunctions = `current_* error gen_random_uuid random sleep_ms stats uuid uuidv[47]`

const harmlessTableFunctions = `check_peg_parser generate_series histogram histogram_values icu_calendar_names json_each json_tree
	pg_timezone_names query_table range repeat repeat_row seq_scan sql_auto_complete summary test_all_types test_vector_types unnest
	duckdb_approx_database_count duckdb_columns duckdb_connection_count duckdb_constraints duckdb_coordinate_systems duckdb_databases
	duckdb_dependencies duckdb_extensions duckdb_external_file_cache duckdb_functions duckdb_indexes duckdb_keywords duckdb_log_contexts
	duckdb_memory duckdb_optimizers duckdb_prepared_statements duckdb_profiling_settings duckdb_schemas duckdb_secret_types
	duckdb_sequences duckdb_settings duckdb_table_sample duckdb_tables duckdb_temporary_files duckdb_types duckdb_variables duckdb_views
	pragma_collations pragma_database_size pragma_metadata_info pragma_platform pragma_show pragma_storage_info pragma_table_info
	pragma_user_agent pragma_version`

func TestEveryFunctionIsRefusedOrHarmless(t *testing.T) {
	t.Parallel()
	db := inMemory(t, "duckdb")
	const functions = "SELECT DISTINCT function_name FROM duckdb_functions() WHERE "
	guardtest.Functions(t, db, syntax, policy, harmlessFunctions, functions+"has_side_effects OR stability = 'VOLATILE'")
	guardtest.Functions(t, db, syntax, policy, harmlessTableFunctions, functions+"function_type IN ('table', 'table_macro')")
}

func TestLexerEndsStatementsWhereDuckDBDoes(t *testing.T) {
	t.Parallel()
	conn, err := inMemory(t, "duckdb", "CREATE TABLE log (a TEXT)").Conn(t.Context())
	check(t, err)
	defer conn.Close()
	const insert = "INSERT INTO log SELECT"
	guardtest.Scripts{
		Dialect: syntax, Counted: insert, Count: 1000, Length: 3,
		Forms: []string{
			"~" + insert + "~'%'~", insert + " E'%'~", insert + " E'%'\n'%'", insert + " $$%$$", insert + " $a$%$a$~", insert + ` 1~"a%"`, insert + " 1%", "~",
			"CREATE OR REPLACE~FUNCTION f() AS~'%'",
		},
		Run: func(script string) (int, error) {
			for statement := range syntax.Statements(script) {
				if err := policy.CheckWrite(statement); err != nil && strings.Contains(err.Error(), "Unicode space") {
					return 0, err
				}
			}
			_, failure := conn.ExecContext(t.Context(), script)
			result, err := conn.ExecContext(t.Context(), "DELETE FROM log")
			check(t, err)
			n, err := result.RowsAffected()
			check(t, err)
			return int(n), failure
		},
	}.Compare(t)
}

func FuzzPolicy(f *testing.F) {
	for _, sql := range []string{"SELECT random(), row_number() OVER () FROM t", "CREATE OR REPLACE", "PRAGMA", "EXPLAIN (ANALYZE) DROP SECRET s", "FROM t WHERE a = ?1 OR $a$ $a$ = $"} {
		corpus.Add(f, sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		s, err := guard.Parse(syntax, sql)
		if err != nil {
			return
		}
		_, _ = duckdbagent.Engine.Placeholders.Find(s) // a panic fails the test
		if policy.CheckRead(s, "") == nil && policy.CheckWrite(s) != nil {
			t.Errorf("%q may run as a read, but not where writes are allowed", sql)
		}
	})
}
