"""Write a random graph with the sizes of ogbn-mag: tables for ../configs/mag.yaml, and arrays for the peers.

Every type has 128 features, as PyG's copy of that graph has. The labels are random, so it is only for timing.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
from mag import CLASSES, EDGES, FEATURES, NODES, TRAINING_PAPERS
from pyarrow import parquet


def skewed_nodes(random: np.random.Generator, nodes: int, count: int) -> np.ndarray:
    """Return ends of edges whose degrees have a heavy tail, and nothing to do with a node's number."""
    return random.permutation(nodes)[(nodes * random.random(count) ** 2).astype(np.int64)]


def write_edges(out: Path, source: str, target: str, sources: np.ndarray, targets: np.ndarray) -> None:
    targets, sources = np.divmod(np.unique(targets * NODES[source] + sources), NODES[source])
    name = f"{source}_{target}"
    parquet.write_table(pa.table({"source": sources, "target": targets}), out / f"{name}.parquet")
    np.save(out / f"{name}_indptr.npy", np.searchsorted(targets, np.arange(NODES[target] + 1)))
    np.save(out / f"{name}_indices.npy", sources)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder to write")
    out = parser.parse_args().data
    out.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)

    for (one, other), count in EDGES.items():
        ones, others = (skewed_nodes(random, NODES[end], count) for end in (one, other))
        if one == other:
            write_edges(out, one, one, np.concatenate([ones, others]), np.concatenate([others, ones]))
        else:
            write_edges(out, one, other, ones, others)
            write_edges(out, other, one, others, ones)

    labels = random.integers(CLASSES, size=NODES["paper"])
    splits = np.where(np.arange(len(labels)) < TRAINING_PAPERS, "train", "val")
    for name, count in NODES.items():
        columns = {"label": labels, "split": splits} if name == "paper" else {}
        parquet.write_table(pa.table({"id": np.arange(count), **columns}), out / f"{name}.parquet")
        np.save(out / f"{name}.npy", random.standard_normal((count, FEATURES), dtype=np.float32))
    np.save(out / "y.npy", labels)
    np.save(out / "train_idx.npy", np.arange(TRAINING_PAPERS))


if __name__ == "__main__":
    main()
