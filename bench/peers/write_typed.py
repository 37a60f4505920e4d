"""Write a generated graph as the tables of ../configs/typed.yaml: papers first, and then authors."""

import argparse
import itertools
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

PAPERS = 0.6  # Their share of the nodes.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graph", type=Path, required=True, help="a folder written by `gnntrain generate`")
    parser.add_argument("--data", type=Path, required=True, help="the folder to write")
    arguments = parser.parse_args()
    graph, out = arguments.graph, arguments.data
    out.mkdir(parents=True, exist_ok=True)

    features, labels, edges = (np.load(graph / f"{name}.npy") for name in ("x", "y", "edge_index"))
    splits = np.full(len(labels), "", dtype="U5")
    for split in ("train", "val", "test"):
        splits[np.load(graph / f"{split}_idx.npy")] = split
    papers = round(PAPERS * len(labels))
    ranges = {"paper": range(papers), "author": range(papers, len(labels))}
    for name, nodes in ranges.items():
        columns = {"label": labels[nodes], "split": splits[nodes]} if name == "paper" else {}
        csv.write_csv(pa.table({"id": np.arange(len(nodes)), **columns}), out / f"{name}.csv")
        np.save(out / f"{name}.npy", features[nodes])

    # The edges are symmetric and their first row ascends, so each table is sorted by target.
    targets, sources = edges
    for source, target in itertools.product(ranges, repeat=2):
        kept = ((sources < papers) == (source == "paper")) & ((targets < papers) == (target == "paper"))
        ends = {
            "source": sources[kept] - ranges[source].start,
            "target": targets[kept] - ranges[target].start,
        }
        csv.write_csv(pa.table(ends), out / f"{source}_{target}.csv")


if __name__ == "__main__":
    main()
