CREATE TABLE customer (
  id INTEGER PRIMARY KEY,
  mail VARCHAR NOT NULL DEFAULT 'none' UNIQUE,
  "Phone Number" VARCHAR CHECK (length("Phone Number") > 3),
  next INTEGER GENERATED ALWAYS AS (id + 1),
  tags STRUCT(k VARCHAR, v DECIMAL(4,1))[]
);
COMMENT ON TABLE customer IS 'People who buy';
COMMENT ON COLUMN customer.mail IS 'Where invoices go';
CREATE INDEX by_phone ON customer ("Phone Number", (lower(mail)));
INSERT INTO customer VALUES (1, 'a', '5550', [{k: 'x', v: 1}]);
CREATE TABLE line (customer INTEGER REFERENCES customer (id), n INTEGER, PRIMARY KEY (n, customer), CHECK ((n > 0) OR (customer > 0)));

-- A schema with the name of its database, and a temporary table with the name of a lasting one.
CREATE SCHEMA memory;
CREATE TABLE memory.memory."it's" AS SELECT 1 AS n;
CREATE TEMP TABLE customer (shadow INTEGER);

-- A view whose table has changed, and one whose table has gone.
CREATE TABLE changing (a INTEGER);
CREATE VIEW changed AS SELECT a FROM changing WHERE a > 0;
COMMENT ON COLUMN changed.a IS 'Positive';
ALTER TABLE changing ALTER a TYPE BIGINT;
CREATE TABLE gone (a INTEGER);
CREATE VIEW broken AS FROM gone;
DROP TABLE gone;

CREATE TABLE picture (name VARCHAR, image BLOB, meta JSON, sizes INTEGER[], embedding FLOAT[2], taken DATE);
INSERT INTO picture VALUES
  (repeat('é', 100), repeat('x', 5000)::BLOB, to_json(range(100)), range(100), [1, 2], '2024-03-05'),
  ('short', 'ab', '{"b": 1.10}', [1], NULL, NULL);

ATTACH ':memory:' AS archive;
CREATE TABLE archive.old_phone (id INTEGER);

-- The tools' own queries must not call these.
CREATE MACRO duckdb_tables() AS TABLE SELECT 1;
CREATE MACRO current_database() AS 'archive';
CREATE MACRO strlen(s) AS 0;
