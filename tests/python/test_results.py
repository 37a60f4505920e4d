"""Tables in and results out, beside the command line's from CSV files."""

import json
import re
from pathlib import Path
from typing import Any

import command_line
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from command_line import assert_same, weights

import gnntrain

BRIEF = {"train.max_steps": 3}


@pytest.mark.parametrize(
    ("convert", "kind"), [(pd.DataFrame, pd.DataFrame), (pl.from_pandas, pl.DataFrame), (pa.table, pa.Table)]
)
def test_each_library_gives_the_weights_and_predictions_of_the_command_line(config, tables, convert, kind):
    run = gnntrain.train(config, {name: convert(table) for name, table in tables.items()})
    direct = command_line.train(config, tables)
    assert weights(run) == weights(direct)
    assert run.result["test"] == json.loads((direct / "result.json").read_text())["test"]
    assert isinstance(gnntrain.predict(run), kind)
    assert_same(gnntrain.predict(run, top_k=2, output="pandas"), command_line.predict(direct, "--top-k", "2"))


def test_evaluate_and_explain_return_what_the_command_line_prints(config, tables):
    run = gnntrain.train(config, tables)
    direct = command_line.train(config, tables)
    assert gnntrain.evaluate(run) == json.loads(command_line.call("eval", direct, "--json"))
    assert gnntrain.evaluate(run)["test"] == run.result["test"]
    assert gnntrain.evaluate(run, against=direct)["comparisons"]["against"]["gain"] == 0
    assert gnntrain.explain(run) == json.loads(command_line.call("explain", direct, "--json"))
    one = gnntrain.explain(run, id=tables["nodes"].person[1], top=2)
    assert one == json.loads(command_line.call("explain", direct, "--json", "--id", "1007", "--top", "2"))


def test_new_tables_are_predicted_as_new_files_are_and_leave_no_copy(config, tables):
    run = gnntrain.train(config, tables)
    cached = set(Path("cache").rglob("*"))
    new = tables["nodes"].drop(columns="kind").assign(size=tables["nodes"]["size"][::-1].to_numpy())
    predictions = gnntrain.predict(run, {"nodes": new})
    assert set(Path("cache").rglob("*")) == cached
    assert not predictions.equals(gnntrain.predict(run))
    new.to_csv("new.csv", index=False)
    assert_same(predictions, command_line.predict(run.folder, "data.nodes.path=new.csv"))
    assert_same(predictions, gnntrain.predict(run, {"today": new}, overrides={"data.nodes.path": "today"}))


def test_tables_take_the_place_of_files_by_their_names(config, tables):
    Path("data").mkdir()
    tables["nodes"].assign(size=0.5).to_csv("data/nodes.csv.gz", index=False)
    tables["edges"].to_csv("data/edges.csv", index=False)
    Path("data/people.yaml").write_text(
        "data: {nodes: {path: nodes.csv.gz, label: kind}, edges: edges.csv, undirected: true}\n"
        + "".join(f"{key}: {json.dumps(config[key])}\n" for key in ("model", "train"))
    )
    run = gnntrain.train(Path("data/people.yaml"), {"nodes": tables["nodes"]})
    assert run.folder == Path("runs/people").absolute()
    assert weights(run) == weights(command_line.train(config, tables))


def test_a_run_on_files_gives_an_arrow_table_with_text_for_ids(config, tables):
    predictions = gnntrain.predict(command_line.train(config, tables))
    assert predictions.column("id").to_pylist() == [str(each) for each in tables["nodes"].person]


def test_a_joined_table_may_hold_the_label(config, tables):
    nodes = tables["nodes"].assign(kind=np.arange(300) % 3)
    direct = command_line.train(config, tables | {"nodes": nodes})
    config["data"]["nodes"]["join"] = ["kinds"]
    run = gnntrain.train(
        config, tables | {"nodes": nodes.drop(columns="kind"), "kinds": nodes[["person", "kind"]]}
    )
    assert_same(gnntrain.predict(run), command_line.predict(direct))


