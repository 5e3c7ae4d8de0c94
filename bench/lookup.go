package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/drivers/postgres"
)

// The contenders that scan one row, and make no JSON.
const (
	bareRow    = "bare"
	wrappedRow = "uncaptured"
)

func (d *database) lookupQuery() string { return oneRow.query() + " WHERE id = " + d.param(1) }

// compareLookups shows what swapping the driver costs a program that asks for no JSON.
func compareLookups(ctx context.Context, o order, d *database) (outcome, error) {
	if err := d.load(oneRow); err != nil {
		return outcome{}, err
	}
	all := d.lookups()
	if err := checkSameData(oneRow, only(all, []string{ours})); err != nil {
		return outcome{}, err
	}
	return o.interleave(ctx, race{title: "One row by its key, and the cost of the swap", contenders: all, calls: 10})
}

func (d *database) lookups() []contender {
	query := d.lookupQuery()
	scan := func(db *sql.DB) func(io.Writer) error {
		return func(io.Writer) error {
			_, err := scanOrder[any](background, db, query) // the time is bytes or a time.Time, as the driver has it
			return err
		}
	}
	return []contender{
		{bareRow, "QueryRow and Scan, bare driver", scan(d.bare)},
		{wrappedRow, "QueryRow and Scan, wrapped driver", scan(d.wrapped)},
		{ours, "rowjson Query", func(w io.Writer) error { return rowjson.Query(background, w, d.wrapped, query, 1) }},
	}
}

func scanOrder[Time any](ctx context.Context, db *sql.DB, query string) ([]plainOrder[Time], error) {
	one := make([]plainOrder[Time], 1)
	o := &one[0]
	return one, db.QueryRowContext(ctx, query, 1).Scan(
		&o.ID, &o.CustomerName, &o.Status, &o.Amount, &o.IsActive, &o.CustomerID, &o.Email, &o.Latitude, &o.CreatedAt, &o.Note)
}

const (
	goroutines  = 16
	lookupsEach = 20
)

// A handler answers one request of a web service.
type handler struct {
	name, title string
	serve       func(context.Context, io.Writer) error
}

// compareConcurrent is a busy service: pools, records, and a context for each request.
func compareConcurrent(ctx context.Context, o order, d *database) (outcome, error) {
	if err := d.load(oneRow); err != nil {
		return outcome{}, err
	}
	handlers, closePools, err := d.handlers()
	defer closePools()
	if err != nil {
		return outcome{}, err
	}
	var all []contender
	for _, h := range handlers {
		single := contender{h.name, h.title, func(w io.Writer) error { return h.serve(ctx, w) }}
		if err := checkSameData(oneRow, []contender{single}); err != nil {
			return outcome{}, err
		}
		all = append(all, contender{h.name, h.title, func(io.Writer) error { return h.serveMany() }})
	}
	title := fmt.Sprintf("One row as a record, from %d goroutines with cancellable contexts", goroutines)
	return o.interleave(ctx, race{title: title, contenders: all, calls: 3, batch: goroutines * lookupsEach})
}

func (h handler) serveMany() error {
	var group errgroup.Group
	for range goroutines {
		group.Go(func() (err error) {
			for i := 0; i < lookupsEach && err == nil; i++ {
				ctx, cancel := context.WithCancel(background)
				err = h.serve(ctx, io.Discard)
				cancel()
			}
			return err
		})
	}
	return group.Wait()
}

// handlers opens pools. Call closePools even if it fails.
func (d *database) handlers() (all []handler, closePools func(), err error) {
	var closers []func()
	closePools = func() {
		for _, closer := range closers {
			closer()
		}
	}
	var pools [2]*sql.DB
	for i, driver := range []string{d.driver, d.driver + "+json"} {
		if pools[i], err = sql.Open(driver, d.dsn); err != nil {
			return nil, closePools, err
		}
		pools[i].SetMaxIdleConns(goroutines)
		closers = append(closers, func() { _ = pools[i].Close() })
	}
	bare, wrapped, query := pools[0], pools[1], d.lookupQuery()
	withRecords, _ := rowjson.New(asRecords) // these options are valid
	scan := encodeOrder[time.Time]
	if d.engine == mysqlEngine {
		scan = encodeOrder[string]
	}
	all = []handler{
		{ours, "rowjson Query", func(ctx context.Context, w io.Writer) error { return withRecords.Query(ctx, w, wrapped, query, 1) }},
		{structsGoccy, "Structs, goccy", func(ctx context.Context, w io.Writer) error { return scan(ctx, newGoccy(w), bare, query) }},
		{structsStd, "Structs, encoding/json", func(ctx context.Context, w io.Writer) error { return scan(ctx, newStd(w), bare, query) }},
	}
	if d.native == nil {
		return all, closePools, nil
	}

	pool, err := pgxpool.New(background, d.withParameter("pool_max_conns", fmt.Sprint(goroutines)))
	if err != nil {
		return nil, closePools, err
	}
	closers = append(closers, pool.Close)
	native, _ := postgres.New(asRecords)
	collect := func(newEncoder func(io.Writer) encoder) func(context.Context, io.Writer) error {
		return func(ctx context.Context, w io.Writer) error {
			rows, _ := pool.Query(ctx, query, 1) // CollectRows has the error
			found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[plainOrder[time.Time]])
			if err != nil {
				return err
			}
			return newEncoder(w).Encode(found)
		}
	}
	return append(all,
		handler{oursNative, "rowjson on a pgxpool", func(ctx context.Context, w io.Writer) error { return native.Query(ctx, w, pool, query, 1) }},
		handler{collectGoccy, "pgxpool CollectRows, goccy", collect(newGoccy)},
		handler{collectStd, "pgxpool CollectRows, encoding/json", collect(newStd)},
	), closePools, nil
}

func encodeOrder[Time any](ctx context.Context, e encoder, db *sql.DB, query string) error {
	found, err := scanOrder[Time](ctx, db, query)
	if err != nil {
		return err
	}
	return e.Encode(found)
}
