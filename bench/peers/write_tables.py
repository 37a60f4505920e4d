"""Write nodes.csv and edges.csv of a random graph, with ten edges to a node and gaps between the ids."""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv


def write(path: Path, **columns: np.ndarray) -> None:
    draft = path.with_suffix(".draft")
    csv.write_csv(pa.table(columns), draft)
    draft.rename(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--edges", type=int, required=True)
    parser.add_argument("--spread", type=int, required=True, help="possible ids for each node")
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    nodes = arguments.edges // 10
    ids = 10_000_000 + random.choice(arguments.spread * nodes, nodes, replace=False)
    arguments.data.mkdir(parents=True, exist_ok=True)
    write(arguments.data / "nodes.csv", id=ids, label=random.integers(8, size=nodes), size=ids % 1000)
    sources, targets = random.choice(ids, (2, arguments.edges))
    write(arguments.data / "edges.csv", source=sources, target=targets)


if __name__ == "__main__":
    main()
