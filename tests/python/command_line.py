"""The same work without the module: CSV files in, and the program run directly."""

import json
import os
import subprocess
from pathlib import Path

import pandas as pd


def call(*words):
    done = subprocess.run(
        [os.environ["GNNTRAIN_PROGRAM"], *words], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def train(config, tables):
    """Each table becomes a CSV file of just its name. Returns the run folder."""
    for name, table in tables.items():
        table.to_csv(name, index=False)
    Path("direct.yaml").write_text(config if isinstance(config, str) else json.dumps(config))
    call("direct.yaml", "--overwrite")
    return Path("runs/direct")


def predict(run, *words, **types):
    call("predict", run, "--out", "direct.csv", *words)
    floats = dict.fromkeys(["score", "score_2", "probability"], "float32")
    return pd.read_csv("direct.csv", dtype=floats | types)


def weights(run):
    return Path(run, "model.safetensors").read_bytes()


def assert_same(frame, other):
    pd.testing.assert_frame_equal(frame, other, check_exact=True)
