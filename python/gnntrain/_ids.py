"""Gives ids and classes, which the program writes as text, the types that they had in the user's tables."""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from gnntrain import _config, _frames


def _columns(table: pa.Table, references: Iterable[str | int | None]) -> list[pa.ChunkedArray]:
    """Those that the config names, by position or by name, and that the table has."""
    names = [name.strip().casefold() for name in table.column_names]
    found = []
    for each in references:
        if isinstance(each, int) and -len(names) <= each < len(names):
            found.append(table.column(each))
        elif isinstance(each, str) and each in table.column_names:
            found.append(table.column(table.column_names.index(each)))
        elif isinstance(each, str) and each.strip().casefold() in names:
            found.append(table.column(names.index(each.strip().casefold())))
    return [
        column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
        for column in found
    ]


def _exact_cast(texts: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    """None unless every text is just how its value is written, which 007 is not."""
    try:
        values = texts.cast(kind)
        return values if values.cast(texts.type).equals(texts) else None
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def _like(texts: pa.ChunkedArray, sources: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """In the type of the source that has the most of these values, and then the fewest others."""
    casts = {kind: _exact_cast(texts, kind) for kind in {source.type for source in sources}}
    fitting = [source for source in sources if casts[source.type] is not None]
    if len({source.type for source in fitting}) < 2:
        return casts[fitting[0].type] if fitting else texts

    def likeness(source: pa.ChunkedArray) -> tuple[int, int]:
        values = source.unique()
        return pc.is_in(casts[source.type].unique(), value_set=values).true_count, -len(values)

    return casts[max(fitting, key=likeness).type]


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text of any layout as the program's own, so that it is neither cast nor counted as another type."""
    return column.cast(pa.string()) if "string" in str(column.type).partition("<")[0] else column


def with_given_types(result: pa.Table, data: _config.Section) -> pa.Table:
    """`data` is the section of the resolved config from which the program made `result`."""
    ids, labels = [], []
    for _, section in _config.table_sections(data):
        label = section.get("label")
        for part in (section, *section.get("join", [])):
            for table in filter(None, map(_frames.read_given, _config.files_of(part))):
                keys = [part.get("id"), part.get("source"), part.get("target"), *part.get("foreign_keys", {})]
                # pandas makes floats of a key with gaps.
                ids += [key for key in _columns(table, keys) if not pa.types.is_floating(key.type)]
                if "id" in part and part["id"] is None:
                    ids.append(pa.chunked_array([range(table.num_rows)], pa.int64()))
                labels += _columns(table, label if isinstance(label, list) else [label])
    if data["forecast"] and ids:
        labels.append(pa.chunked_array([[0, 1]], pa.int64()))

    for position, name in enumerate(result.column_names):
        if result.column(position).type != pa.string():
            continue
        if name in ("id", "source", "target") or (name == "prediction" and "rank" in result.column_names):
            sources = ids
        elif re.fullmatch(r"prediction(_\d+)?", name):
            sources = labels
        else:
            continue
        result = result.set_column(position, name, _like(result.column(position), list(map(_as_text, sources))))
    return result
