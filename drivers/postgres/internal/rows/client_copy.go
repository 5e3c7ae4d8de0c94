package rows

import (
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// refuseClientCopy fails a COPY to or from the client. Run as a query, the first
// would succeed without its data, and the second would wait for data for ever.
func refuseClientCopy(query string) error {
	if !sqltext.MayBeScript(query) && (strings.HasPrefix(query, "SELECT") || !Syntax.Verb(query).Is("COPY")) { // the commonest needs no lexer
		return nil
	}
	for tokens := range Syntax.Statements(query) {
		for i, t := range sqltext.TopLevel(tokens) {
			// The server takes either name in either direction.
			if tokens[0].Is("COPY") && t.Is("STDIN", "STDOUT") && tokens[i-1].Is("FROM", "TO") {
				return &envelope.Error{Code: envelope.InvalidArgument, Summary: "COPY with STDIN or STDOUT cannot run as a query. Use SELECT or INSERT."}
			}
		}
	}
	return nil
}
