package agent

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// credentialRelations hold password hashes, or the passwords of other servers. The
// TOAST tables are those of pg_authid, pg_user_mapping, pg_subscription and pg_statistic.
// It is a regular expression, since a join with pg_class would double the time to plan the query.
const credentialRelations = `pg_(authid|shadow|user_mappings?|subscription|hba_file_rules|file_settings|toast_(1260|1418|6100|2619))|_pg_user_mappings|user_mapping_options`

// optionRelations show the options of foreign servers and tables, where some wrappers take a password.
const optionRelations = `_?pg_foreign_(server|table)s?|foreign_(server|table)_options`

var (
	namesStatistics = regexp.MustCompile(`'pg_stat(s|istic)'|U&'`) // a name with escapes could be either
	namesOptions    = regexp.MustCompile(`'(` + optionRelations + `)'`)
)

// uncheckedFunctions are the OIDs of the built-in functions that are refused by name for
// what they can read, and that a view could call in the statement's place.
const uncheckedFunctions = `{1575,2559,2923,2924,2925,2929,2930,2933,2935,2936,2938,2624,3293,3826,3827,3295,3828,6208,6209,3329,3401}`

// credentialsQuery follows the statement's names through the database's own views. It
// reads their stored query trees, since pg_depend leaves out the server's own tables.
// The server's views are not followed: pg_roles and the like read pg_authid, and show no secret.
// The statistics lead to each materialized view that the role may read, since they have its samples.
// That list is used twice so that the server does not inline it. On a large catalog it would then
// expect a scan for each view, and spend 20 ms to compile the query.
var credentialsQuery = qualifyLater(`
	WITH RECURSIVE sampled (oid) AS (SELECT unnest(ARRAY(SELECT c.oid FROM pg_class c WHERE ` + readableMaterialized + `))),
	reached (oid) AS (
		SELECT c.oid FROM pg_class c WHERE @named
		UNION SELECT behind.oid FROM reached, LATERAL (
			SELECT (regexp_matches(ev_action::text, ':(?:relid|funcid) ([0-9]+)', 'g'))[1]::oid
			FROM pg_rewrite WHERE (ev_class = reached.oid) AND (reached.oid >= '16384')
			UNION ALL SELECT oid FROM sampled WHERE reached.oid::regclass::text ~ '(^|[.])pg_stats$'
			UNION ALL SELECT oid FROM sampled WHERE reached.oid::regclass::text ~ '(^|[.])pg_statistic$') behind (oid))
	SELECT CASE WHEN oid = ANY ('` + uncheckedFunctions + `') THEN oid::regproc::text ELSE oid::regclass::text END FROM reached
	WHERE '16384' > oid AND CASE WHEN oid::regclass::text ~ '(^|[.])pg_stats$' THEN @sampled
		WHEN oid::regclass::text ~ '(^|[.])pg_statistic$' THEN @sampled OR NOT ` + mayReadHashes + `
		WHEN oid::regclass::text ~ '(^|[.])(` + optionRelations + `)$' THEN @options
		WHEN oid::regclass::text ~ '(^|[.])pg_settings$' THEN ` + hasPasswordSetting + `
		ELSE (oid::regclass::text ~ '(^|[.])(` + credentialRelations + `)$') OR (oid = ANY ('` + uncheckedFunctions + `')) END`)

const readableMaterialized = `(c.relkind = 'm') AND has_any_column_privilege(c.oid, 'SELECT')`

// mayReadHashes says that the role may read pg_authid. For any other role, pg_stats leaves
// out the samples that pg_statistic has, so it cannot tell us whether there are any.
const mayReadHashes = `has_table_privilege('1260'::oid, 'SELECT')`

// hasPasswordSetting says that a standby's way to its primary has a password, and that the role may see it.
const hasPasswordSetting = `CASE WHEN pg_has_role('pg_read_all_settings', 'USAGE')
	THEN current_setting('primary_conninfo', true) ~ 'password|://[^/@]*:[^/@]*@' END`

// ANALYZE keeps samples of the catalog's columns too. The queries that look for such samples, or for
// secret options, are slow to plan, so they run only if the statement itself names their table. A
// view of that table is refused if the role could see any.
var (
	maySeeSamples = qualifyBuiltIns(mayReadHashes)
	seesSamples   = qualifyBuiltIns(`EXISTS (SELECT FROM pg_stats WHERE (schemaname = 'pg_catalog') AND (attname = ANY ('{rolpassword,umoptions,subconninfo}'))
		AND (most_common_vals IS NOT NULL OR histogram_bounds IS NOT NULL))`)
	hasSecretOption = qualifyBuiltIns(`EXISTS (SELECT FROM (SELECT unnest(srvoptions) FROM pg_foreign_server UNION ALL SELECT unnest(ftoptions) FROM pg_foreign_table) o (option)
		WHERE lower(option) ~ '(password|pwd|secret|token)[a-z_]*=|://[^/@]*:[^/@]*@')`)
	settingQuery = qualifyBuiltIns(`SELECT 'the setting primary_conninfo'::text WHERE ` + hasPasswordSetting)
)

// checkCredentials refuses a statement that reads a credential, whatever the account may read.
// If the call can begin again, it may assume that the statement names only ordinary tables.
func (s *session) checkCredentials(named string, mayAssume bool) (steps []step) {
	switch {
	case named == "":
	case mayAssume && !s.state.readsViews:
		steps = append(steps, s.assumeOrdinaryTables(named))
	default:
		steps = append(steps, followViews(s.statement, named))
	}
	if mayReadAnySetting(s.statement) {
		steps = append(steps, precondition("keep the server's settings from the call", settingQuery, refuseCredential))
	}
	return steps
}

