"""Each failure is an exception that says where, why and what to do."""

import pickle
import subprocess
import sys
from pathlib import Path

import command_line
import pytest

import gnntrain


def test_the_message_is_the_programs_own_and_has_no_logs(config, tables):
    config["model"]["hiden"] = 8
    with pytest.raises(gnntrain.ConfigError) as caught:
        gnntrain.train(config, tables)
    assert str(caught.value).splitlines() == [
        "standard input:9:3: error: unknown key model.hiden",
        "    9 |   hiden: 8",
        "      |   ^",
        "  fix: did you mean model.hidden?",
    ]


@pytest.mark.parametrize(
    ("overrides", "error", "words"),
    [
        ({"train.lr": 1e30}, gnntrain.TrainingError, "not finite"),
        ({"data.nodes.label": "absent"}, gnntrain.DataError, "absent"),
        ({"runtime.memory_limit": "1MB"}, gnntrain.ResourceError, "memory"),
        ({"output.require": {"test.accuracy": "> 2"}}, gnntrain.RequirementError, "test.accuracy"),
        ({"train.max_time": "1s", "train.epochs": 10**6}, gnntrain.StoppedError, "--resume"),
    ],
)
def test_each_status_has_its_exception(config, tables, overrides, error, words):
    with pytest.raises(error, match=words) as caught:
        gnntrain.train(config, tables, overrides=overrides)
    assert "training on" not in str(caught.value)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy), copy.output) == (error, str(caught.value), caught.value.output)


def test_a_table_that_the_config_does_not_name_is_refused(config, tables):
    with pytest.raises(gnntrain.ConfigError, match="no table called people; it has edges, nodes"):
        gnntrain.train(config, tables | {"people": tables["nodes"]})
    run = gnntrain.train(config, tables)
    for command in (gnntrain.predict, gnntrain.evaluate, gnntrain.explain):
        with pytest.raises(gnntrain.ConfigError, match="no table called node;"):
            command(run, {"node": tables["nodes"]})


def test_a_name_that_two_files_have_is_refused(config, tables):
    config["data"]["edges"] = "other/nodes.csv"
    with pytest.raises(gnntrain.ConfigError, match="nodes could stand for any of"):
        gnntrain.train(config, {"nodes": tables["nodes"]})


def test_what_is_no_table_or_no_name_is_refused(config, tables):
    with pytest.raises(TypeError, match="nodes must be a pandas, Polars or Arrow table, but is a str"):
        gnntrain.train(config, tables | {"nodes": "nodes.csv"})
    with pytest.raises(gnntrain.ConfigError, match="cannot be the name of a table"):
        gnntrain.train(config, {"../nodes": tables["nodes"]})
    with pytest.raises(gnntrain.DataError, match="nodes: error: the column size cannot be passed on"):
        gnntrain.train(config, tables | {"nodes": tables["nodes"].assign(size=[1, "big", 2.5] * 100)})
    with pytest.raises(TypeError, match=r"for one id, write ids=\['vim'\]"):
        gnntrain.predict("run", ids="vim")
    config["data"]["edges"] = tables["edges"]
    with pytest.raises(TypeError, match="pass it in `tables`"):
        gnntrain.train(config)


def test_an_unsure_init_gives_its_config_with_the_error(shop):
    orders = shop["orders"][["customer_id", "placed"]].rename(columns={"customer_id": "buyer"})
    customers = shop["customers"].assign(label=[0, 1] * 50)
    with pytest.raises(gnntrain.DataError, match="no foreign key is sure") as caught:
        gnntrain.init({"customers": customers, "orders": orders}, label="label")
    assert "# buyer: customers" in caught.value.output
    assert "path: orders " in caught.value.output


def test_files_need_no_pyarrow_and_tables_ask_for_it(config, tables):
    command_line.train(config, tables)
    Path("script.py").write_text(
        "import sys\n"
        "sys.modules['pyarrow'] = None\n"
        "import gnntrain\n"
        "run = gnntrain.train('direct.yaml', out='run', quiet=True)\n"
        "print(gnntrain.evaluate(run)['test'] == run.result['test'])\n"
        "gnntrain.predict(run)\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=False)
    assert done.stdout == "True\n"
    assert done.stderr.endswith("run `pip install pyarrow`\n")
