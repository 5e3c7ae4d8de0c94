package enginetest

var sqliteSamples = []Sample{
	{SQLType: "integer", Literal: "9007199254740993", Type: "any", Cell: `"9007199254740993"`},
	{SQLType: "int", Literal: "7", Type: "any", Cell: "7"},
	{SQLType: "real", Literal: "0.1 + 0.2", Type: "any", Cell: "0.30000000000000004"},
	{SQLType: "numeric", Literal: "'1.10'", Type: "any", Cell: "1.1"},
	{SQLType: "boolean", Literal: "true", Type: "any", Cell: "1"},
	{SQLType: "text", Literal: "'it''s é'", Type: "any", Cell: `"it's é"`},
	{SQLType: "varchar(9)", Literal: "'100.00'", Type: "any", Cell: `"100.00"`},
	{SQLType: "json", Literal: `'{"b": 1}'`, Type: "any", Cell: `"{\"b\": 1}"`},
	{SQLType: "blob", Literal: "x'ff00'", Type: "any", Cell: `{"hex":"ff00"}`, Where: "c = unhex(?)"},
	{SQLType: "date", Literal: "'2024-03-05'", Type: "any", Cell: `"2024-03-05"`},
	{SQLType: "datetime", Literal: "'2024-01-31 00:00:00.000'", Type: "any", Cell: `"2024-01-31T00:00:00"`, Stored: `"2024-01-31 00:00:00.000"`},
	{SQLType: "timestamp", Literal: "'2024-03-05 01:02:03+02:00'", Type: "any", Cell: `"2024-03-04T23:02:03Z"`, Stored: `"2024-03-05 01:02:03+02:00"`},
}
