"""Trains graph neural networks on pandas, Polars or Arrow tables, by running the gnntrain program.

run = gnntrain.train(config, tables={"nodes": nodes, "edges": edges}, out="runs/first")
predictions = gnntrain.predict(run)
"""

from gnntrain._commands import Run, evaluate, explain, init, predict, train
from gnntrain._errors import (
    ConfigError,
    DataError,
    Error,
    RequirementError,
    ResourceError,
    StoppedError,
    TrainingError,
)

__all__ = [
    "ConfigError",
    "DataError",
    "Error",
    "RequirementError",
    "ResourceError",
    "Run",
    "StoppedError",
    "TrainingError",
    "evaluate",
    "explain",
    "init",
    "predict",
    "train",
]
