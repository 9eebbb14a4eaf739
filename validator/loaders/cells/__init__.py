"""Reading a raw column's cells as numbers, dates or labels."""
