-- Only a rowid and the key of a table WITHOUT ROWID cannot be NULL.
CREATE TABLE person (id INTEGER PRIMARY KEY CHECK (id > 0), mail text CHECK (mail <> 'a,  b') CHECK (mail <> ')'), "check" int, shout AS (upper(mail)), CONSTRAINT short CHECK (length(mail) /* bytes */ < max(9, 99)));
CREATE TABLE backwards (id INTEGER PRIMARY KEY DESC);
CREATE TABLE clustered (name text PRIMARY KEY) WITHOUT ROWID;
CREATE UNIQUE INDEX current_mail ON person (mail, lower(mail)) WHERE "check" AND mail <> 'WHERE';
-- The first two keys refer to nothing.
CREATE TABLE dangling (a REFERENCES absent (id), b REFERENCES person (absent), c REFERENCES PERSON (ID));
CREATE VIEW joined (n) AS SELECT p.id AS i FROM dangling LEFT JOIN person p ON p.id = c;
-- These names are also those of functions that the catalog's queries call.
CREATE TABLE json_each (a);
CREATE TABLE pragma_table_list (a);
