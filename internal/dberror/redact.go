package dberror

import "regexp"

// secrets match the ways in which connection strings and SQL spell a password.
// The first group precedes it, and the second follows it.
var secrets = []*regexp.Regexp{
	regexp.MustCompile(`(://[^\s:/@]*:)\S*(@)`),
	regexp.MustCompile(`([^\s:]:)\S*(@(?:tcp[46]?|unix)\(|@/)`),
	regexp.MustCompile(`(?i)((?:password|passwd|pwd|accessToken)\s*=\s*)(?:'(?:\\.|''|[^'])*'|[^\s&;]+)()`),
	regexp.MustCompile(`(?i)(\b(?:password|identified\s+(?:with\s+\S+\s+)?by)[\s(]+)(?:E?'(?:\\.|''|[^'])*'?|\$\w*\$.*\$\w*\$)()`),
}

// Redact hides the passwords in a message that may quote a connection string
// or a statement.
func Redact(message string) string {
	for _, secret := range secrets {
		message = secret.ReplaceAllString(message, "${1}xxxxx${2}")
	}
	return message
}
