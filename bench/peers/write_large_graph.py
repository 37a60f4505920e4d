"""Write a random graph a piece at a time, with 50 edges to a node and a tenth of them to one hub."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

PIECE = 1 << 22
EDGES_TO_A_NODE = 50
FIRST_ID = 10_000_000


def pieces(nodes: int, edges: int) -> Iterator[np.ndarray]:
    """Each has a row for each edge."""
    random = np.random.default_rng(0)
    for first in range(0, edges, PIECE):
        piece = random.integers(nodes, size=(min(PIECE, edges - first), 2), dtype=np.int32)
        piece[::10, 1] = nodes // 2
        yield piece


def write_numpy(folder: Path, labels: np.ndarray, sizes: np.ndarray, edges: int) -> None:
    np.save(folder / "y.npy", labels)
    np.save(folder / "x.npy", sizes[:, None].astype(np.float32))
    with (folder / "edge_index.npy").open("wb") as file:
        header = {"descr": "<i4", "fortran_order": False, "shape": (edges, 2)}
        np.lib.format.write_array_header_1_0(file, header)
        for piece in pieces(len(labels), edges):
            piece.tofile(file)


def write_csv(folder: Path, labels: np.ndarray, sizes: np.ndarray, edges: int) -> None:
    ids = FIRST_ID + np.random.default_rng(1).permutation(len(labels))
    csv.write_csv(pa.table({"id": ids, "label": labels, "size": sizes}), folder / "nodes")
    schema = pa.schema([("source", pa.int32()), ("target", pa.int32())])
    with csv.CSVWriter(folder / "edges", schema) as writer:
        for piece in pieces(len(labels), edges):
            writer.write(pa.table(list(FIRST_ID + piece.T), schema=schema))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--edges", type=int, required=True)
    parser.add_argument("--form", choices=["npy", "csv"], required=True)
    arguments = parser.parse_args()
    labels, sizes = np.random.default_rng(2).integers(8, size=(2, arguments.edges // EDGES_TO_A_NODE))
    arguments.data.mkdir(parents=True)
    (write_numpy if arguments.form == "npy" else write_csv)(arguments.data, labels, sizes, arguments.edges)


if __name__ == "__main__":
    main()
