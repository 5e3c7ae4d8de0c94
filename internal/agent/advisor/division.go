package advisor

import (
	"context"
	"fmt"
	"math/big"
	"strings"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// divisionDoubts suspects each division that may be of two integers.
func (q *Query) divisionDoubts(a Answer) (doubts []Doubt) {
	if q.dialect.toFraction == "" {
		return nil
	}
	const maxDivisions = 32 // each may take a pass over the statement
	seen, divisions := map[string]bool{}, 0
	for i, t := range q.tokens {
		b := q.owner[i]
		if !t.Is("/") || b == nil || b.from.has(i) {
			continue
		}
		if divisions++; divisions > maxDivisions {
			break
		}
		dividend, divisor := q.dividend(i), q.divisor(i)
		whole := span{dividend.start, divisor.end}
		if dividend.empty() || divisor.empty() || seen[q.text(whole)] || q.hasFraction(whole) || q.truncatesOnPurpose(whole, divisor) {
			continue
		}
		if output := q.outputOf(b, whole, a); output >= 0 && !isNull(a.First[output]) && integerIn(a.First[output]) == nil {
			continue // the answer has the fraction
		}
		if b == q.main && a.Rows == 0 && !b.where.has(i) && !b.having.has(i) {
			continue
		}
		seen[q.text(whole)] = true
		doubts = append(doubts, Doubt{Check: func(ctx context.Context, db Database) (string, bool) {
			return q.checkDivision(ctx, db, b, dividend, divisor), false
		}})
	}
	return doubts
}

// dividend returns the product that ends before the slash, or nothing if an operator that
// we do not know may be part of it.
func (q *Query) dividend(slash int) span {
	start := slash
	for start > 0 && q.partner[start-1] < start {
		t := q.tokens[start-1]
		if q.keyword(start-1, operandStarts...) || t.Kind == sqltext.Symbol && !t.Is(")", "]", "*", "/", "%", ".", ":") {
			break
		}
		start = q.partner[start-1]
	}
	boundary, before := q.tokens.At(start-1), q.tokens.At(start-2)
	isSign := boundary.Is("+", "-") && before.Is("*", "/", "%")
	isArrow := boundary.Is(">") && before.Is("-", ">", "#")
	if isSign || isArrow || boundary.Kind == sqltext.Symbol && !boundary.Is("(", ",", "+", "-", "=", "<", ">") {
		return span{}
	}
	return span{start, slash}
}

// divisor returns the operand after the slash, with its FILTER, OVER and casts.
func (q *Query) divisor(slash int) span {
	d := q.operandAt(slash + 1)
	for !d.empty() {
		switch next := q.tokens.At(d.end); {
		case next.Is("FILTER", "OVER"):
			d.end = q.operandAt(d.end + 1).end
		case next.Is(":") && q.tokens.At(d.end+1).Is(":"):
			d.end = q.operandAt(d.end + 2).end
		case next.Is("^", "[", "|", "."):
			return span{}
		default:
			return d
		}
	}
	return d
}

// fractionWords are types and functions whose values are not integers.
var fractionWords = strings.Fields("REAL FLOAT FLOAT4 FLOAT8 DOUBLE AVG JULIANDAY EPOCH INTERVAL SQRT POWER")

// hasFraction reports whether the text of e shows that it is not an integer.
func (q *Query) hasFraction(e span) bool {
	for i := e.start; i < e.end; i++ {
		switch t := q.tokens[i]; {
		case t.Is("COUNT", "FILTER", "OVER") && q.tokens.At(i+1).Is("("): // what these hold does not decide the type
			i = q.partner[i+1]
		case t.Is("FROM") && q.enclosing[i] >= e.start: // nor does the rest of a subquery
			i = q.partner[q.enclosing[i]]
		case t.Is("WHEN"): // nor does a condition
			for i < e.end && !q.tokens[i].Is("THEN") {
				i = q.after(i)
			}
		case t.Kind == sqltext.Number && (strings.ContainsAny(t.Text, ".eE") || q.tokens.At(i-1).Is(".")),
			t.Is(fractionWords...),
			t.Is("NUMERIC", "DECIMAL") && !q.dialect.numericStaysInteger:
			return true
		}
	}
	return false
}

// truncatesOnPurpose recognises year / 10 * 10, FLOOR(a / b) and CAST(a / b AS INTEGER).
func (q *Query) truncatesOnPurpose(whole, divisor span) bool {
	next := whole.end
	if q.tokens.At(whole.start-1).Is("(") && q.tokens.At(next).Is(")") {
		if q.tokens.At(whole.start-2).Is("FLOOR", "TRUNC") {
			return true
		}
		next++
	}
	return q.tokens.At(next).Is("*") && q.same(q.operandAt(next+1), divisor) ||
		q.tokens.At(whole.start-2).Is("CAST") && q.tokens.At(next).Is("AS") && q.tokens.At(next+1).Is("INT", "INTEGER", "BIGINT")
}

func (q *Query) checkDivision(ctx context.Context, db Database, b *block, dividend, divisor span) string {
	columns := fmt.Sprintf("(%s), (%s), (%[1]s) / NULLIF(%[2]s, 0)", q.text(dividend), q.text(divisor))
	query := q.withColumns(b, columns)
	if at := dividend.start; b.where.has(at) || b.group.has(at) || q.withinAggregate(b, at) {
		query = q.overRows(b, columns, !b.where.has(at))
	}
	for _, row := range probe(ctx, db, query) {
		if len(row) < 3 {
			break
		}
		row = row[len(row)-3:]
		n, d, quotient := integerIn(row[0]), integerIn(row[1]), integerIn(row[2])
		if n == nil || d == nil || quotient == nil || d.Sign() == 0 {
			continue
		}
		if truncated, remainder := new(big.Int).QuoRem(n, d, new(big.Int)); remainder.Sign() != 0 && truncated.Cmp(quotient) == 0 {
			return fmt.Sprintf("%s is an integer division: %v / %v gave %v. To keep the fraction, write %s before the /.",
				q.shown(span{dividend.start, divisor.end}), n, d, quotient, q.dialect.toFraction)
		}
	}
	return ""
}

func (q *Query) withinAggregate(b *block, i int) bool {
	for open := q.enclosing[i]; open > b.start; open = q.enclosing[open] {
		if q.callsAggregate(open-1) || q.tokens[open-1].Is("FILTER") {
			return true
		}
	}
	return false
}
