"""A run keeps the tables that it was trained on, and no others."""

import shutil
import stat
import subprocess
import sys
from pathlib import Path

import command_line
import pytest
from command_line import assert_same, weights

import gnntrain


def kept(run="run"):
    return sorted(Path(run).glob("tables/*/*"))


def changed(tables):
    return tables | {"nodes": tables["nodes"].assign(size=-tables["nodes"]["size"])}


@pytest.mark.parametrize("out", ["run", "my runs/[1] ${HOME} lr=0.1 é"])
def test_the_run_serves_another_process_and_the_command_line(config, tables, out):
    run = gnntrain.train(config, tables, out=out)
    assert run.folder == Path(out).absolute()
    shutil.rmtree("cache")
    predictions = gnntrain.predict(run)
    assert_same(predictions, command_line.predict(out))
    code = "import sys, gnntrain; print(repr(gnntrain.predict(sys.argv[1])['id'].tolist()))"
    printed = subprocess.check_output([sys.executable, "-c", code, run], cwd="/", text=True)
    assert printed == f"{tables['nodes'].person.tolist()}\n"
    command_line.call(run.folder / "config.yaml", "output.dir=again")
    assert weights("again") == weights(run)


def test_only_the_owner_can_read_the_tables(config, tables):
    gnntrain.train(config, tables, out="run")
    assert [stat.S_IMODE(file.parent.stat().st_mode) for file in kept()] == [0o700, 0o700]


def test_a_refused_or_failed_run_leaves_the_earlier_one_whole(config, tables):
    before = gnntrain.predict(gnntrain.train(config, tables, out="run"))
    files = kept()
    with pytest.raises(gnntrain.ConfigError, match="holds a finished run"):
        gnntrain.train(config, changed(tables), out="run")
    with pytest.raises(gnntrain.DataError, match="the data have changed"):
        gnntrain.train(config, changed(tables), out="run", resume=True)
    assert kept() == files
    with pytest.raises(gnntrain.RequirementError):
        unmet = {"output.require": {"test.accuracy": "> 2"}}
        gnntrain.train(config, changed(tables), out="run", overwrite=True, overrides=unmet)
    assert_same(gnntrain.predict("run/previous-run"), before)
    assert not gnntrain.predict("run").equals(before)


def test_a_replaced_run_takes_its_tables_with_it_and_nothing_else(config, tables):
    gnntrain.train(config, tables, out="run")
    first = set(kept())
    own = Path("run/tables/0123456789abcdef/mine.arrow")
    own.parent.mkdir()
    own.write_text("the user's")
    gnntrain.train(config, changed(tables), out="run", overwrite=True)
    assert [file.name for file in first - set(kept())] == ["nodes.arrow"]
    assert len(kept()) == 3
    assert own.read_text() == "the user's"


def test_a_run_that_never_began_leaves_nothing(config, tables):
    with pytest.raises(gnntrain.DataError):
        gnntrain.train(config, tables | {"nodes": tables["nodes"][1:]}, out="run")
    assert not Path("run").exists()


def test_a_moved_run_needs_its_tables_again(config, tables):
    before = gnntrain.predict(gnntrain.train(config, tables, out="run"))
    Path("run").rename("moved")
    with pytest.raises(gnntrain.DataError, match=r"nodes\.arrow"):
        gnntrain.predict("moved")
    assert_same(gnntrain.predict("moved", tables), before)


def test_a_baseline_and_a_warm_start_take_tables(config, tables):
    first = gnntrain.train(config, tables, out="first", baseline=True)
    assert "no_graph" in first.result["baselines"]
    cold = gnntrain.train(config, changed(tables), out="cold")
    assert weights(gnntrain.train(config, changed(tables), out="warm", warm_start=first)) != weights(cold)
