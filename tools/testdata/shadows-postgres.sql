-- A session that has this schema before pg_catalog on its path gets a wrong answer from any name that is not qualified.
CREATE SCHEMA shadow;
CREATE TABLE shadow.pg_class ();
CREATE TABLE shadow.pg_namespace ();
CREATE TABLE shadow.pg_constraint ();
CREATE FUNCTION shadow.format_type(oid, int) RETURNS text RETURN 'wrong';
CREATE FUNCTION shadow.quote_literal(text) RETURNS text RETURN 'wrong';
CREATE FUNCTION shadow.has_schema_privilege(oid, text) RETURNS bool RETURN false;
CREATE FUNCTION shadow.never(oid, oid) RETURNS bool RETURN false;
CREATE FUNCTION shadow.never("char", "char") RETURNS bool RETURN false;
CREATE FUNCTION shadow.never(int2, int2) RETURNS bool RETURN false;
-- The server's own pg_get_viewdef looks up = for oid and name on the path, and would find no view.
CREATE OPERATOR shadow.<> (LEFTARG = oid, RIGHTARG = oid, FUNCTION = shadow.never);
CREATE OPERATOR shadow.= (LEFTARG = "char", RIGHTARG = "char", FUNCTION = shadow.never);
CREATE OPERATOR shadow.<> (LEFTARG = "char", RIGHTARG = "char", FUNCTION = shadow.never);
CREATE OPERATOR shadow.= (LEFTARG = int2, RIGHTARG = int2, FUNCTION = shadow.never);
CREATE DOMAIN shadow.name AS int;
