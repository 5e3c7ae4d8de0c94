package document

import "github.com/rowjson/rowjson/envelope"

// StartRow returns the buffer to append one row's cells to. The row counts only once
// it is given to AddRow.
func (d *Writer) StartRow() []byte {
	if d.reshape != nil {
		return d.work.row.text[:0]
	}
	return append(d.afterLastRow(), d.rowOpen)
}

func (d *Writer) afterLastRow() []byte {
	if d.needsComma {
		return append(d.buf, ',')
	}
	return d.buf
}

// AddRow adds the row begun by StartRow, unless it passes a limit or cannot be nested.
func (d *Writer) AddRow(row []byte) error {
	failure := d.refusal
	switch {
	case failure != nil:
	case d.reshape != nil:
		failure = d.addReshaped(row)
	case len(d.columns) == 0 && d.Format.Plain():
		failure = misuse("The format %q cannot hold rows that have no columns.", d.Format)
	default:
		row = append(row, d.rowClose)
		if d.page == nil && d.Preview == nil || d.takes(row[len(d.buf):]) { // the first test spares most rows a call
			failure = d.commit(row)
		}
	}
	if failure != nil {
		return failure
	}
	return nil
}

// addReshaped adds a row that was written with separatorKeys.
func (d *Writer) addReshaped(text []byte) *envelope.Error {
	l, row := d.reshape, &d.work.row
	known := 0
	if l.folds() {
		known = d.work.nester.repeatedCells(text)
	}
	row.split(text, known)
	switch {
	case row.len() != len(d.columns):
		return misuse("The driver gave a row that does not have the %s of its result.", Count(len(d.columns), "column"))
	case l.folds():
		return d.fold(row, known > 0)
	case !d.takes(text):
		return nil
	case l.nest != nil: // it has no list, so each row is a parent
		d.work.nester.setParent(row)
		return d.addParent()
	case l.csv != nil:
		return d.commit(l.csv.appendRow(d.buf, row))
	}
	buf := l.appendKept(append(d.afterLastRow(), d.rowOpen), row)
	return d.commit(append(buf, d.rowClose))
}

// fold adds a row to its parent. The first row of a parent completes the one before it.
// sameParent says that the row is already known to have all of the parent's cells.
func (d *Writer) fold(row *cells, sameParent bool) *envelope.Error {
	n := &d.work.nester
	n.rows++
	switch {
	case sameParent:
	case n.hasParentsKey(row):
		if failure := n.compare(&n.groups[0], 0, row); failure != nil {
			return failure
		}
	default:
		if failure := d.addParent(); failure != nil {
			return failure
		}
		if d.takes(row.text) && d.rows >= d.maxRows {
			return d.tooManyRows()
		}
	}
	if d.page.overflowed() {
		d.page.passedOver += len(row.text)
	}
	return n.add(row)
}

// addParent moves the nester's parent, if it has one, into the document.
func (d *Writer) addParent() (failure *envelope.Error) {
	n := &d.work.nester
	if n.hasParent() && !d.page.overflowed() {
		failure = d.commit(n.appendParent(d.afterLastRow()))
	}
	n.dropParent()
	return failure
}

// commit takes buf, which is the document's buffer with one more row, unless that row passes a limit.
func (d *Writer) commit(buf []byte) *envelope.Error {
	if d.rows == 0 {
		buf = d.markBareRow(buf)
	}
	if d.endsLines {
		buf = append(buf, '\n')
	}
	switch {
	case d.rows >= d.maxRows:
		return d.tooManyRows()
	case d.MaxBytes > 0 && d.sent+len(buf) > d.MaxBytes:
		return d.TooManyBytes(d.widestColumn(buf[len(d.buf):]))
	}
	d.buf, d.needsComma = buf, !d.endsLines
	d.rows++
	return nil
}

// widestColumn returns the index of the column that takes the most of a row that does not fit.
func (d *Writer) widestColumn(row []byte) int {
	switch {
	case d.reshape == nil:
		return d.cellsOf(row).widest()
	case d.reshape.csv != nil && len(d.reshape.kept) == len(d.columns):
		return d.work.row.widest()
	}
	return -1
}

// takes reports whether a row belongs in the document, which one past the page does not.
// It also keeps the row for the page and the preview.
func (d *Writer) takes(row []byte) bool {
	if p := d.Preview; p != nil && len(p.Rows) < p.MaxRows {
		p.add(d.cellsOf(row))
	}
	return d.page == nil || d.page.takes(row)
}

// cellsOf takes apart a row as its cursor has given it. The cells are valid until the next row.
func (d *Writer) cellsOf(row []byte) *cells {
	c := &d.work.row
	if d.reshape == nil {
		c.parse(row)
	} else {
		c.split(row, 0)
	}
	return c
}
