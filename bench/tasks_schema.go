package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
)

// taskShop is the schema that the tasks ask about.
const taskShop = `
	CREATE TABLE address (address_id integer PRIMARY KEY, street varchar(80) NOT NULL, city varchar(40) NOT NULL, postal_code varchar(10), phone varchar(20));
	CREATE TABLE customer (customer_id integer PRIMARY KEY, name varchar(80) NOT NULL, email varchar(80) UNIQUE, address_id integer NOT NULL REFERENCES address);
	CREATE TABLE product (product_id integer PRIMARY KEY, title varchar(80) NOT NULL, price decimal(8,2) CHECK (price >= 0));
	CREATE TABLE payment (payment_id integer PRIMARY KEY, customer_id integer NOT NULL REFERENCES customer, product_id integer REFERENCES product,
		amount integer NOT NULL, paid_on date);
	CREATE TABLE picture (picture_id integer PRIMARY KEY, product_id integer REFERENCES product, caption varchar(80), image blob);
	CREATE VIEW sales_by_city AS
		SELECT a.city, count(DISTINCT c.customer_id) AS customers, sum(p.amount) AS total
		FROM payment p JOIN customer c ON c.customer_id = p.customer_id JOIN address a ON a.address_id = c.address_id
		WHERE p.paid_on IS NOT NULL GROUP BY a.city;

	CREATE TEMP TABLE n AS WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 50) SELECT i FROM n;
	INSERT INTO address SELECT i, i || ' Mill Lane', 'Town ' || (i % 7), 10000 + i, printf('555-01%02d', i) FROM n;
	INSERT INTO customer SELECT i, 'Customer ' || i, 'c' || i || '@example.com', i FROM n;
	INSERT INTO product SELECT i, 'Product ' || i, i * 1.5 FROM n;
	INSERT INTO payment SELECT i, 1 + i * 7 % 50, i, 10 + i, '2024-01-31' FROM n`

const (
	taskShopTables = 6
	pictureBytes   = 12_000
)

// openTaskDatabase returns the shop in memory, alone or among largeSchema tables.
func openTaskDatabase(ctx context.Context, large bool) (*sql.DB, error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	statements := append([]string{taskShop}, taskPictures()...)
	if large {
		statements = append(statements, lookalikeTables(largeSchema-taskShopTables)...)
	}
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return db, nil
}

// taskPictures inserts random bytes, which is what a compressed image looks like.
func taskPictures() (statements []string) {
	random := rand.NewChaCha8([32]byte{})
	image := make([]byte, pictureBytes)
	for i := 1; i <= 8; i++ {
		_, _ = random.Read(image) // it never fails
		statements = append(statements, fmt.Sprintf("INSERT INTO picture VALUES (%d, %[1]d, 'Picture %[1]d', x'%x')", i, image))
	}
	return statements
}

// lookalikeTables names n tables from three short lists of words, so that each word
// is in about a tenth of them, and only all three tell one table from the others.
func lookalikeTables(n int) (statements []string) {
	parties := strings.Fields("customer supplier employee carrier branch partner warehouse project region campaign")
	things := strings.Fields("invoice order refund shipment contract budget claim quote transfer")
	aspects := strings.Fields("line history approval note status attachment summary schedule audit draft")
	for i := range n {
		party, thing, aspect := parties[i%10], things[i/10%9], aspects[i/90]
		statements = append(statements, fmt.Sprintf(`CREATE TABLE %s_%s_%s (id integer PRIMARY KEY, %[1]s_id integer, %[2]s_id integer,
			state varchar(20), amount decimal(12,2), created_at timestamp, created_by varchar(40))`, party, thing, aspect))
	}
	return statements
}
