package document

import (
	"slices"

	"github.com/rowjson/rowjson/envelope"
)

// maxPassedOver is how many bytes of rows are read past a page of nested rows, to see
// whether one of its parents comes back.
const maxPassedOver = 1 << 20

// checkClauses refuses SQL whose LIMIT hides whether another page follows, and notes the
// other LIMITs that could end the rows within the page.
func (p *pager) checkClauses(c *clauses, args []any, folds bool) *envelope.Error {
	p.folds, p.ordered, p.inScript = folds, c.ordered, c.inScript
	args = c.ownArguments(args)
	for _, inner := range c.innerLimits {
		if n := inner.value(args); n <= p.Size {
			p.limits = append(p.limits, n)
		}
	}
	if c.limit == nil {
		return nil
	}
	switch n := c.limit.value(args); {
	case n == unknownLimit:
		p.limits = append(p.limits, n)
	case n <= p.Size:
		return misuse("The query's LIMIT is %d and the page's size is %d, so every page would look like the last. "+
			"Ask for one row more than the page's size.", n, p.Size)
	}
	return nil
}

// takes counts a row, or the first row of a parent, and reports whether it is within the page.
func (p *pager) takes(row []byte) bool {
	p.begun++
	if p.overflowed() {
		return false
	}
	if p.Size > 0 {
		p.last = append(p.last[:0], row...)
	}
	return true
}

// hasSize reports whether the page ends after some number of rows. p may be nil.
func (p *pager) hasSize() bool { return p != nil && p.Size > 0 }

// overflowed reports whether a row past the page has been seen. p may be nil.
func (p *pager) overflowed() bool { return p.hasSize() && p.begun > p.Size }

// Satisfied reports whether the document has a whole page, and needs no more rows. The
// caller may then stop the query, and call EndPartial. A query that asks for just one row
// or parent more is read to its end, where its server reports any trouble.
func (d *Writer) Satisfied() bool {
	p := d.page
	return p.overflowed() && !p.inScript && (p.passedOver > maxPassedOver || !p.folds && p.begun-p.Size > 1)
}

// checkStop fails if the rows that were left unread may belong to the page's parents.
func (p *pager) checkStop() *envelope.Error {
	if p.folds && !p.ordered {
		return misuse("A page of nested rows needs an outermost ORDER BY that keeps each parent's rows together.")
	}
	return nil
}

// mayContinue reports whether another page may follow. That is so if a row past the page
// was seen, and also if the rows have ended just where some LIMIT may have ended them.
func (p *pager) mayContinue() bool {
	if p.overflowed() || p.begun > 0 && slices.Contains(p.limits, unknownLimit) {
		return true
	}
	// A LIMIT 1 in a subquery usually picks one value, and says nothing of the page.
	return p.begun >= min(2, p.Size) && slices.Contains(p.limits, p.begun)
}
