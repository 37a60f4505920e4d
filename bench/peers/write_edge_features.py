"""Makes a copy of a generated graph, by links to its files, with 16 random features for each edge."""

import argparse
from pathlib import Path

import numpy as np

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True, help="a folder written by `gnntrain generate`")
parser.add_argument("--out", type=Path, required=True)
arguments = parser.parse_args()
arguments.out.mkdir(exist_ok=True)
for file in arguments.data.glob("*.npy"):
    (arguments.out / file.name).unlink(missing_ok=True)
    (arguments.out / file.name).symlink_to(file.resolve())
edges = np.load(arguments.data / "edge_index.npy", mmap_mode="r").shape[1]
np.save(arguments.out / "edge_attr.npy", np.random.default_rng(0).standard_normal((edges, 16), np.float32))
