"""Opening a file or a table in memory as a table of raw columns."""
