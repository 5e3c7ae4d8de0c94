//go:build duckdb

package main

// DuckDB needs cgo and is slow to link, so only its own jobs run in a build that has it.
import _ "github.com/rowjson/rowjson/drivers/duckdb"
