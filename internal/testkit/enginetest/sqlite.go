package enginetest

var sqliteSamples = []Sample{
	{SQLType: "integer", Literal: "9007199254740993", Type: "integer", Cell: `"9007199254740993"`},
	{SQLType: "int", Literal: "7", Type: "integer", Cell: "7"},
	{SQLType: "real", Literal: "0.1 + 0.2", Type: "float", Cell: "0.30000000000000004"},
	{SQLType: "numeric", Literal: "'1.10'", Type: "any", Cell: "1.1"},
	{SQLType: "boolean", Literal: "true", Type: "integer", Cell: "1"},
	{SQLType: "text", Literal: "'it''s é'", Type: "text", Cell: `"it's é"`},
	{SQLType: "varchar(9)", Literal: "'100.00'", Type: "text", Cell: `"100.00"`},
	{SQLType: "json", Literal: `'{"b": 1}'`, Type: "any", Cell: `"{\"b\": 1}"`},
	{SQLType: "varchar(30)", Literal: "'2024-03-05T01:02:03+02:00'", Type: "text", Cell: `"2024-03-05T01:02:03+02:00"`},
	{SQLType: "", Literal: "'2024-03-05T01:02:03.5Z'", Type: "any", Cell: `"2024-03-05T01:02:03.5Z"`},
	{SQLType: "time", Literal: "'01:02:03'", Type: "any", Cell: `"01:02:03"`},
	{SQLType: "blob", Literal: "x'ff00'", Type: "binary", Cell: `{"hex":"ff00"}`, Where: "c = unhex(?)"},
	{SQLType: "date", Literal: "'2024-03-05'", Type: "date", Cell: `"2024-03-05"`},
	{SQLType: "datetime", Literal: "'2024-01-31 00:00:00.000'", Type: "timestamp", Cell: `"2024-01-31T00:00:00"`, Stored: `"2024-01-31 00:00:00.000"`},
	{SQLType: "timestamp", Literal: "'2024-03-05 01:02:03+02:00'", Type: "timestamp", Cell: `"2024-03-04T23:02:03Z"`, Stored: `"2024-03-05 01:02:03+02:00"`},
}

// sqliteStored has the cases whose dates the tools give as they are stored.
var sqliteStored = map[string]string{
	"tools declared-dates":               `[["2024-03-05","2024-03-05 01:02:03","soon",1709600523]]`,
	"tools dates-keep-offsets-and-times": `[["2024-03-05 01:02:03","2024-03-05 10:00:00.50+09:00",{"hex":"6869"},{"hex":""}]]`,
}
