-- READER may read nothing that has "secret" in its name, and everything else.
CREATE SCHEMA secret_schema;
CREATE TABLE secret_schema.vault (id int PRIMARY KEY);
CREATE TABLE secret_table (id int PRIMARY KEY);
CREATE TABLE staff (id serial UNIQUE, secret int PRIMARY KEY, boss int REFERENCES staff (id), twice int GENERATED ALWAYS AS (id * 2) STORED, bonus int GENERATED ALWAYS AS (secret * 2) STORED, CHECK (id > 0), CHECK (secret > id), FOREIGN KEY (secret) REFERENCES staff (id));
CREATE INDEX open ON staff (abs(id)) WHERE boss > 0;
CREATE INDEX by_column ON staff (id, secret);
CREATE INDEX by_expression ON staff (abs(secret));
CREATE INDEX by_condition ON staff (id) WHERE secret > 0;
CREATE TABLE link (a int REFERENCES secret_table, b int REFERENCES secret_schema.vault, c int REFERENCES staff (secret), d int REFERENCES staff (id));
CREATE TABLE split (id int, secret int) PARTITION BY RANGE (abs(secret));
CREATE TABLE split_openly (id int, secret int) PARTITION BY RANGE (id);
CREATE VIEW of_column AS SELECT secret AS n FROM staff;
CREATE VIEW of_table AS SELECT count(*) AS n FROM secret_table;
CREATE VIEW in_part AS SELECT 1 AS id, 2 AS secret;
CREATE VIEW plain AS SELECT a + id AS n FROM link, staff;
-- The role sees none of the rows that the estimate counts.
CREATE TABLE guarded AS SELECT 1 AS n;
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
ANALYZE guarded;
GRANT SELECT ON secret_schema.vault, link, of_column, of_table, plain, guarded TO READER;
GRANT SELECT (id) ON staff, split, split_openly, in_part TO READER;
GRANT SELECT (boss, twice, bonus) ON staff TO READER;
GRANT INSERT ON secret_table TO READER;
