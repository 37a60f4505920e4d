"""What DataFrames have and files lack: indexes, categoricals, nullable and other types."""

import command_line
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from command_line import assert_same, weights

import gnntrain


def test_a_named_index_is_the_first_column_and_an_unnamed_one_is_none(config, tables):
    expected = weights(command_line.train(config, tables))
    nodes = tables["nodes"]
    for frame in (
        nodes.set_index("person"),
        nodes.set_index("person", drop=False),
        nodes.set_axis(nodes.index**2),
    ):
        given = {"nodes": frame, "edges": tables["edges"].set_index(["who", "knows"])}
        assert weights(gnntrain.train(config, given, overwrite=True)) == expected


def test_an_unnamed_index_of_text_is_not_dropped_in_silence(config, tables):
    tables["nodes"].index = "n" + tables["nodes"].person.astype(str).to_numpy()
    with pytest.warns(UserWarning, match="the index of the table nodes has no name"):
        gnntrain.train(config, tables)


def test_pandas_types_mean_what_they_do_in_a_csv_file(config, tables):
    place = np.arange(300)
    nodes = tables["nodes"].assign(
        kind=tables["nodes"].kind.mask(place % 10 == 0).astype("category"),
        visits=pd.Series(place % 7, dtype="Int64").mask(place % 11 == 0),
        member=pd.Series(place % 2 == 0, dtype="boolean"),
        town=pd.Series(np.array(["Köln", "Åre"])[place % 2], dtype="string").mask(place % 13 == 0),
        band=pd.cut(tables["nodes"]["size"], 3),
        month=pd.period_range("2020-01", periods=300, freq="M"),
        wait=pd.to_timedelta(place, "min"),
    )
    config["data"]["nodes"]["features"] = {
        "visits": {"type": "number", "missing": "mean"},
        "member": "number",
        "town": "category",
        "band": "category",
        "month": "date",
        "wait": "number",
    }
    direct = command_line.train(config, tables | {"nodes": nodes.assign(month=nodes.month.dt.to_timestamp())})
    run = gnntrain.train(config, tables | {"nodes": nodes})
    assert weights(run) == weights(direct)
    assert_same(gnntrain.predict(run), command_line.predict(direct))


def test_categories_may_differ_between_the_chunks_of_a_table(config, tables):
    expected = weights(command_line.train(config, tables))
    halves = [tables["nodes"][:1], tables["nodes"][1:]]
    chunked = pa.concat_tables(
        pa.table(half.astype({"kind": "category"}).reset_index(drop=True)) for half in halves
    )
    polars = pl.concat(
        [pl.from_pandas(half).cast({"kind": pl.Categorical}) for half in halves], rechunk=False
    )
    for nodes in (chunked, polars, chunked.to_reader()):
        assert weights(gnntrain.train(config, tables | {"nodes": nodes}, overwrite=True)) == expected


@pytest.mark.parametrize(
    "spell",
    [
        lambda ids: ids,
        lambda ids: ids.astype("int32"),
        lambda ids: ids.astype("Int64"),
        lambda ids: ids.astype("uint64") + np.uint64(2**63),
        lambda ids: ids.astype(str),
        lambda ids: "00" + ids.astype(str),
        lambda ids: "=" + ids.astype(str),
        lambda ids: ids.astype("category"),
    ],
    ids=["int64", "int32", "nullable", "huge", "digits", "padded", "formula", "category"],
)
def test_predictions_join_back_on_their_ids(config, tables, spell):
    nodes = tables["nodes"].assign(person=spell(tables["nodes"].person))
    predictions = gnntrain.predict(
        gnntrain.train(config, {"nodes": nodes, "edges": tables["edges"].apply(spell)})
    )
    assert predictions["id"].tolist() == nodes.person.tolist()
    assert len(nodes.merge(predictions, left_on="person", right_on="id", validate="1:1")) == 300


def test_polars_joins_back_too(config, tables):
    given = {name: pl.from_pandas(table).cast({pl.Int64: pl.UInt32}) for name, table in tables.items()}
    predictions = gnntrain.predict(gnntrain.train(config, given))
    assert given["nodes"].join(predictions, left_on="person", right_on="id").height == 300


@pytest.mark.parametrize(
    "classes", [[10, 20, 30], [0.0, 1.0, np.nan], [True, False, True], ["1", "2", "3"]], ids=str
)
def test_predicted_classes_compare_with_the_labels(config, tables, classes):
    tables["nodes"]["kind"] = classes * 100
    predictions = gnntrain.predict(gnntrain.train(config, tables))
    labels = tables["nodes"].kind
    assert predictions.prediction.dtype == labels.dtype
    assert (predictions.prediction == labels)[labels.notna()].mean() > 0.6
