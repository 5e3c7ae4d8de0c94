package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// These are what a service declares for each shape. A field's type is a parameter
// where drivers differ, so that no rival converts more than its driver makes it.

type briefOrder struct {
	ID           int64  `json:"id"`
	CustomerName string `json:"customer_name"`
	Status       string `json:"status"`
	Amount       string `json:"amount"`
	IsActive     bool   `json:"is_active"`
}

type plainOrder[Time any] struct {
	briefOrder
	CustomerID int32   `json:"customer_id"`
	Email      string  `json:"email"`
	Latitude   float64 `json:"latitude"`
	CreatedAt  Time    `json:"created_at"`
	Note       *string `json:"note"`
}

type fullOrder[Time any] struct {
	plainOrder[Time]
	PublicID   string  `json:"public_id"`
	Country    string  `json:"country"`
	Quantity   int32   `json:"quantity"`
	Discount   *string `json:"discount"`
	DueDate    Time    `json:"due_date"`
	UpdatedAt  *Time   `json:"updated_at"`
	Score      float64 `json:"score"`
	IsGift     bool    `json:"is_gift"`
	ReferrerID *int64  `json:"referrer_id"`
	Channel    string  `json:"channel"`
}

type article struct {
	ID    int64  `json:"id"`
	Title string `json:"title"`
	Body  string `json:"body"`
}

type event[JSON, Integers, Strings any] struct {
	ID      int64    `json:"id"`
	Payload JSON     `json:"payload"`
	ItemIDs Integers `json:"item_ids"`
	Tags    Strings  `json:"tags"`
}

type storedDocument struct {
	ID   int64           `json:"id"`
	Body json.RawMessage `json:"body"`
}

type transfer[UUID, Interval, Inet, Numeric any] struct {
	ID       int64    `json:"id"`
	PublicID UUID     `json:"public_id"`
	Took     Interval `json:"took"`
	Address  Inet     `json:"address"`
	Balance  Numeric  `json:"balance"`
	Digest   []byte   `json:"digest"`
}

// structs read a whole result into a slice of structs, and encode it once.
type structs struct {
	scan    func(encoder, *database, string) error
	collect func(encoder, *pgx.Conn, string) error
}

func structsAs[T any]() *structs { return &structs{scanStructs[T], collectStructs[T]} }

func structsOf(s shape, engine string) *structs {
	textTimes := engine == mysqlEngine // the driver's default, which is cheaper than parseTime
	switch name := s.name; {
	case name == small.name:
		return structsAs[briefOrder]()
	case name == wide.name && textTimes:
		return structsAs[fullOrder[string]]()
	case name == wide.name:
		return structsAs[fullOrder[time.Time]]()
	case name == prose.name:
		return structsAs[article]()
	case name == events.name && engine == postgresEngine:
		return structsAs[event[json.RawMessage, []int64, []string]]()
	case name == events.name:
		return structsAs[event[string, string, string]]()
	case name == documents.name || name == spacedDocuments.name:
		return structsAs[storedDocument]()
	case name == exotic.name:
		return &structs{
			scanStructs[transfer[string, string, string, string]],
			collectStructs[transfer[pgtype.UUID, time.Duration, netip.Addr, pgtype.Numeric]],
		}
	case textTimes:
		return structsAs[plainOrder[string]]()
	}
	return structsAs[plainOrder[time.Time]]()
}

func collectStructs[T any](e encoder, conn *pgx.Conn, query string) error {
	rows, _ := conn.Query(background, query) // CollectRows has the error
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	if err != nil {
		return err
	}
	return e.Encode(all)
}

// scanStructs finds the fields once, so that its loop is the one that a person writes.
func scanStructs[T any](e encoder, d *database, query string) error {
	rows, err := d.bare.QueryContext(background, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	row := new(T)
	targets := fieldsOf(reflect.ValueOf(row).Elem(), nil)
	if err := d.adapt(rows, targets); err != nil {
		return err
	}
	var all []T
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		all = append(all, *row)
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return e.Encode(all)
}

// fieldsOf appends a pointer to each field of a struct.
func fieldsOf(v reflect.Value, pointers []any) []any {
	for i := range v.NumField() {
		switch field := v.Field(i); {
		case !field.CanInterface(): // it is embedded
			pointers = fieldsOf(field, pointers)
		default:
			pointers = append(pointers, field.Addr().Interface())
		}
	}
	return pointers
}

// adapt puts a sql.Scanner before each target that database/sql cannot fill by itself.
func (d *database) adapt(rows *sql.Rows, targets []any) error {
	for i, target := range targets {
		switch target.(type) {
		case *[]int64, *[]string:
			targets[i] = pgTypes.SQLScanner(target)
		}
	}
	if d.engine != duckdbEngine {
		return nil
	}
	types, err := rows.ColumnTypes()
	for i, t := range types {
		if strings.HasPrefix(t.DatabaseTypeName(), "DECIMAL") {
			targets[i] = decimalScanner{targets[i]}
		}
	}
	return err
}

// decimalScanner takes DuckDB's decimals, which come as a struct.
type decimalScanner struct{ target any }

func (s decimalScanner) Scan(v any) error {
	number, ok := v.(fmt.Stringer)
	if !ok && v != nil {
		return fmt.Errorf("a decimal came as %T", v)
	}
	switch target := s.target.(type) {
	case *string:
		*target = number.String()
	case *sql.RawBytes:
		if *target = nil; number != nil {
			*target = sql.RawBytes(number.String())
		}
	}
	return nil
}
