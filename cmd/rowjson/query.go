package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/cmd/rowjson/internal/config"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
)

func queryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query [flags] SQL",
		Short: "Run your own SQL, and stream its result",
		Long: `Run your own SQL, and stream its result as one envelope or in another format. SQL of - is read from standard input.

The SQL runs as it is written: it may change data, and has no limit of size or time.`,
		Example: `  rowjson query --db demo "SELECT * FROM order_totals LIMIT 3"
  rowjson query --db postgres://app@localhost/shop --rows records "SELECT now()"
  rowjson query --db sqlite:shop.db --format csv - < report.sql > report.csv`,
		Args: takes(1, 1, "one argument, the SQL in quotes or - for standard input"),
		RunE: runQuery,
	}
	addQueryFlags(cmd, "the database's `URL`")
	cmd.Flags().Bool("types", false, `add "types", with one word for each column`)
	addChoiceFlag(cmd, "format", "output `format`: "+strings.Join(formats.Words(), ", ")+" (default envelope)", formats.Words())
	cmd.Flags().Bool("nest", false, `fold columns named as "author.name" into objects, and as "tags[].name" into lists`)
	return cmd
}

func runQuery(cmd *cobra.Command, args []string) error {
	c, err := settings(cmd)
	if err != nil {
		return err
	}
	o, err := queryOptions(cmd, c)
	if err != nil {
		return err
	}
	streamer, err := rowjson.New(o)
	if err != nil {
		return errors.Unwrap(err) // without the package's name
	}
	sql, err := input(args[0])
	if err != nil {
		return err
	}
	if strings.TrimSpace(sql) == "" {
		return errors.New("the SQL is empty")
	}
	// Only the envelope has a place for a failure. Beside the other formats it goes to standard error.
	verdicts := os.Stdout
	if o.Format != rowjson.Envelope {
		verdicts = os.Stderr
	}
	if err := c.Sources[0].Engine.Syntax().CheckText(sql); err != nil {
		fmt.Fprintln(verdicts, document.Failure(o.Tool, &envelope.Error{Code: envelope.InvalidArgument, Summary: err.Error()}))
		return errReported
	}
	ctx, stop := interruptible()
	defer stop()
	s, err := c.Sources[0].Open("")
	if err != nil {
		return err
	}
	defer s.Close()
	if onlyCounts(s.Engine, sql) {
		err = streamer.Exec(ctx, os.Stdout, s.DB, sql)
	} else {
		err = streamer.Query(ctx, os.Stdout, s.DB, sql)
	}
	failure, ok := errors.AsType[*envelope.Error](err)
	if !ok {
		return failed(err)
	}
	if o.Format != rowjson.Envelope {
		fmt.Fprintln(verdicts, document.Failure(o.Tool, failure))
	}
	return errReported
}

var formats = config.Choice[rowjson.Format]{rowjson.Envelope, rowjson.Array, rowjson.Object, rowjson.NDJSON, rowjson.CSV, rowjson.RawCSV}

func queryOptions(cmd *cobra.Command, c config.Config) (rowjson.Options, error) {
	o := rowjson.Options{Tool: "run_query", Format: rowjson.Envelope, RowFormat: c.RowFormat}
	err := errors.Join(
		override(cmd, "format", &o.Format, formats.Parse),
		override(cmd, "nest", &o.Nest, strconv.ParseBool),
		override(cmd, "types", &o.Types, strconv.ParseBool),
	)
	if err == nil && o.Types && o.Format != rowjson.Envelope {
		err = errors.New("--types needs the envelope, since no other format has a place for them")
	}
	return o, err
}

// onlyCounts reports whether sql is one statement that returns no rows.
func onlyCounts(e engine.Engine, sql string) bool {
	statements := 0
	for tokens := range e.Syntax().Statements(sql) {
		statements++
		if tokens.ReturnsRows() {
			return false
		}
	}
	return statements == 1
}
