package enginetest

import "slices"

var mysqlSamples = slices.Concat(mysqlFamilySamples, []Sample{
	{SQLType: "json", Literal: `'{"b": 1.5, "a": []}'`, Type: "json", Cell: `{"a":[],"b":1.5}`, Where: "c = CAST(? AS json)"},
})

var mariadbSamples = slices.Concat(mysqlFamilySamples, []Sample{
	{SQLType: "json", Literal: `'{"b": 1.10}'`, Type: "text", Cell: `"{\"b\": 1.10}"`},
	{SQLType: "uuid", Literal: "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", Type: "text", Cell: `"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"`},
	{SQLType: "inet6", Literal: "'::1'", Type: "text", Cell: `"::1"`},
})

var mysqlFamilySamples = []Sample{
	{SQLType: "tinyint(1)", Literal: "2", Type: "integer", Cell: "2"},
	{SQLType: "smallint", Literal: "-32768", Type: "integer", Cell: "-32768"},
	{SQLType: "mediumint unsigned", Literal: "16777215", Type: "integer", Cell: "16777215"},
	{SQLType: "int", Literal: "7", Type: "integer", Cell: "7"},
	{SQLType: "bigint", Literal: "-9007199254740993", Type: "integer", Cell: `"-9007199254740993"`},
	{SQLType: "bigint unsigned", Literal: "18446744073709551615", Type: "integer", Cell: `"18446744073709551615"`},
	{SQLType: "decimal(30,10)", Literal: "12345678901234567890.10", Type: "decimal", Cell: `"12345678901234567890.1000000000"`},
	{SQLType: "float", Literal: "1.1", Type: "float", Cell: "1.1", Where: "c = CAST(? AS float)"},
	{SQLType: "double", Literal: "0.30000000000000004e0", Type: "float", Cell: "0.30000000000000004"},
	{SQLType: "bit(12)", Literal: "b'101000000001'", Type: "binary", Cell: `{"hex":"0a01"}`, Where: "c = conv(?, 16, 10)"},
	{SQLType: "year", Literal: "2024", Type: "integer", Cell: "2024"},
	{SQLType: "char(3)", Literal: "'a'", Type: "text", Cell: `"a"`},
	{SQLType: "varchar(9)", Literal: "'100.00'", Type: "text", Cell: `"100.00"`},
	{SQLType: "text", Literal: "'it''s é'", Type: "text", Cell: `"it's é"`},
	{SQLType: "enum('sad','ok')", Literal: "'ok'", Type: "text", Cell: `"ok"`},
	{SQLType: "set('a','b')", Literal: "'b,a'", Type: "text", Cell: `"a,b"`},
	{SQLType: "binary(3)", Literal: "x'ff'", Type: "binary", Cell: `{"hex":"ff0000"}`, Where: "c = unhex(?)"},
	{SQLType: "varbinary(9)", Literal: "'ab'", Type: "binary", Cell: `{"hex":"6162"}`, Where: "c = unhex(?)"},
	{SQLType: "blob", Literal: "x'ff00'", Type: "binary", Cell: `{"hex":"ff00"}`, Where: "c = unhex(?)"},
	{SQLType: "point", Literal: "point(1, 2)", Type: "binary", Cell: `{"hex":"000000000101000000000000000000f03f0000000000000040"}`, Where: "c = unhex(?)"},
	{SQLType: "date", Literal: "'2024-03-05'", Type: "date", Cell: `"2024-03-05"`},
	{SQLType: "datetime(6)", Literal: "'2024-03-05 01:02:03.000450'", Type: "timestamp", Cell: `"2024-03-05T01:02:03.00045"`},
	{SQLType: "timestamp(3) NULL", Literal: "'2024-03-05 01:02:03'", Type: "timestamp", Cell: `"2024-03-05T01:02:03"`},
	{SQLType: "time(1)", Literal: "'-838:00:01.5'", Type: "text", Cell: `"-838:00:01.5"`},
}
