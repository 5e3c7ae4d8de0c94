package agent

import (
	"cmp"
	"context"
	"database/sql/driver"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowjson/rowjson/drivers/mysql/internal/rows"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// variables are the values of session variables, by name. One that the server lacks is left out.
type variables map[string]string

// settings are what the tools know of one connection.
type settings struct {
	rows.Server
	// exclusive says that the command has opened the connection, so no application shares
	// its variables. They are then read once, and never put back.
	exclusive bool
	// usual are the variables that it came with, and current those that it has now.
	usual, current variables
	database       string
	grants         checkedGrants
}

// settingsOf reads conn's variables, unless they are known.
func settingsOf(ctx context.Context, conn cursor.Conn) (s *settings, err error) {
	s = cursor.State[settings](conn.Driver)
	if s.exclusive && s.usual != nil {
		return s, nil
	}
	if s.Server, err = rows.Identify(ctx, conn.Driver); err != nil {
		return nil, err
	}
	return s, s.read(ctx, conn.Top)
}

// dedicate readies a connection that the command has opened, and that no application shares.
func dedicate(ctx context.Context, conn driver.Conn) error {
	cursor.State[settings](conn).exclusive = true
	rows.UndoMisreadWrites(conn)
	s, err := settingsOf(ctx, cursor.Conn{Top: conn, Driver: conn})
	if err != nil {
		return err
	}
	return s.change(ctx, conn, s.forRightValues())
}

// allowWrites undoes the read-only mode in which a call may have left one of the command's connections.
func allowWrites(ctx context.Context, conn driver.Conn) error {
	s := cursor.State[settings](conn)
	name := s.readOnlyVariable()
	if s.current[name] == s.usual[name] {
		return nil
	}
	return s.assign(ctx, conn, s.usual, name)
}

func (s *settings) timeLimitVariable() string {
	if s.MariaDB {
		return "max_statement_time"
	}
	return "max_execution_time"
}

func (s *settings) readOnlyVariable() string {
	if s.MariaDB {
		return "tx_read_only"
	}
	return "transaction_read_only"
}

// read asks for all the variables at once, and one by one if the server lacks any.
func (s *settings) read(ctx context.Context, conn driver.Conn) error {
	names := append(strings.Fields(`sql_mode autocommit completion_type sql_big_selects sql_select_limit max_error_count group_concat_max_len
		max_sort_length sort_buffer_size character_set_client character_set_results collation_connection`), s.timeLimitVariable(), s.readOnlyVariable())
	if s.MariaDB {
		names = append(names, "max_recursive_iterations")
	}
	found := variables{}
	ask := func(names ...string) error {
		answer, err := drivercall.QueryText(ctx, conn, "SELECT DATABASE(), @@"+strings.Join(names, ", @@")+" LIMIT 1")
		for _, row := range answer {
			s.database = row[0]
			for i, name := range names {
				found[name] = row[1+i]
			}
		}
		return err
	}
	switch err := ask(names...); {
	case rows.IsRefusal(err):
		for _, name := range names {
			if err := ask(name); err != nil && name == "sql_mode" {
				return agent.OwnFailure("read sql_mode, without which the guard cannot tell where a statement ends,", err)
			} else if err != nil && !rows.IsRefusal(err) {
				return err
			}
		}
	case err != nil:
		return err
	}
	s.usual, s.current = found, maps.Clone(found)
	return nil
}

// set changes a variable, if the server has it.
func (v variables) set(name, value string) {
	if _, ok := v[name]; ok {
		v[name] = value
	}
}

// raise sets a variable that is below least.
func (v variables) raise(name string, least uint64) {
	if n, err := strconv.ParseUint(v[name], 10, 64); err == nil && n < least {
		v[name] = strconv.FormatUint(least, 10)
	}
}

// isOff is false for a variable that the server lacks.
func (v variables) isOff(name string) bool { return v[name] == "0" || v[name] == "OFF" }

// forRightValues returns the usual variables, changed so that the server cuts and misreads as little as it can.
func (s *settings) forRightValues() variables {
	v := maps.Clone(s.usual)
	v.set("character_set_client", "utf8mb4")
	v.set("character_set_results", "utf8mb4")
	if !strings.HasPrefix(v["collation_connection"], "utf8mb4") {
		v.set("collation_connection", "utf8mb4_general_ci")
	}
	v.raise("group_concat_max_len", 64<<20)
	if v["max_recursive_iterations"] == "1000" { // the default is too low for a list of three years' days
		v["max_recursive_iterations"] = "100000"
	}
	// Text is sorted by only this many bytes. For its older collations MySQL pads every
	// key to that size, and at 64 KiB a sort takes 70 times as long.
	sorted := uint64(16 << 10)
	if s.MariaDB {
		sorted = 64 << 10
	}
	v.raise("max_sort_length", sorted)
	// A sort fails unless its buffer could hold 15 rows, each with all its keys. This one
	// allows 33 keys of long text. The server takes less for a sort that needs less.
	v.raise("sort_buffer_size", 512*sorted)
	return v
}

// forCall returns the variables for a call that has this much time left.
func (s *settings) forCall(timeout time.Duration) variables {
	v := s.forRightValues()
	v.raise("sql_select_limit", math.MaxInt64) // a lower one cuts a result, and does not say so
	v.raise("max_error_count", 1024)

	// The server's limit is a little late, so that our own KILL comes first, and is in
	// whole seconds, so that it is the same from one call to the next.
	const longestLimit = 30 * 24 * time.Hour // both servers take this
	name, unit := s.timeLimitVariable(), time.Millisecond
	if s.MariaDB {
		unit = time.Second
	}
	limit := int64((timeout + 1500*time.Millisecond).Truncate(time.Second) / unit)
	usual, err := strconv.ParseFloat(v[name], 64)
	if err == nil && timeout > 0 && timeout < longestLimit && (usual == 0 || float64(limit) < usual) {
		v[name] = strconv.FormatInt(limit, 10)
	}
	return v
}

// needed says why a call cannot do without each of these variables. Without any other it
// is still right, or fails on the server's warning.
var needed = map[string]string{
	"sql_select_limit":      "lift sql_select_limit, which would cut results,",
	"character_set_client":  "have the server read SQL as UTF-8, as the guard does,",
	"character_set_results": "have the server send text as UTF-8",
	"collation_connection":  "have the server compare text as UTF-8",
}

// change sets the variables in which to differs from the current ones, and sends nothing if
// there are none. It goes without any that the server refuses, unless that one is needed.
func (s *settings) change(ctx context.Context, conn driver.Conn, to variables) error {
	var names []string
	for name, value := range to {
		if value != s.current[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	err := s.assign(ctx, conn, to, names...)
	if !rows.IsRefusal(err) {
		return err
	}
	for _, name := range names {
		switch err := s.assign(ctx, conn, to, name); {
		case err == nil:
		case !rows.IsRefusal(err), needed[name] != "", to[name] == s.usual[name]:
			return agent.OwnFailure(cmp.Or(needed[name], "put "+name+" back"), err)
		case s.current[name] == s.usual[name]:
			delete(s.usual, name) // so that it is not tried again
		}
	}
	return nil
}

func (s *settings) assign(ctx context.Context, conn driver.Conn, to variables, names ...string) error {
	if len(names) == 0 {
		return nil
	}
	assignments := make([]string, len(names))
	for i, name := range names {
		assignments[i] = name + " = " + cmp.Or(to[name], "NULL") // each is a number or a bare word
	}
	if err := rows.Execute(ctx, conn, "SET SESSION "+strings.Join(assignments, ", ")); err != nil {
		return err
	}
	for _, name := range names {
		s.current[name] = to[name]
	}
	return nil
}

// withoutJoinLimit frees one of the tools' own queries from max_join_size, which still holds for
// the caller's.
func (s *settings) withoutJoinLimit(query string) string {
	rest, isSelect := strings.CutPrefix(strings.TrimSpace(query), "SELECT")
	switch {
	case !s.current.isOff("sql_big_selects") || !isSelect:
		return query
	case s.MariaDB:
		return "SET STATEMENT sql_big_selects = 1 FOR " + query
	}
	return "SELECT /*+ SET_VAR(sql_big_selects = ON) */" + rest
}

// onlyEnding returns a COMMIT or a ROLLBACK that only ends its transaction. Under some values
// of completion_type a plain one starts another, or hangs up.
func (s *settings) onlyEnding(verb string) string {
	if kind := s.current["completion_type"]; kind == "" || kind == "0" || kind == "NO_CHAIN" {
		return verb
	}
	return verb + " AND NO CHAIN NO RELEASE"
}

func (s *settings) syntax() sqltext.Dialect {
	d, modes := syntax, strings.Split(s.current["sql_mode"], ",")
	d.BackslashEscapes = !slices.Contains(modes, "NO_BACKSLASH_ESCAPES")
	d.DoubleQuotedStrings = !slices.Contains(modes, "ANSI_QUOTES")
	d.Brackets = slices.Contains(modes, "MSSQL")
	return d
}
