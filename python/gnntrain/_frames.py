"""pandas, Polars and Arrow tables to Arrow files, and back. Only this file and _ids.py need pyarrow."""

import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gnntrain._errors import DataError

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("gnntrain passes tables through pyarrow: run `pip install pyarrow`") from error

# The key under which a file says which library its table came from.
_LIBRARY = b"gnntrain.library"


def _library_of(table: object) -> str:
    for name in ("pandas", "polars"):
        if name in sys.modules and isinstance(table, sys.modules[name].DataFrame):
            return name
    return "arrow"


def _from_pandas(name: str, frame: Any) -> pa.Table:
    import pandas as pd

    # A named index is the first column, where pandas shows it. An unnamed one is no data.
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    if None in frame.index.names and not pd.api.types.is_integer_dtype(frame.index):
        warnings.warn(
            f"the index of the table {name} has no name, so it is left out; to keep it, use rename_axis()",
            stacklevel=1,
        )
    columns = [(level, frame.index.get_level_values(level).to_series()) for level in levels]
    columns += frame.items()
    arrays = []
    for heading, column in columns:
        # Arrow would hold a period as a count of its units, and a bin of pd.cut as a struct.
        held = column.cat.categories.dtype if isinstance(column.dtype, pd.CategoricalDtype) else column.dtype
        if isinstance(held, pd.PeriodDtype):
            column = column.astype(held).dt.to_timestamp()
        elif isinstance(held, pd.IntervalDtype):
            column = column.astype("string")
        try:
            arrays.append(pa.array(column, from_pandas=True))
        except (pa.ArrowException, OverflowError) as error:
            raise DataError(
                f"{name}: error: the column {heading} cannot be passed on: {error}\n"
                "  fix: give all of its cells one type, as with astype('string'), or drop it"
            ) from None
    return pa.table(arrays, names=[str(heading) for heading, _ in columns])


def _to_arrow(name: str, table: Any) -> pa.Table:
    library = _library_of(table)
    if library == "pandas":
        return _from_pandas(name, table)
    if library == "polars":
        return table.to_arrow()
    if isinstance(table, pa.Table) or hasattr(table, "__arrow_c_stream__"):
        return pa.table(table)
    raise TypeError(f"{name} must be a pandas, Polars or Arrow table, but is a {type(table).__name__}")


def write(name: str, table: object, path: Path) -> None:
    arrow = (
        _to_arrow(name, table).unify_dictionaries().replace_schema_metadata({_LIBRARY: _library_of(table)})
    )
    with pa.ipc.new_file(str(path), arrow.schema) as file:
        file.write_table(arrow)


def id_table(ids: Any) -> object:
    if isinstance(ids, str | bytes) or not hasattr(ids, "__len__"):
        raise TypeError(f"ids must be a list, a column or a table; for one id, write ids=[{ids!r}]")
    if hasattr(ids, "columns"):
        return ids
    return pa.table({"id": pa.array(ids.to_arrow() if hasattr(ids, "to_arrow") else ids)})


def given_schema(path: Path) -> pa.Schema | None:
    """That of the table which `write` has put there; None for a file of the user's own."""
    if path.suffix != ".arrow" or not path.is_file():
        return None
    try:
        with pa.OSFile(str(path)) as file:
            schema = pa.ipc.open_file(file).schema
    except pa.ArrowInvalid:  # Arrow's stream format, which has the same ending.
        return None
    return schema if _LIBRARY in (schema.metadata or {}) else None


def first_library(paths: Iterable[Path]) -> str:
    """The library of the first table that `write` has put at one of these."""
    schemas = filter(None, map(given_schema, paths))
    return next((str(schema.metadata[_LIBRARY].decode()) for schema in schemas), "arrow")


def read_result(path: Path) -> pa.Table:
    with pq.ParquetFile(path) as file:
        return file.read()


def convert(table: pa.Table, library: str) -> Any:
    if library == "polars":
        import polars as pl

        return pl.from_arrow(table)
    return table.to_pandas() if library == "pandas" else table
