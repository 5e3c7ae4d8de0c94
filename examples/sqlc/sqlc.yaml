version: "2"
sql:
  - engine: postgresql
    schema: schema.sql
    queries: queries.sql
    gen:
      go: {package: store, out: store} # for database/sql, which is the default
