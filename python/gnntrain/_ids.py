"""Gives ids and classes, which the program writes as text, the types that they had in the user's tables."""

import re

import pyarrow as pa

from gnntrain import _config, _frames
from gnntrain._config import Section


def _column_type(section: Section, column: str | int | None) -> pa.DataType | None:
    """None unless the table came from Python. No `column` stands for the numbers of its rows."""
    parts = (section, *section.get("join", []))
    for schema in filter(
        None, (_frames.given_schema(file) for part in parts for file in _config.files_of(part))
    ):
        if column is None:
            return pa.int64()
        fields = list(schema)
        if isinstance(column, int):
            found = fields[column:][:1]
        else:
            found = [field for field in fields if field.name == column]
            found += [field for field in fields if field.name.strip().casefold() == column.strip().casefold()]
        if found:
            return found[0].type.value_type if pa.types.is_dictionary(found[0].type) else found[0].type
    return None


def _node_table(data: Section, name: str | None) -> Section:
    tables = data["node_types"] or {}
    return tables.get(name) or data["nodes"] or (next(iter(tables.values())) if len(tables) == 1 else {})


def _node_id_type(data: Section, name: str | None) -> pa.DataType | None:
    """That of the node type's own table, or else of the first column that refers to such nodes."""
    if (nodes := _node_table(data, name)).get("path"):
        return _column_type(nodes, nodes["id"])
    for _, table in _config.table_sections(data):
        ends = [
            table[end] for end in ("source", "target") if end in table and table.get(f"{end}_type") == name
        ]
        for column in ends + [key for key, other in table.get("foreign_keys", {}).items() if other == name]:
            if kind := _column_type(table, column):
                return pa.int64() if pa.types.is_floating(kind) else kind  # pandas' key with gaps.
    return None


def _pair_types(config: Section) -> tuple[str | None, str | None]:
    """The node types of the two ends of a link, or of a forecast's ranking."""
    data = config["data"]
    edge_types = data["edge_types"] or {}
    if forecast := data["forecast"]:
        edges = edge_types.get(forecast["from"], {})
        if forecast["column"] is not None:
            rows = _node_table(data, edges.get("source_type", forecast["from"]))
            return forecast["for"], rows["foreign_keys"].get(forecast["column"])
        return forecast["for"], edges[
            "target_type" if edges["source_type"] == forecast["for"] else "source_type"
        ]
    listed = [each for each in edge_types.values() if each["path"]] or list(edge_types.values())
    edges = edge_types.get(config["task"]["target"]) or (listed[0] if listed else {})
    return edges.get("source_type"), edges.get("target_type")


def _wanted_types(result: pa.Table, config: Section) -> dict[str, pa.DataType | None]:
    """By column, where `prediction` stands for `prediction_2` and so on too."""
    data, names = config["data"], result.column_names
    if "rank" in names or "source" in names:
        first, second = (_node_id_type(data, name) for name in _pair_types(config))
        return {"id": first, "source": first, "prediction": second, "target": second}
    if "embedding" in names and not data["graphs"]:
        node_types = result.column("type").unique().to_pylist() if "type" in names else [None]
        kinds = {_node_id_type(data, name) for name in node_types}
        return {"id": kinds.pop() if len(kinds) == 1 else None}
    if data["forecast"]:
        kind = _node_id_type(data, data["forecast"]["for"])
        return {"id": kind, "prediction": kind and pa.int64()}
    labelled = (name for name, nodes in (data["node_types"] or {}).items() if nodes["label"])
    table = (
        data["graphs"] or data["rows"] or _node_table(data, config["task"]["target"] or next(labelled, None))
    )
    label = table.get("label", [])
    labels = label if isinstance(label, list) else [label]
    return {
        "id": _column_type(table, table.get("id")),
        "prediction": _column_type(table, labels[0]) if len(labels) == 1 else None,
    }


def _exact_cast(texts: pa.ChunkedArray, kind: pa.DataType | None) -> pa.ChunkedArray:
    """They stay text unless each is just how its value is written, which 007 is not."""
    plain = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_date)
    if kind is None or not any(is_such(kind) for is_such in plain):
        return texts
    try:
        values = texts.cast(kind)
    except pa.ArrowInvalid:  # Edges from a file may have added other ids.
        return texts
    return values if pa.types.is_floating(kind) or values.cast(texts.type).equals(texts) else texts


def with_given_types(result: pa.Table, config: Section) -> pa.Table:
    """`config` is the resolved one from which the program made `result`."""
    wanted = _wanted_types(result, config)
    for position, field in enumerate(result.schema):
        if field.type == pa.string():
            kind = wanted.get(re.sub(r"_\d+$", "", field.name))
            result = result.set_column(position, field.name, _exact_cast(result.column(position), kind))
    return result
