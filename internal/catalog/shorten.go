package catalog

// Shortener is a [Reader] whose server can keep long cells out of a preview, so that
// they are never sent.
type Shortener interface {
	// Shorten returns two expressions for a select list, or "" twice for a column whose
	// cells are never very long.
	//
	// For a cell of at most maxBytes, value is the cell with its own type, and stub is
	// NULL. For a longer one value is NULL, and stub is text: the cell's size in bytes
	// and, unless it is binary, a colon and its first startLength characters.
	Shorten(c Column, maxBytes, startLength int) (value, stub string)
}
