package tools

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/search"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// These match text whose words have been joined with underscores.
var (
	// secretWord matches the name of a secret, or of a function that is given one.
	secretWord = regexp.MustCompile(`passw|passphrase|passcode|secret|credential|crypt|hmac|dblink|keyring|` +
		`(api|access|private|signing|license|licence|session|auth|master|hex|sym)_?key|(^|_)(pwd|pw|passhash|identified|rekey|` +
		`pin|otp|totp|cvv|cvc|jwt|bearer|salt|pgp|aes|digest|pragma_key|[a-z]*token|md_5|sha|hash|hashed)(_|$)`)
	// sensitiveWord matches a column that is less surely a secret.
	sensitiveWord = regexp.MustCompile(`(^|_)(pass|[a-z]*hash|[a-z]*tokens|keys?|auth|authorization|cookie|nonce|signature|private|seed|mnemonic|` +
		`dsn|webhook|ssn|iban|pan|(connection|conn)_?(string|str|url|uri)|(database|db)_?(url|uri)|session_?(id|data)?|social_security|` +
		`card_?(number|num|no)|credit_?card|security_?(answer|code)|(recovery|backup|reset|verification|activation|access)_?codes?)(_|$)`)
	// secretTable matches a table in which even a column such as value may hold a secret.
	secretTable = regexp.MustCompile(`passw|secret|credential|vault|(^|_)([a-z]*tokens?|(api|access|private|signing)_?keys?)$`)
)

func joinWords(text string) string { return strings.Join(search.Words(text), "_") }

// mentionsSecret reports whether text has a word that suggests a secret. It assumes that a
// very long text does, since looking through that would be slow.
func mentionsSecret(text string) bool {
	const longest = 64 << 10
	return len(text) > longest || secretWord.MatchString(joinWords(text))
}

// mayHoldSecret reports whether a column's values must not be shown unless SQL asks for them.
func mayHoldSecret(table, column string) bool {
	return mentionsSecret(column) || sensitiveWord.MatchString(joinWords(column)) || secretTable.MatchString(joinWords(table))
}

const mask = "xxxxx"

// secretTokens returns the tokens of the call's SQL that may be a secret. If the SQL mentions
// a secret at all, they include every string, since any may reach that column or function.
func (c *call) secretTokens() (secrets []sqltext.Token) {
	if c.source == nil {
		return nil
	}
	s := c.tokens()
	account := s[:min(len(s), 5)].Has("USER", "ROLE")
	for i, t := range s {
		misquoted := account && s.At(i-1).Is("PASSWORD", "BY") && t.Kind != sqltext.Symbol
		// A number, or text in the wrong quotes, as in pin = 1234.
		assigned := (t.Kind == sqltext.Number || t.Kind == sqltext.Name && !s.At(i+1).Is(".")) &&
			s.At(i-1).Is("=", "(") && mentionsSecret(s.At(i-2).Text)
		if t.Kind == sqltext.String || t.Kind == sqltext.Unclosed || t.Kind == sqltext.Executable || misquoted || assigned {
			secrets = append(secrets, t)
		}
	}
	if secrets != nil && !mentionsSecret(c.args.sql) { // asked last, since it takes the longest
		return nil
	}
	return secrets
}

// maskedSQL returns the call's SQL without the secrets in it.
func (c *call) maskedSQL() string {
	var masked strings.Builder
	copied := 0
	for _, t := range c.secretTokens() {
		masked.WriteString(c.args.sql[copied:t.Start] + "'" + mask + "'")
		copied = t.End
	}
	return dberror.Redact(masked.String() + c.args.sql[copied:])
}

// bindsSecret reports whether an argument of a named query may be a secret.
func (c *call) bindsSecret() bool {
	return len(c.args.given) > 0 && (mentionsSecret(c.args.sql) ||
		slices.ContainsFunc(c.def.parameters, func(p parameter) bool { return mentionsSecret(p.name) }))
}

// maskedSummary takes the call's secrets out of a failure's summary. A syntax error
// quotes the statement from wherever it goes wrong.
func (c *call) maskedSummary(summary string) string {
	var pairs []string
	if c.bindsSecret() {
		for _, value := range c.args.given {
			if secret, _ := value.(string); secret != "" {
				pairs = append(pairs, secret, mask)
			}
		}
	}
	for _, t := range c.secretTokens() {
		if t.Kind != sqltext.Number { // its digits may be part of anything
			pairs = append(pairs, c.args.sql[t.Start:t.End], "'"+mask+"'")
		}
	}
	if pairs == nil {
		return summary
	}
	return dberror.Redact(strings.NewReplacer(pairs...).Replace(summary))
}
