package agent

import (
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
)

var policy = guard.Policy{
	Writing: strings.Fields("nextval"),
	Unsafe: []guard.Unsafe{
		// Without external access DuckDB still lets these read the database's own files.
		{Because: guard.UsesFiles, Functions: strings.Fields(`glob read_blob read_text read_csv read_csv_auto sniff_csv read_duckdb
			read_json read_json_auto read_json_objects read_json_objects_auto read_ndjson read_ndjson_auto read_ndjson_objects
			read_parquet parquet_scan parquet_schema parquet_metadata parquet_file_metadata parquet_full_metadata
			parquet_kv_metadata parquet_bloom_probe`)},
		{Because: guard.RunsText, Functions: strings.Fields("query json_execute_serialized_sql json_serialize_plan")},
		{Because: guard.ChangesSession, Functions: strings.Fields("setseed enable_profiling disable_profiling")},
		{Because: guard.Administers, Functions: strings.Fields(`checkpoint force_checkpoint enable_logging disable_logging
			truncate_duckdb_logs write_log enable_peg_parser disable_peg_parser`)},
		{Because: "shows credentials, or the statements of other connections",
			Functions: strings.Fields("duckdb_secrets which_secret duckdb_logs duckdb_logs_parsed")},
		{Because: "shows what an earlier call has drawn from a sequence: use RETURNING", Functions: strings.Fields("currval")},
		{Because: "takes addresses in the process's memory", Functions: strings.Fields("arrow_scan arrow_scan_dumb")},
	},
	Reads:  reads,
	Refuse: refuse,
}

// lookups are the pragmas that only read. Any other changes a setting or uses files.
var lookups = strings.Fields(`collations database_list database_size functions metadata_info platform show show_databases
	show_tables show_tables_expanded storage_info table_info user_agent version`)

func isLookup(s sqltext.Tokens) bool {
	return s.At(0).Is("PRAGMA") && slices.Contains(lookups, strings.ToLower(s.At(1).Text)) && (len(s) == 2 || s.At(2).Is("("))
}

// reads accepts CALL f(), which in DuckDB is a SELECT from f().
func reads(s sqltext.Tokens) bool { return isLookup(s) || s.At(0).Is("SUMMARIZE", "CALL") }

func refuse(s sqltext.Tokens) string {
	for _, t := range s {
		if t.Is(";") { // DuckDB has no routine whose body holds statements
			return "a second statement"
		}
		if hidesSpace(t) {
			return "a no-break or other Unicode space outside quotes"
		}
	}
	s = s.Explained()
	switch {
	case s.At(0).Is("PRAGMA") && !isLookup(s):
		return "a PRAGMA that does more than look something up"
	case s.At(0).Is("UPDATE") && s.At(1).Is("EXTENSIONS") && !s.Has("SET"):
		return "UPDATE EXTENSIONS"
	case s.At(0).Is("ALTER") && s.At(1).Is("DATABASE"):
		return "ALTER DATABASE"
	case s.At(0).Is("CREATE", "DROP"):
		object := slices.IndexFunc(s[1:], func(t sqltext.Token) bool { return !t.Is("OR", "REPLACE", "TEMPORARY", "PERSISTENT") })
		if s.At(1 + object).Is("SECRET") {
			return strings.ToUpper(s[0].Text) + " SECRET"
		}
	}
	return ""
}

// hidesSpace reports whether DuckDB may read t as several tokens. Before it parses,
// it replaces some Unicode spaces with plain ones, by rules for quotes that are not
// quite its lexer's. To the lexer they are letters.
func hidesSpace(t sqltext.Token) bool {
	text := t.Text
	switch {
	case t.Kind == sqltext.String && text[0] == '$':
		text, _, _ = strings.Cut(text[1:], "$") // the tag
	case t.Kind != sqltext.Word:
		return false
	}
	return strings.ContainsFunc(text, func(r rune) bool {
		return '\u2000' <= r && r <= '\u200f' || strings.ContainsRune("\u00a0\u202f\u205f\u2060\u3000\ufeff", r)
	})
}
