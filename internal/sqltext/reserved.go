package sqltext

import (
	"slices"
	"strings"
)

// reservedNames are the words that some engine reserves, and that people also give
// to tables and columns. Quotes do no harm where the word is not reserved.
var reservedNames = strings.Fields(`
	add all alter analyze and any array as asc authorization before between binary both by call cascade case cast change
	character check collate collation column commit condition constraint continue convert create cross cube current_date
	current_role current_time current_timestamp current_user cursor database databases decimal declare default delete
	dense_rank desc describe distinct div double drop each else empty end escape except execute exists exit explain extract
	false fetch first_value float for force foreign freeze from full function generated get grant group grouping groups
	having if ignore in index inner insert int integer intersect interval into is join key keys kill lag last_value lateral
	lead leading leave left like limit linear lines load localtime lock long loop manual match maxvalue mod natural not
	nothing null numeric of offset on only option or order out outer over overlaps parallel partition percent_rank pivot
	position precision prepare primary procedure purge qualify range rank read reads real recursive references release
	rename repeat replace require restrict return returning revoke right rollup row row_number rows schema schemas select
	sensitive separator session_user set show signal similar skip some spatial specific sql ssl starting stored system
	system_user table terminated then to trailing transaction trigger trim true undo union unique unlock unsigned update
	usage use user using values verbose virtual when where while window with write year_month`)

// IsReserved reports whether name, which is in lower case, is likely to need quotes
// because it is a keyword.
func IsReserved(name string) bool { return slices.Contains(reservedNames, name) }
