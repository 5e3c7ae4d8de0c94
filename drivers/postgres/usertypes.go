package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"hash/maphash"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/engine"
)

var _ engine.TypeResolver = postgresEngine{}

// userTypes are the value rules of one connection, with the types of its database's
// own that it has met. A type cannot be looked up while rows are arriving, so the
// server is asked to describe each statement the first time that it is to run.
type userTypes struct {
	codecs map[uint32]*codec
	named  map[string]*codec // by what pgx calls them
	// statements holds a hash of each whose types are all in codecs.
	statements map[uint64]bool
}

const syntaxError, untypedParameter = "42601", "42P18"

var statementSeed = maphash.MakeSeed()

// ResolveTypes implements [engine.TypeResolver]. Drivers other than pgx do not tell
// one of the database's own types from another.
func (e postgresEngine) ResolveTypes(ctx context.Context, s cursor.Statement) (cursor.Values, error) {
	conn := pgxConn(s.Driver)
	if conn == nil || conn.IsClosed() || conn.PgConn().IsBusy() || conn.PgConn().TxStatus() == failedTransaction {
		return e, nil
	}
	state := stateOf(conn)
	if state.types == nil {
		state.types = &userTypes{codecs: map[uint32]*codec{}, named: map[string]*codec{}, statements: map[uint64]bool{}}
	}
	types, key := state.types, maphash.String(statementSeed, s.SQL)
	if types.statements[key] {
		return types, nil
	}
	if err := types.learn(ctx, conn, s); err != nil {
		if _, native := s.Top.(*nativeConn); !native && conn.IsClosed() && ctx.Err() == nil {
			return nil, driver.ErrBadConn // s has not been sent, so it may go to another connection
		}
		return nil, err
	}
	const remembered = 4096
	if len(types.statements) >= remembered {
		clear(types.statements)
	}
	types.statements[key] = true
	return types, nil
}

func (u *userTypes) forgetStatements() { clear(u.statements) }

// learn looks up those of s's types that are new. If the server cannot parse s as it
// stands, which may be a script or a prepared statement's name, it looks up all types.
func (u *userTypes) learn(ctx context.Context, conn *pgx.Conn, s cursor.Statement) error {
	fields, err := describeResult(ctx, conn.PgConn(), rewritten(ctx, conn, s))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && !conn.IsClosed() {
		if refusal.Code != syntaxError && refusal.Code != untypedParameter {
			return nil // s will fail in the same way
		}
		return u.lookUp(ctx, conn, nil)
	}
	var unknown []string
	for _, f := range fields {
		if codecs[f.DataTypeOID] == nil && u.codecs[f.DataTypeOID] == nil {
			unknown = append(unknown, strconv.FormatUint(uint64(f.DataTypeOID), 10))
		}
	}
	if unknown == nil {
		return err
	}
	return u.lookUp(ctx, conn, []byte("{"+strings.Join(unknown, ",")+"}"))
}

// rewritten returns the SQL that pgx will send for s, given such as [pgx.NamedArgs].
func rewritten(ctx context.Context, conn *pgx.Conn, s cursor.Statement) string {
	args := argumentsOf(s)
	for i, arg := range args {
		if rewriter, ok := arg.(pgx.QueryRewriter); ok {
			if sql, _, err := rewriter.RewriteQuery(ctx, conn, s.SQL, args[i+1:]); err == nil {
				return sql
			}
		}
	}
	return s.SQL
}

// describeResult leaves a transaction as it was, also if the server refuses sql.
func describeResult(ctx context.Context, conn *pgconn.PgConn, sql string) ([]pgconn.FieldDescription, error) {
	shielded := conn.TxStatus() == inTransaction
	if shielded {
		if err := conn.Exec(ctx, setSavepoint).Close(); err != nil {
			return nil, err
		}
	}
	described, err := conn.Prepare(ctx, "", sql, nil)
	if shielded && !conn.IsClosed() {
		if err := conn.Exec(ctx, undoSavepoint).Close(); err != nil {
			return nil, err
		}
	}
	if err != nil {
		return nil, err
	}
	return described.Fields, nil
}

// typesQuery gives the types in $1, or all if that is NULL, and those that they are
// made of: a domain's base type, or an array's element.
var typesQuery = qualifyLater(`
	WITH RECURSIVE known AS NOT MATERIALIZED (
		SELECT oid, typbasetype AS base, typdelim,
			CASE WHEN typoutput::oid = 'pg_catalog.array_out'::regproc::oid THEN typelem ELSE 0::oid END AS element
		FROM pg_type
	), wanted AS (
		SELECT * FROM known WHERE ($1::oid[] IS NULL) OR (oid = ANY ($1::oid[]))
		UNION SELECT known.* FROM wanted JOIN known ON known.oid = ANY (ARRAY[wanted.base, wanted.element]))
	SELECT oid, base, element, typdelim FROM wanted`)

type typeDefinition struct {
	base, element uint32
	delimiter     byte
}

func (u *userTypes) lookUp(ctx context.Context, conn *pgx.Conn, oidArray []byte) error {
	result := conn.PgConn().ExecParams(ctx, typesQuery(), [][]byte{oidArray}, nil, nil, []int16{pgx.BinaryFormatCode}).Read()
	if result.Err != nil {
		return result.Err
	}
	definitions := make(map[uint32]typeDefinition, len(result.Rows))
	for _, row := range result.Rows {
		definitions[uint32(int32At(row[0]))] = typeDefinition{uint32(int32At(row[1])), uint32(int32At(row[2])), row[3][0]}
	}
	var define func(oid uint32) *codec
	define = func(oid uint32) *codec {
		if c := codecs[oid]; c != nil {
			return c
		}
		c := &textCodec
		switch d := definitions[oid]; {
		case d.base != 0:
			c = define(d.base)
		case d.element != 0:
			c = arrayOf(define(d.element), d.delimiter)
		}
		u.codecs[oid], u.named[typeName(conn, oid)] = c, c
		return c
	}
	for oid := range definitions {
		define(oid)
	}
	return nil
}

// codecOf also serves a nil u, which knows only the built-in types.
func (u *userTypes) codecOf(oid uint32) *codec {
	if u != nil && u.codecs[oid] != nil {
		return u.codecs[oid]
	}
	return codecOf(oid)
}

// Column implements [cursor.Values].
func (u *userTypes) Column(databaseType string) cursor.Column {
	if c, ok := u.named[databaseType]; ok {
		return c.column(databaseType)
	}
	if _, builtIn := builtInColumns[databaseType]; !builtIn {
		// A table has changed since the statement was described. This result has the
		// type as the server's text, and says so, and the next will know it.
		u.forgetStatements()
	}
	return postgresEngine{}.Column(databaseType)
}
