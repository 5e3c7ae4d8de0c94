// Package envelope defines rowjson's wire format: the document, its error
// codes and its JSON Schema.
//
// Every result and every failure is one JSON object with the same five keys:
//
//	{"success":true,"tool":"run_query","summary":"1 row","data":[{"columns":["id"],"rows":[[1]]}],"errorCode":null}
//
// Decode it into an [Envelope] with encoding/json. Cells stay raw JSON, so no
// digit is lost on the way. [Decode] turns a result's rows into structs, and
// [DecodeStream] does so while a document is still arriving.
package envelope

import (
	"bytes"
	"cmp"
	"encoding/json"
)

// Envelope is one document. A long one puts its verdict after its data, so read
// the whole of it before trusting its rows.
type Envelope struct {
	Success bool `json:"success"`
	// Tool names the call that this document answers.
	Tool string `json:"tool"`
	// Summary counts the rows, or says what went wrong. Its wording may change.
	Summary string `json:"summary"`
	// Data has one element for each result set, statement, listing or described
	// table. In a failed document it holds what was read before the failure.
	Data []Result `json:"data"`
	// ErrorCode is empty, and null on the wire, when Success is true.
	ErrorCode Code `json:"errorCode"`
}

// Err returns nil if e reports success, and otherwise an [*Error] with its code
// and summary. JSON that was no envelope at all gives INTERNAL_ERROR. A handler that
// returns this error to rowhttp passes the summary on to its client.
func (e Envelope) Err() error {
	switch {
	case e.Success:
		return nil
	case e.ErrorCode == "":
		return &Error{Code: InternalError, Summary: cmp.Or(e.Summary, "the document reports neither success nor an error code")}
	}
	return &Error{Code: e.ErrorCode, Summary: e.Summary}
}

// Result is one element of an envelope's data.
type Result struct {
	// Name is the label that rowjson.WithName gave to a captured result.
	Name    string   `json:"name,omitempty"`
	Columns []string `json:"columns"`
	// Types has one word for each column, if the writer was asked for them.
	Types []Type `json:"types,omitzero"`
	Rows  []Row  `json:"rows"`

	// RowsAffected and LastInsertID are set where the driver reports them. The
	// id follows the rule for integers, so a very large one is a JSON string.
	RowsAffected *int64          `json:"rowsAffected,omitempty"`
	LastInsertID json.RawMessage `json:"lastInsertId,omitempty"`
	// Partial reports that the end of the rows was not seen.
	Partial bool `json:"partial,omitempty"`
	// NextOffset, when not zero, is the offset of a listing's next page.
	NextOffset int `json:"nextOffset,omitempty"`
	// Shortened lists the cells of a preview that stand for a longer value,
	// as row and column, counted from 0.
	Shortened [][2]int `json:"shortened,omitempty"`

	// The remaining fields describe a table.
	Schema      string       `json:"schema,omitempty"`
	Table       string       `json:"table,omitempty"`
	Type        string       `json:"type,omitempty"`
	Comment     string       `json:"comment,omitempty"`
	PrimaryKey  []string     `json:"primaryKey,omitempty"`
	ForeignKeys []ForeignKey `json:"foreignKeys,omitempty"`
	// Joins are keys that the database does not enforce for every row.
	Joins []ForeignKey `json:"joins,omitempty"`
	// ReferencedBy names the tables that have a foreign key or a join to this one.
	ReferencedBy []string `json:"referencedBy,omitempty"`
	Indexes      []Index  `json:"indexes,omitempty"`
	// Checks are the table's CHECK constraints, and Definition is a view's query, as SQL.
	Checks     []string `json:"checks,omitempty"`
	Definition string   `json:"definition,omitempty"`
	// PartitionKey says how a partitioned table divides its rows, as SQL.
	PartitionKey string `json:"partitionKey,omitempty"`
	// RowSecurity reports that policies may hide some of the table's rows.
	RowSecurity bool `json:"rowSecurity,omitempty"`
}

// ForeignKey says that Columns[i] refers to References[i] of Schema.Table.
type ForeignKey struct {
	Columns    []string `json:"columns"`
	Schema     string   `json:"schema"`
	Table      string   `json:"table"`
	References []string `json:"references"`
}

// Index describes an index other than the primary key's.
type Index struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Unique  bool     `json:"unique"`
	// Where is the condition of a partial index, which covers only the rows that meet it.
	Where string `json:"where,omitempty"`
}

// Row holds one row's cells in the order of the columns. It decodes from either
// row format, and encodes as [Compact].
type Row []json.RawMessage

// UnmarshalJSON reads an array of cells, or a record's values in their order.
func (r *Row) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) || !json.Valid(data) {
		return json.Unmarshal(data, (*[]json.RawMessage)(r))
	}
	_, values := members(bytes.Clone(data))
	*r = append(Row{}, values...)
	return nil
}

// RowFormat says how rows are written. The zero value means [Compact].
type RowFormat string

const (
	// Compact writes each row as an array, in the order of the columns.
	Compact RowFormat = "compact"
	// Records writes each row as an object. A repeated column name takes the
	// first free suffix (id, id_2), so that no value is lost.
	Records RowFormat = "records"
)
