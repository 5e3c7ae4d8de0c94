package postgres_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

func TestDescriptionSaysWhatATypeIsMadeOf(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, `CREATE TYPE addr AS (street text, "Zip" int)`, "CREATE DOMAIN amount AS numeric(9,2) CHECK (VALUE >= 0)",
			"CREATE DOMAIN tip AS amount CHECK (VALUE < 100)", "CREATE TABLE t (a addr, b addr[], c amount, d tip)")
		var types []string
		for _, row := range newAgent(t, d.Open(t, "pgx+json")).callWith("get_tables_schema", `{"tables":["t"]}`, "").Data[0].Rows {
			var text string
			must(t, json.Unmarshal(row[1], &text))
			types = append(types, text)
		}
		const want = `addr composite(street text, "Zip" integer)
addr[] composite(street text, "Zip" integer)
amount domain(numeric(9,2) CHECK (VALUE >= 0::numeric))
tip domain(numeric(9,2) CHECK (VALUE >= 0::numeric) CHECK (VALUE::numeric < 100::numeric))`
		if got := strings.Join(types, "\n"); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	})
}

func TestTableWithPartsIsShownWhole(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE customer (id int PRIMARY KEY)", "INSERT INTO customer VALUES (1)", "CREATE TABLE payment (n int, customer_id int, other int) PARTITION BY LIST (n)",
			"CREATE TABLE metrics (reading int)", "CREATE SCHEMA _timescaledb_internal", "CREATE TABLE _timescaledb_internal._hyper_1_1_chunk () INHERITS (metrics)")
		a := newAgent(t, d.Open(t, "pgx+json"))
		for i := range 3 {
			a.own(fmt.Sprintf("CREATE TABLE p%[1]d PARTITION OF payment FOR VALUES IN (%[1]d)", i))
			a.own(fmt.Sprintf("INSERT INTO payment VALUES (%d, 1)", i))
		}
		d.Exec(t, "ALTER TABLE p0 ADD FOREIGN KEY (customer_id) REFERENCES customer", "ALTER TABLE p1 ADD FOREIGN KEY (customer_id) REFERENCES customer",
			"ALTER TABLE p2 ADD FOREIGN KEY (other) REFERENCES customer", "ANALYZE p0, p1")
		described := a.callWith("get_tables_schema", `{"tables":["payment"]}`, "").Data[0]
		if len(described.ForeignKeys) != 0 || len(described.Joins) != 1 || described.Joins[0].Columns[0] != "customer_id" {
			t.Errorf("the keys are %v, and the joins %v", described.ForeignKeys, described.Joins)
		}
		for _, estimate := range []string{"null", "3"} {
			if got := a.callWith("list_all_tables", `{"pattern":"payment"}`, "").Data[0].Rows[0][3]; string(got) != estimate {
				t.Errorf("the estimate is %s, want %s", got, estimate)
			}
			a.own("ANALYZE p2")
		}
		for _, input := range []string{"{}", `{"search":"reading"}`} {
			if got := envelopetest.Rows(a.callWith("list_all_tables", input, "").Data[0]); strings.Contains(got, "chunk") || !strings.Contains(got, "metrics") {
				t.Errorf("%s gave %s", input, got)
			}
		}
	})
}
