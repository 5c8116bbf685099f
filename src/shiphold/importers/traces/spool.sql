CREATE TABLE steps (trace TEXT, file INTEGER, line INTEGER, step BLOB);

INSERT INTO steps VALUES (?, ?, ?, ?);

CREATE INDEX by_trace ON steps (trace);

SELECT trace, file, line, step FROM steps ORDER BY trace, rowid;
