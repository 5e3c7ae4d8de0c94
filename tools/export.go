package tools

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
)

const (
	maxExportBytes = 1 << 30
	maxFileName    = 200 // bytes
	exportPreview  = 5   // rows
)

var (
	exportFormats = map[string]document.Format{".csv": document.CSV, ".ndjson": document.NDJSON, ".json": document.Array}
	// bareFileName has no separator of any system's paths, and is neither hidden nor taken for a flag.
	bareFileName = regexp.MustCompile(`^[\pL\pN_][\pL\pN\pM\p{Pd} _.,()+=&@#%'’、・（）]*$`)
)

// checkExportDir returns dir's absolute path, which holds if the program changes its working directory.
func checkExportDir(dir string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", fmt.Errorf("the export folder: %w", err)
	}
	defer root.Close()
	return filepath.Abs(dir)
}

func exportFormat(name string) document.Format {
	return exportFormats[strings.ToLower(filepath.Ext(name))]
}

func (a *arguments) setFile(value json.RawMessage) (problem string) {
	var name string
	if problem := setName(&name, value); problem != "" {
		return problem
	}
	if !bareFileName.MatchString(name) || !filepath.IsLocal(name) || len(name) > maxFileName || exportFormat(name) == "" {
		return "must be a short name without a folder, of letters, digits and simple punctuation, that ends in .csv, .ndjson or .json"
	}
	a.file = name
	return ""
}

// exportQuery is run_query with a file. The rows go to a temporary file, which gets its
// name only once nothing else can fail the call.
func (c *call) exportQuery(ctx context.Context) error {
	folder, err := os.OpenRoot(c.box.ExportDir)
	if err != nil {
		return c.fileFailure(err)
	}
	defer folder.Close()
	if _, err := folder.Lstat(c.args.file); err == nil {
		return c.fileFailure(fs.ErrExist)
	}
	temporary := ".rowjson-" + rand.Text() + ".tmp"
	file, err := createNew(folder, temporary)
	if err != nil {
		return c.fileFailure(err)
	}
	defer func() { // after a success, both have nothing left to do
		_ = file.Close()
		_ = folder.Remove(temporary)
	}()
	written, err := c.writeRows(ctx, file)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return c.fileFailure(err)
	}
	if c.showFirstRows(written.first, written.summary) != nil {
		return fail(envelope.ResultTooLarge, "not even the names of the columns fit the limit of %d bytes. Select fewer.", c.box.MaxBytes)
	}
	if err := ctx.Err(); err != nil { // the call may have been given up
		return err
	}
	if err := renameNew(folder, temporary, c.args.file); err != nil {
		return c.fileFailure(err)
	}
	c.exportedRows = written.rows
	return nil
}

// createNew makes a file that only its owner can read, and fails if the name is taken.
func createNew(folder *os.Root, name string) (*os.File, error) {
	return folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// renameNew first claims the name, since a rename alone would replace another's file.
func renameNew(folder *os.Root, from, to string) error {
	claim, err := createNew(folder, to)
	if err != nil {
		return err
	}
	if err = errors.Join(claim.Close(), folder.Rename(from, to)); err != nil {
		_ = folder.Remove(to)
	}
	return err
}

// export is what has been written to a file.
type export struct {
	path  string
	rows  int
	first element // its first rows, as a preview would show them
	note  string  // the statement's warnings
}

// writeRows runs the query as any other. Meanwhile the call's document goes to file.
func (c *call) writeRows(ctx context.Context, file *os.File) (x export, err error) {
	own, first := c.doc.Options, &document.Preview{MaxRows: exportPreview}
	defer func() { c.doc.Hold(own) }()
	c.doc.Hold(document.Options{Format: exportFormat(c.args.file), MaxRows: own.MaxRows, MaxBytes: c.box.maxFileBytes})
	c.doc.Out, c.doc.Preview = file, first // Stream would announce this document to an HTTP response in ctx
	failure := dberror.Failure(ctx, c.runSQL(ctx, false))
	x.path, x.note = filepath.Join(c.box.ExportDir, c.args.file), c.doc.Note
	x.rows, _, _ = c.doc.Counts()
	err = c.doc.Finish(failure)
	limit, overLimit := errors.AsType[*document.LimitError](err)
	switch {
	case c.doc.WriterFailed():
		return x, c.fileFailure(err)
	case overLimit && limit.Bytes:
		return x, fail(envelope.ResultTooLarge, "a file is limited to 1 GiB, and on PostgreSQL one of its rows to 4 MiB. Filter, or select fewer or shorter columns.")
	case overLimit:
		return x, fail(envelope.ResultTooLarge, "%v, which holds for a file too. Aggregate or filter.", limit)
	case err != nil:
		return x, err
	case first.Columns == nil:
		return x, fail(envelope.InvalidArgument, `"file" needs a statement that returns rows`)
	}
	p := preview{columns: mapped(first.Columns, func(name string) catalog.Column { return catalog.Column{Name: name} })}
	x.first, err = p.element(first.Rows)
	return x, err
}

func (x export) summary(shown element) string {
	summary := "Wrote " + document.Count(x.rows, "row") + " to " + x.path
	if len(shown.Rows) < x.rows {
		summary = dberror.Sentences(summary, fmt.Sprintf("The first %d are shown.", len(shown.Rows)))
	}
	if len(shown.Shortened) > 0 {
		summary = dberror.Sentences(summary, "Long cells are shortened here, and whole in the file.")
	}
	return dberror.Sentences(summary, x.note)
}

func (c *call) fileFailure(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return fail(envelope.InvalidArgument, "the file %q exists, and is never overwritten. Choose another name.", c.args.file)
	}
	return fail(envelope.InternalError, "the file %q could not be written: %v", c.args.file, err)
}
