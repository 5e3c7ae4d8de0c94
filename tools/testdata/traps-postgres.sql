-- NOT NULL, a default and an enum's labels come through a domain over a domain. An array of one may be NULL.
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN known AS mood NOT NULL DEFAULT 'glad';
CREATE DOMAIN felt AS known;
CREATE TABLE person (id int PRIMARY KEY, mood felt, moods felt[], mail text, current bool, seat int UNIQUE DEFERRABLE INITIALLY DEFERRED, CHECK (id > 0));
ALTER TABLE person ENABLE ROW LEVEL SECURITY;
-- Two rows share a mail. The test also leaves an invalid unique index on it.
INSERT INTO person (id, mail, current) VALUES (1, 'a', true), (2, 'a', false);
CREATE UNIQUE INDEX current_mail ON person (mail) WHERE current;
-- A row breaks each of these constraints.
CREATE TABLE unchecked (a int, b int REFERENCES person);
ALTER TABLE unchecked DISABLE TRIGGER ALL;
INSERT INTO unchecked VALUES (-1, -1);
ALTER TABLE unchecked ADD CHECK (a > 0) NOT VALID, ADD FOREIGN KEY (a) REFERENCES person NOT VALID;
-- An outer join gives NULL in a NOT NULL domain.
CREATE VIEW joined AS SELECT mood, 'two  spaces'::text AS s FROM unchecked LEFT JOIN person ON id = a;
CREATE MATERIALIZED VIEW kept AS SELECT 1 AS n, mood FROM joined, unchecked;
-- Every partition has the keys on payer and on buyer, at other column numbers. Only one has that on clerk.
CREATE TABLE payment (day int PRIMARY KEY, buyer int REFERENCES person, payer int, clerk int) PARTITION BY RANGE (day);
CREATE TABLE payment_1 (clerk int REFERENCES person, payer int REFERENCES person, buyer int, day int NOT NULL);
ALTER TABLE payment ATTACH PARTITION payment_1 FOR VALUES FROM (0) TO (10);
CREATE TABLE payment_2 PARTITION OF payment (FOREIGN KEY (payer) REFERENCES person) DEFAULT;
CREATE UNIQUE INDEX unattached ON ONLY payment (day, clerk);
-- A key to a partitioned table is one key, in a partition too.
CREATE TABLE refund (day int REFERENCES payment) PARTITION BY LIST (day);
CREATE TABLE refund_1 PARTITION OF refund DEFAULT;
-- A SELECT from city returns capital's rows, which only the inherited check binds.
CREATE TABLE city (id int PRIMARY KEY, mayor int REFERENCES person, name text, size int CHECK (size > 0), CHECK (size < 9) NO INHERIT);
CREATE TABLE capital (id int NOT NULL) INHERITS (city);
-- Nothing holds a foreign table to its constraints.
CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER far FOREIGN DATA WRAPPER nowhere;
CREATE FOREIGN TABLE remote (n int NOT NULL CHECK (n > 0), mood known) SERVER far;
