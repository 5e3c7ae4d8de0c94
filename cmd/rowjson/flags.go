package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/rowjson/rowjson/cmd/rowjson/internal/config"
	"github.com/rowjson/rowjson/cmd/rowjson/internal/source"
	"github.com/rowjson/rowjson/internal/agent/limits"
)

func addDBFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().StringArray("db", nil, usage+", or demo (default $ROWJSON_DB)")
}

func addConfigFlag(cmd *cobra.Command) {
	cmd.Flags().String("config", "", "read the sources and settings from this YAML `file`")
	_ = cmd.MarkFlagFilename("config", "yaml", "yml") // the flag exists
}

func addChoiceFlag(cmd *cobra.Command, name, usage string, words []string) {
	cmd.Flags().String(name, "", usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// addQueryFlags adds the flags of the subcommands that give envelopes.
func addQueryFlags(cmd *cobra.Command, dbUsage string) {
	addDBFlag(cmd, dbUsage)
	addChoiceFlag(cmd, "rows", "row `format`: compact for arrays, or records for objects (default compact)", config.RowFormats.Words())
	cmd.ValidArgsFunction = cobra.NoFileCompletions
}

// addToolFlags adds the flags of the subcommands that run tools.
func addToolFlags(cmd *cobra.Command) {
	addConfigFlag(cmd)
	f := cmd.Flags()
	f.Bool("lean", false, "leave out the tools that the set-up does not need")
	f.Bool("allow-writes", false, "let execute_sql change data")
	f.String("max-rows", "", "refuse a result of more than `N` rows (default no limit)")
	f.String("max-bytes", "", fmt.Sprintf("refuse a result of more than `N` bytes (default %d)", limits.MaxBytes))
	f.String("timeout", "", fmt.Sprintf("stop a call after this `duration` (default %v)", limits.Timeout))
	f.String("export-dir", "", "let run_query write whole results to new files in this `folder`")
	_ = cmd.MarkFlagDirname("export-dir") // the flag exists
	f.Bool("require-limit", false, "refuse a query that has no LIMIT")
}

// settings lays cmd's flags over the config file, if it has one, or the defaults.
func settings(cmd *cobra.Command) (config.Config, error) {
	c := config.Default()
	if cmd.Flags().Changed("config") {
		var err error
		if c, err = config.Load(cmd.Flag("config").Value.String()); err != nil {
			return c, err
		}
	}
	err := errors.Join(
		override(cmd, "rows", &c.RowFormat, config.RowFormats.Parse),
		override(cmd, "max-rows", &c.MaxRows, config.AtLeast(0)),
		override(cmd, "max-bytes", &c.MaxBytes, config.AtLeast(1)),
		override(cmd, "timeout", &c.Timeout, config.ParseTimeout),
		override(cmd, "require-limit", &c.RequireLimit, strconv.ParseBool),
		override(cmd, "http", &c.HTTP, config.ParseAddress),
		override(cmd, "export-dir", &c.ExportDir, config.ParseFolder),
		override(cmd, "lean", &c.Lean, strconv.ParseBool),
		override(cmd, "log", &c.Log, config.LogFormats.Parse),
	)
	if err == nil {
		err = chooseSources(cmd, &c)
	}
	for i := range c.Sources {
		err = errors.Join(err, override(cmd, "allow-writes", &c.Sources[i].AllowWrites, strconv.ParseBool))
	}
	return c, err
}

// override stores a flag's value, if cmd has that flag and it was given.
func override[T any](cmd *cobra.Command, name string, dst *T, parse func(string) (T, error)) (err error) {
	if !cmd.Flags().Changed(name) {
		return nil
	}
	if *dst, err = parse(cmd.Flag(name).Value.String()); err != nil {
		return fmt.Errorf("--%s %w", name, err)
	}
	return nil
}

// chooseSources takes the sources from --db, or else from the file, or else from ROWJSON_DB.
func chooseSources(cmd *cobra.Command, c *config.Config) error {
	const advice = "give --db URL or set ROWJSON_DB. To try the built-in one, give --db demo"
	// GetStringArray would lose the value of --db ''.
	switch urls := cmd.Flag("db").Value.(interface{ GetSlice() []string }).GetSlice(); {
	case len(urls) > 1 && cmd.Name() != "serve" && cmd.Name() != "check":
		return fmt.Errorf("%s takes only one --db", cmd.Name())
	case len(urls) > 0:
		return replaceSources(c, urls)
	case len(c.Sources) > 0:
		return nil
	case os.Getenv("ROWJSON_DB") != "":
		spec, err := source.ParseSpec(os.Getenv("ROWJSON_DB"))
		if err != nil {
			return fmt.Errorf("ROWJSON_DB: %w", err)
		}
		return c.Add(spec)
	case cmd.Flags().Changed("config"):
		return errors.New("there is no database: add sources to the config file, " + advice)
	}
	return errors.New("there is no database: " + advice)
}

// replaceSources puts the values of --db in the place of the file's sources.
func replaceSources(c *config.Config, urls []string) error {
	if slices.ContainsFunc(c.Sources, func(s source.Spec) bool { return s.Hidden != nil }) {
		return errors.New("--db would replace the file's sources, and with them what they hide: change the url in the file instead")
	}
	c.Sources = nil
	for i, url := range urls {
		flag := "--db"
		if len(urls) > 1 {
			flag = fmt.Sprintf("--db number %d", i+1)
		}
		spec, err := source.ParseSpec(url)
		if err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		if err := c.Add(spec); err != nil {
			return fmt.Errorf("%s: %w: give each its own name, as --db NAME=URL", flag, err)
		}
	}
	return nil
}