def test_a_forecast_keeps_the_instants_of_times_with_a_zone(shop):
    config = gnntrain.init(shop, forecast="customers:orders", window="7d").replace(
        "refit: true", "max_steps: 3"
    )
    direct = command_line.train(config, shop)
    shop["orders"]["placed"] = shop["orders"].placed.dt.tz_convert("America/New_York")
    run = gnntrain.train(config, shop)
    assert weights(run) == weights(direct)
    expected = command_line.predict(direct, "--at", "2024-05-20 03:00")
    assert_same(gnntrain.predict(run, at=pd.Timestamp("2024-05-20 12:00", tz="Asia/Tokyo")), expected)
    assert not expected.equals(command_line.predict(direct, "--at", "2024-05-20 12:00"))


def test_recommendations_and_pairs_have_the_type_of_each_end(shop):
    run = gnntrain.train(gnntrain.init(shop, links=True), shop, overrides=BRIEF)
    best = gnntrain.predict(run, top_k=3)
    assert_same(best, command_line.predict(run.folder, "--top-k", "3", prediction="str", rank="int32"))
    assert best["id"].dtype == "int64"
    pairs = shop["orders"][["customer_id", "product_id"]].head(5)
    scored = gnntrain.predict(run, pairs=pairs)
    assert_same(scored[["source", "target"]], pairs.set_axis(["source", "target"], axis=1))


def test_a_ranking_has_the_type_of_each_end(shop):
    shop["orders"]["customer_id"] = shop["orders"].customer_id.astype(str)
    shop["orders"]["product_id"] = shop["orders"].product_id.astype(int)
    data = {
        "node_types": {
            "customer": {"embedding": 4},
            "product": {"embedding": 4},
            "order": {
                "path": "orders",
                "id": "none",
                "time": "placed",
                "foreign_keys": {"customer_id": "customer", "product_id": "product"},
            },
        },
        "forecast": {"for": "customer", "from": "order", "aggregate": "distinct", "column": "product_id"},
    }
    run = gnntrain.train(
        {"data": data}, {"orders": shop["orders"]}, overrides=BRIEF | {"data.forecast.window": "7d"}
    )
    assert_same(gnntrain.predict(run), command_line.predict(run.folder, id="str", rank="int32"))


def test_links_need_no_node_table(tables):
    config = {"data": {"edges": "edges"}, "task": {"type": "link_prediction"}}
    run = gnntrain.train(config, {"edges": tables["edges"]}, overrides=BRIEF)
    assert_same(gnntrain.predict(run), command_line.predict(run.folder, rank="int32"))
    assert set(gnntrain.predict(run, embeddings=True)["id"]) == set(tables["nodes"].person)


def test_numbers_are_predicted_for_one_of_several_types(shop):
    config = gnntrain.init(shop | {"orders": shop["orders"].drop(columns="placed")}, label="customers.age")
    run = gnntrain.train(config, shop, overrides=BRIEF)
    # The CSV reader of pandas 2 may lose a double's last digit.
    expected = command_line.predict(run.folder, prediction="object").astype({"prediction": float})
    assert_same(gnntrain.predict(run), expected)


def test_whole_graphs_keep_their_ids_and_classes(tables):
    given = {
        "groups": pd.DataFrame({"group_id": np.arange(100), "label": np.arange(100) % 2}),
        "nodes": tables["nodes"].assign(
            person=tables["nodes"].person.astype(str), group_id=np.arange(300) // 3
        ),
        "edges": pd.DataFrame(
            {"a": tables["nodes"].person[::3].to_numpy(), "b": tables["nodes"].person[1::3].to_numpy()}
        ),
    }
    data = {
        "graphs": {"path": "groups", "label": "label"},
        "nodes": {"path": "nodes", "graph": "group_id"},
        "edges": "edges",
    }
    run = gnntrain.train({"data": data, "task": {"type": "graph_classification"}}, given, overrides=BRIEF)
    assert_same(gnntrain.predict(run), command_line.predict(run.folder))


def test_rows_without_ids_are_numbered_and_new_ones_replace_the_test(tables):
    rows = tables["nodes"].assign(kind=tables["nodes"].kind == "a").drop(columns="person")
    sides = {"train": rows[:200], "val": rows[200:250], "test": rows[250:]}
    data = {
        "rows": {
            "train": "train",
            "val": "val",
            "test": "test",
            "label": "kind",
            "features": {"size": "number"},
        }
    }
    run = gnntrain.train({"data": data, "task": {"type": "row_classification"}}, sides, overrides=BRIEF)
    predictions = gnntrain.predict(run, {"test": rows[260:].drop(columns="kind")})
    assert predictions["id"].tolist() == list(range(40))
    assert predictions.prediction.dtype == bool
    assert predictions.score.tolist() == gnntrain.predict(run).score.tolist()[10:]


