// Package driversuites runs the own test suites of pgx's stdlib package and of the
// mysql driver twice, bare and wrapped, and compares the outcomes. The suites come
// from the module cache. Run it with "make driver-suites".
package driversuites