const findViews = "see whether it has to follow a view"

var failOnViews = qualifyBuiltIns(`SELECT concat(` + quoteText(refusalMark+findViews+":") + `, c.oid)::int4 FROM pg_class c
	WHERE CASE WHEN c.relhasrules THEN true ELSE '16384' > c.oid END AND `)

// assumeOrdinaryTables fails if the statement names a view or one of the server's own tables,
// which are all that followViews could refuse. It takes the server a fifth of the time. Once
// it has failed, the connection's calls go straight to followViews.
func (s *session) assumeOrdinaryTables(named string) step {
	return step{purpose: findViews, sql: failOnViews + named, refuse: func(string) error {
		s.state.readsViews = true
		return errWrongAssumption
	}}
}

// followViews refuses a statement whose tables are credentials, or views that lead to one.
func followViews(s sqltext.Tokens, named string) step {
	sampled, options := maySeeSamples, "true"
	if namesOptions.MatchString(named) {
		options = hasSecretOption
	}
	if namesStatistics.MatchString(named) {
		sampled = seesSamples
	}
	if readsOnlyUsersStatistics(s) { // pg_stats is still judged if a view leads to it
		named += materializedInPlaceOfStatistics
	}
	query := fill(credentialsQuery(), "@named", named, "@sampled", sampled, "@options", options)
	return precondition("keep credentials from the call", query, refuseCredential)
}

var (
	materializedInPlaceOfStatistics = qualifyBuiltIns(` AND (c.oid <> 'pg_catalog.pg_stats'::regclass::oid) OR ` + readableMaterialized)
	plainLiteral                    = regexp.MustCompile(`^'[^']*'$`)
)

// readsOnlyUsersStatistics reports whether s names pg_stats, and only in the form
// FROM pg_stats WHERE tablename = 'orders', or the same with schemaname. Other conditions
// may follow after AND. The view is a security barrier, so they see no other table's samples.
func readsOnlyUsersStatistics(s sqltext.Tokens) (found bool) {
	if s.At(0).Is("DO") || s.Has("OR") {
		return false
	}
	for i, t := range s {
		if t.Kind == sqltext.CodedName {
			return false
		}
		if !t.IsName() || !strings.EqualFold(t.Text, "pg_stats") {
			continue
		}
		alone := s.At(i-1).Is("FROM") || s.At(i-1).Is(".") && s.At(i-3).Is("FROM")
		compares := s.At(i+1).Is("WHERE") && s.At(i+2).Is("tablename", "schemaname") && s.At(i+3).Is("=")
		name := s.At(i + 4)
		toUsersName := name.Kind == sqltext.String && plainLiteral.MatchString(name.Text) && !strings.HasPrefix(name.Text, "'pg_")
		ends := i+5 == len(s) || s.At(i+5).Is("AND", "GROUP", "ORDER", "LIMIT", ")", ";")
		if found = alone && compares && toUsersName && ends; !found {
			return false
		}
	}
	return found
}

// mayReadAnySetting reports whether s reads a setting without pg_settings, unless it plainly names a harmless one.
func mayReadAnySetting(s sqltext.Tokens) bool {
	harmless := func(t sqltext.Token) bool {
		name := strings.ToLower(strings.Trim(t.Text, "'"))
		return settingName.MatchString(name) && name != "primary_conninfo" && name != "all"
	}
	if s.At(0).Is("SHOW") {
		return !harmless(s.At(1))
	}
	for i, t := range s {
		if !t.IsName() || !slices.Contains([]string{"current_setting", "pg_show_all_settings"}, strings.ToLower(t.Text)) {
			continue
		}
		if argument := s.At(i + 2); !s.At(i+1).Is("(") || argument.Kind != sqltext.String || !harmless(argument) || !s.At(i+3).Is(")", ",") {
			return true
		}
	}
	return false
}

func refuseCredential(source string) error {
	advice := "can hold passwords or their hashes. No tool gives those, on any account."
	switch source {
	case "lastval", "currval":
		advice = "gives what an earlier call drew on the same connection. Use RETURNING to get a new row's id."
	case "table_to_xml", "schema_to_xml", "database_to_xml":
		advice = "can reach any table, those with passwords too. Select from the table itself."
	case "pg_stats":
		advice += " Write FROM pg_stats WHERE tablename = 'name', with no alias and no OR."
	case "pg_authid", "pg_shadow":
		advice += " pg_roles and pg_user have the rest."
	}
	return &envelope.Error{Code: envelope.PermissionDenied, Summary: fmt.Sprintf("the statement uses %s, which %s", source, advice)}
}

// secretFunctions can give a credential or an earlier call's value, without naming a table that the server could check.
var secretFunctions = strings.Fields(`lastval currval pg_hba_file_rules pg_show_all_file_settings
	table_to_xml table_to_xml_and_xmlschema schema_to_xml schema_to_xml_and_xmlschema database_to_xml database_to_xml_and_xmlschema`)

// refuseSecretFunction also knows the form (argument).function.
func refuseSecretFunction(s sqltext.Tokens) error {
	for i, t := range s {
		called := s.At(i+1).Is("(") || s.At(i-1).Is(".") && !s.At(i-2).IsName() // t.currval is a column
		if t.IsName() && called && slices.Contains(secretFunctions, foldedName(t)) {
			return refuseCredential(foldedName(t))
		}
	}
	return nil
}