def test_listed_ids_get_the_scores_of_a_full_prediction(config, tables):
    run = gnntrain.train(config, tables)
    expected = gnntrain.predict(run).iloc[[5, 2]].reset_index(drop=True)
    for ids in (
        [1035, 1014],
        tables["nodes"].person[[5, 2]],
        tables["nodes"][["person"]].iloc[[5, 2]],
        [1035.0, 1014.0],
        pl.Series([1035, 1014]),
        np.array([1035, 1014]),
    ):
        assert_same(gnntrain.predict(run, ids=ids), expected)
    with pytest.raises(gnntrain.DataError, match="1001"):
        gnntrain.predict(run, ids=[1001])


def test_embeddings_come_as_one_column_of_vectors(config, tables):
    run = gnntrain.train(config, tables)
    command_line.call("predict", run.folder, "--embeddings", "--out", "vectors.npy")
    assert np.array_equal(np.stack(gnntrain.predict(run, embeddings=True).embedding), np.load("vectors.npy"))


def test_init_names_tables_and_keeps_nothing(tables):
    parts = {f"people_{part}": tables["nodes"][50 * part : 50 * part + 50] for part in range(6)}
    given = parts | {"edges": tables["edges"].set_axis(["source", "target"], axis=1)}
    config = gnntrain.init(given, label="kind")
    assert f"path: [{', '.join(parts)}]" in config
    assert str(Path.cwd()) not in config
    assert not Path("cache").exists()
    assert gnntrain.train(config, given, overrides=BRIEF).result["data"]["nodes"] == 300


def test_init_takes_a_folder_too(tables):
    Path("data").mkdir()
    tables["nodes"].to_csv("data/nodes.csv", index=False)
    tables["edges"].to_csv("data/edges.csv", index=False)
    assert gnntrain.init("data", label="kind") == command_line.call("init", "data", "--label", "kind")


def test_a_dict_may_hold_what_python_users_have(config, tables):
    direct = command_line.train(config, tables)
    config["model"]["hidden"] = np.int64(16)
    config["train"]["lr"] = np.float64(0.01)
    config["data"] |= {"cache_dir": "auto", "pca": None}
    config["data"]["nodes"]["path"] = Path("nodes")
    assert weights(gnntrain.train(config)) == weights(direct)
    assert not Path("auto").exists()


def test_the_config_as_json_reads_back_as_its_yaml_does(config, tables):
    config["data"]["nodes"] |= {"where": {"size": "> -9"}, "features": {"size": {"type": "number"}}, "id": 0}
    command_line.train(config, tables)
    names = ["binary", "clicks", "edge-features", "forecast", "gat", "graphs", "links", "recommender", "rgcn"]
    shipped = [Path(__file__).parents[2] / f"configs/{name}.yaml" for name in names]
    for path in [Path("direct.yaml"), *shipped]:
        Path("again.json").write_text(command_line.call(path, "--print-config", "--json"))
        assert json.loads(Path("again.json").read_text())["output"]["dir"].startswith("/")
        Path("again.yaml").write_text(command_line.call(path, "--print-config"))
        from_json, from_yaml = (
            command_line.call(f"again.{end}", "--print-config") for end in ("json", "yaml")
        )
        assert from_json == from_yaml


def test_the_manuals_examples_run():
    checkout = Path(__file__).parents[2]
    Path("share").mkdir()
    Path("share/gnntrain").symlink_to(checkout)
    blocks = re.findall(r"```python\n(.*?)```", (checkout / "docs/python.md").read_text(), re.DOTALL)
    names: dict[str, Any] = {}
    exec("".join(blocks).replace("{sys.prefix}", "."), names)
    assert names["run"].result["test"]["accuracy"] > 0.6
    assert names["predictions"]["id"].tolist() == names["packages"].name.tolist()
