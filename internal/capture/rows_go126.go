//go:build !go1.27

package capture

import "database/sql/driver"

func withColumnScanner(r *Rows) driver.Rows { return r }
