package postgres

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// pipeline runs several statements in one round trip, and reads the rows of one of
// them, the main one. Each is parsed by itself, so the server refuses a text that
// holds two. After a failure the server skips the rest.
//
// It reads the messages itself, since pgx's own pipeline drops the server's notices.
type pipeline struct {
	conn    *pgconn.PgConn
	ctx     context.Context
	unwatch func() bool
	notices *notices // if set, gets those of the main statement
	onDone  func()   // is called once, when the connection is idle or closed

	queued, completed int // statements
	main, afterMain   int // the positions, from 0, of the main statement and of the first that is not part of it

	fields []pgconn.FieldDescription
	values [][]byte
	tag    pgconn.CommandTag
	err    error // of the statement at the position completed, or of the connection
	done   bool
}

var _ wireRows = (*pipeline)(nil)

// add queues statements whose results do not matter.
func (p *pipeline) add(statements ...string) {
	out := p.conn.Frontend()
	for _, sql := range statements {
		out.SendParse(&pgproto3.Parse{Query: sql})
		out.SendBind(&pgproto3.Bind{})
		out.SendExecute(&pgproto3.Execute{})
		p.queued++
	}
}

// acknowledge has the server answer what is queued before it goes on, so that
// a connection that was dead already is told from one that the next statement ends.
func (p *pipeline) acknowledge() { p.conn.Frontend().Send(&pgproto3.Flush{}) }

func (p *pipeline) addMain(sql string, b *pgx.ExtendedQueryBuilder) {
	out := p.conn.Frontend()
	out.SendParse(&pgproto3.Parse{Query: sql})
	out.SendBind(&pgproto3.Bind{ParameterFormatCodes: b.ParamFormats, Parameters: b.ParamValues, ResultFormatCodes: b.ResultFormats})
	out.SendDescribe(&pgproto3.Describe{ObjectType: 'P'})
	out.SendExecute(&pgproto3.Execute{})
	p.main = p.queued
	p.queued++
	p.afterMain = p.queued
}

// addToMain queues a statement whose notices and failure count as the main one's.
func (p *pipeline) addToMain(sql string) {
	p.add(sql)
	p.afterMain = p.queued
}

// send runs what is queued. If ctx ends before p is closed, so does the connection.
func (p *pipeline) send(ctx context.Context) {
	socket := p.conn.Conn()
	p.ctx, p.unwatch = ctx, context.AfterFunc(ctx, func() { _ = socket.SetDeadline(time.Now()) })
	p.conn.Frontend().SendSync(&pgproto3.Sync{})
	if err := p.conn.Frontend().Flush(); err != nil {
		p.lose(err)
	}
}

// Next moves to the main statement's next row. After the last it reads on to the
// end of the pipeline.
func (p *pipeline) Next() bool {
	for !p.done {
		message, err := p.conn.ReceiveMessage(context.Background()) // send watches the context
		if err != nil {
			p.lose(cmp.Or(errors.Unwrap(err), err)) // pgx's wrapping claims that a retry is safe
			break
		}
		isMain := p.completed == p.main
		switch m := message.(type) {
		case *pgproto3.DataRow:
			if isMain {
				p.values = m.Values
				return true
			}
		case *pgproto3.RowDescription:
			for _, f := range m.Fields {
				p.fields = append(p.fields, pgconn.FieldDescription{Name: string(f.Name), DataTypeOID: f.DataTypeOID, Format: f.Format})
			}
		case *pgproto3.CommandComplete:
			if isMain {
				p.tag = pgconn.NewCommandTag(string(m.CommandTag))
			}
			p.completed++
		case *pgproto3.EmptyQueryResponse:
			p.completed++
		case *pgproto3.NoticeResponse:
			if p.completed >= p.main && p.completed < p.afterMain && p.notices != nil {
				p.notices.add(m.SeverityUnlocalized, m.Message)
			}
		case *pgproto3.ErrorResponse:
			p.err = pgconn.ErrorResponseToPgError(m)
		case *pgproto3.ReadyForQuery:
			p.finish()
		}
	}
	return false
}

// lose ends p after a failure of its connection.
func (p *pipeline) lose(err error) {
	p.err = cmp.Or(p.err, p.ctx.Err(), err)
	p.hangUp()
	p.finish()
}

func (p *pipeline) finish() {
	p.done = true
	if !p.unwatch() {
		p.hangUp() // the socket's deadline has passed, or is about to
	}
	if p.onDone != nil {
		p.onDone()
	}
}

func (p *pipeline) hangUp() {
	if !p.conn.IsClosed() {
		_ = p.conn.Conn().SetDeadline(time.Now())
		_ = p.conn.Close(context.Background())
	}
}

// Err returns the failure of the main statement, or of one before it.
func (p *pipeline) Err() error {
	if p.completed >= p.afterMain {
		return nil
	}
	return p.err
}

// succeeded reports whether every statement has run.
func (p *pipeline) succeeded() bool { return p.completed == p.queued }

func (p *pipeline) FieldDescriptions() []pgconn.FieldDescription { return p.fields }
func (p *pipeline) RawValues() [][]byte                          { return p.values }
func (p *pipeline) CommandTag() pgconn.CommandTag                { return p.tag }

func (p *pipeline) Close() {
	for p.Next() {
	}
}
