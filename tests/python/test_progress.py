"""What the caller sees while the program runs, and what stopping it leaves."""

import contextlib
import io
import json
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import command_line
import pytest
from command_line import weights

import gnntrain

ENDLESS = {"train.epochs": 10**6, "train.max_time": "5m"}


class Watcher(io.StringIO):
    """A standard error that calls `act` when `text` is first written to it."""

    def __init__(self, text, act):
        super().__init__()
        self.text, self.act = text, act

    def write(self, text):
        written = super().write(text)
        if self.act and self.text in text:
            act, self.act = self.act, None
            act()
        return written


def interrupt():
    signal.raise_signal(signal.SIGINT)


@pytest.fixture(autouse=True)
def interruptible():
    """A shell's background job, as these tests may be, starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_logs_and_scores_are_printed_unless_quiet(config, tables, capsys):
    gnntrain.train(config, tables)
    printed = capsys.readouterr()
    assert "Test accuracy is" in printed.out
    assert "epoch 3  loss" in printed.err
    gnntrain.train(config, tables | {"nodes": tables["nodes"].assign(gap=None)}, overwrite=True, quiet=True)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "gap" in printed.err
    assert all(" warning: " in line for line in printed.err.splitlines())


def test_a_notebook_gets_a_bar_while_the_run_goes_on_and_a_log_file_none(config, tables, monkeypatch, capsys):
    with pytest.raises(gnntrain.StoppedError):
        gnntrain.train(config, tables, overrides=ENDLESS | {"train.max_time": "1s"})
    assert "/s  " not in capsys.readouterr().err

    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    with contextlib.redirect_stderr(Watcher("/s  ", interrupt)) as shown, pytest.raises(KeyboardInterrupt):
        gnntrain.train(config, tables, overrides=ENDLESS, overwrite=True)
    assert "]   0%  epoch " in shown.getvalue()
    assert shown.getvalue().rpartition("\n")[2].rpartition("\r")[2] == ""


def test_an_interrupt_leaves_a_checkpoint_that_ends_as_an_unbroken_run(config, tables):
    # The child soon fills the pipe of logs that nobody reads, so it cannot end before the interrupt.
    config["train"]["epochs"] = 1500
    with (
        contextlib.redirect_stderr(Watcher("epoch 2 ", interrupt)),
        pytest.raises(KeyboardInterrupt, match="SIGINT"),
    ):
        gnntrain.train(config, tables, out="run")
    assert list(Path("run/checkpoint").iterdir())
    assert not Path("run/result.json").exists()
    run = gnntrain.train(config, tables, out="run", resume=True, quiet=True)
    assert weights(run) == weights(command_line.train(config, tables))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_and_the_death_of_python_both_leave_a_checkpoint(config, tables, number):
    command_line.train(config, tables)
    code = f"import gnntrain; gnntrain.train('direct.yaml', out='run', overrides={json.dumps(ENDLESS)})"
    with subprocess.Popen(
        [sys.executable, "-c", code], stderr=subprocess.PIPE, start_new_session=True
    ) as python:
        assert python.stderr is not None
        assert any(b"epoch 2 " in line for line in python.stderr)
        (child,) = Path(f"/proc/{python.pid}/task/{python.pid}/children").read_text().split()
        ended = os.pidfd_open(int(child))
        os.killpg(python.pid, number)  # As a terminal and Jupyter do.
        python.stderr.read()
    has_ended = bool(select.select([ended], [], [], 60)[0])
    if not has_ended:
        signal.pidfd_send_signal(ended, signal.SIGKILL)
    assert has_ended
    assert list(Path("run/checkpoint").iterdir())
