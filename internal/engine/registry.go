package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/private"
)

// These are written only while packages are initialised.
var (
	engines  []Engine
	packages [][]string // of each engine
)

// Register makes e known. Call it from an init function.
func Register(e Engine) {
	engines, packages = append(engines, e), append(packages, e.Packages())
	dberror.Register(e.Diagnose)
}

// All returns the engines that this program links.
func All() []Engine { return slices.Clone(engines) }

// Name returns the name that e usually goes by.
func Name(e Engine) string { return e.Names()[0] }

// Named returns the engine that has this name.
func Named(name string) (Engine, error) {
	var linked []string
	for _, e := range engines {
		if slices.Contains(e.Names(), name) {
			return e, nil
		}
		linked = append(linked, Name(e))
	}
	return nil, fmt.Errorf("engine %q is not one of %q: correct the name, or %s", name, linked, ImportAdvice)
}

// ImportAdvice says how to make an engine known.
const ImportAdvice = "import its package under github.com/rowjson/rowjson/drivers"

// Of returns the engine behind a driver, connection, transaction, rows or result, or else
// [Mock] or [Standard]. It goes by the package of v's type, and looks through wrappers such
// as sql.Rows and tracing middleware. A *sql.Tx offers no other way to learn its driver.
func Of[T any](v T) Engine {
	unknown := Standard
	for path := range private.ImportPaths(v) {
		if e := ofPackage(path); e != nil {
			return e
		}
		if isMock(path) {
			unknown = Mock
		}
	}
	return unknown
}

// Known reports whether e, which [Of] has returned, is a registered engine.
func Known(e Engine) bool { return e != Standard && e != Mock }

// PackageOf returns the import path by which [Of] knows v's engine, or "".
func PackageOf[T any](v T) string {
	for path := range private.ImportPaths(v) {
		if ofPackage(path) != nil {
			return path
		}
	}
	return ""
}

// IsDriver reports whether v's own type belongs to a driver of a registered engine.
func IsDriver[T any](v T) bool { return ofPackage(private.ImportPath(v)) != nil }

func ofPackage(path string) Engine {
	for i, e := range engines {
		for _, p := range packages[i] {
			if rest, ok := strings.CutPrefix(path, p); ok && (rest == "" || rest[0] == '/') {
				return e
			}
		}
	}
	return nil
}
