package catalog

import (
	"database/sql"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
)

// Table is a table or anything else that can be selected from.
type Table struct {
	Schema, Name  string
	Partition     bool   // of another table: it can be named, but is not listed
	Type          string // as envelope.Result has it
	EstimatedRows sql.Null[int64]
	Comment       string
	Columns       []Column
	PrimaryKey    []string
	ForeignKeys   []envelope.ForeignKey
	// Joins are keys that do not hold for every row, such as one that only some of the
	// table's partitions have.
	Joins        []envelope.ForeignKey
	Indexes      []envelope.Index
	Checks       []string // the conditions, as SQL, that every row meets
	Definition   string   // a view's query
	PartitionKey string   // as SQL, such as "RANGE (created)"
	RowSecurity  bool     // policies may hide some of its rows
	// Unreadable comes from [Unreadable], for a table whose columns are not known.
	Unreadable error
}

// WithoutDetails returns a copy of t with nothing of what [Reader.Describe] fills in.
func (t *Table) WithoutDetails() *Table {
	return &Table{Schema: t.Schema, Name: t.Name, Partition: t.Partition, Type: t.Type, EstimatedRows: t.EstimatedRows, Comment: t.Comment}
}

// Keys returns all the ways to join t to the tables that it refers to.
func (t *Table) Keys() []envelope.ForeignKey { return slices.Concat(t.ForeignKeys, t.Joins) }

// Column returns the column that has this very name, or else the first that has it in
// another letter case. It returns nil if there is none, or if t is nil.
func (t *Table) Column(name string) *Column {
	if t == nil {
		return nil
	}
	i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
	}
	if i < 0 {
		return nil
	}
	return &t.Columns[i]
}

// Column is one of a table's columns. Default is SQL, or "" for none.
type Column struct {
	Name, Type string
	// Detail says what a type of the database's own is made of: enum('a','b'),
	// domain(text CHECK (VALUE <> '')) or composite(street text, zip integer).
	Detail           string
	Nullable         bool
	Default, Comment string
}

// KeyColumn is one column of a foreign key, and what it refers to.
type KeyColumn struct {
	First                     bool // of its key
	Join                      bool // its key belongs in [Table.Joins]
	Name                      string
	Schema, Table, References string
}

// AddKeyColumn adds to t's foreign keys or joins. Each key's columns come together, in order.
func (t *Table) AddKeyColumn(c KeyColumn) {
	keys := &t.ForeignKeys
	if c.Join {
		keys = &t.Joins
	}
	if c.First || *keys == nil {
		*keys = append(*keys, envelope.ForeignKey{Schema: c.Schema, Table: c.Table})
	}
	key := &(*keys)[len(*keys)-1]
	key.Columns, key.References = append(key.Columns, c.Name), append(key.References, c.References)
}

// IndexColumn is one column or expression of an index.
type IndexColumn struct {
	Index           string
	Primary, Unique bool
	Name            string
	Where           string // the condition of a partial index
}

// AddIndexColumn adds to t's indexes or primary key. Each index's columns come
// together, in order.
func (t *Table) AddIndexColumn(c IndexColumn) {
	if c.Primary {
		t.PrimaryKey = append(t.PrimaryKey, c.Name)
		return
	}
	if t.Indexes == nil || t.Indexes[len(t.Indexes)-1].Name != c.Index {
		t.Indexes = append(t.Indexes, envelope.Index{Name: c.Index, Unique: c.Unique, Where: c.Where})
	}
	index := &t.Indexes[len(t.Indexes)-1]
	index.Columns = append(index.Columns, c.Name)
}
