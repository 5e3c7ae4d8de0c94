package rows

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strconv"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// SplitArguments gives a script's arguments to its statements in turn if each ? has one of
// its own. Otherwise ?2, $2 and :name are the same argument in every statement. Left to
// themselves, the drivers differ: modernc would give each statement's first ? the first.
func (Engine) SplitArguments(statements []string, args []driver.NamedValue) ([][]driver.NamedValue, error) {
	needs, total, allBare := make([]placeholders, len(statements)), 0, true
	for i, sql := range statements {
		needs[i] = placeholdersIn(sql)
		total, allBare = total+needs[i].highest, allBare && !needs[i].numbered && needs[i].names == nil
	}
	shares, used, start := make([][]driver.NamedValue, len(statements)), make([]bool, len(args)), 0
	for i, need := range needs {
		for j, arg := range args {
			switch position := strconv.Itoa(j + 1); {
			case arg.Name != "" && slices.Contains(need.names, arg.Name): // for :name
			case start <= j && j < start+need.highest: // for ? or ?2
			case slices.Contains(need.names, position): // for $2
				arg.Name = position
			default:
				continue
			}
			arg.Ordinal = len(shares[i]) + 1
			shares[i], used[j] = append(shares[i], arg), true
		}
		if allBare && total == len(args) {
			start += need.highest
		}
	}
	for j, arg := range args {
		if !used[j] && arg.Name == "" {
			return nil, dberror.New(envelope.InvalidArgument, fmt.Sprintf("no statement of the script takes argument %d. "+
				"Give each ? an argument of its own, or number the placeholders: ?1, ?2.", j+1), nil)
		}
	}
	return shares, nil
}

// placeholders are those of one statement.
type placeholders struct {
	highest  int  // the position of the last argument that a ? takes
	numbered bool // a ? has a number
	names    []string
}

func placeholdersIn(sql string) (p placeholders) {
	s := firstStatement(sql)
	for i, t := range s {
		switch next := s.At(i + 1); {
		case t.Kind == sqltext.Parameter:
			p.names = append(p.names, t.Text[1:])
		case !t.Is("?"):
		case next.Kind == sqltext.Number && next.Start == t.End:
			position, _ := strconv.Atoi(next.Text) // SQLite refuses any other number
			p.highest, p.numbered = max(p.highest, position), true
		default:
			p.highest++
		}
	}
	return p
}
