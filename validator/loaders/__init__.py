"""From files and tables to a `Portfolio`.

Each step can be used without the later ones:

1. `open_table` gives a `RawTable`: column names, and a way to read one column as it is stored.
2. `ColumnReader` types one column of a table as numbers, labels, ids or dates.
3. `with_derived` adds the columns that SQL expressions define.
4. `load_portfolio` gives the columns their roles and puts the rows in canonical order.
"""

from validator.loaders.assemble import load_portfolio
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.derived import with_derived
from validator.loaders.roles.supplied import open_models
from validator.loaders.sources import open_table
from validator.loaders.table import RawTable

__all__ = ["ColumnReader", "RawTable", "load_portfolio", "open_models", "open_table", "with_derived"]
