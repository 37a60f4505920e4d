"""Turn tables of nodes and edges into sorted in-edges with pyarrow and NumPy, and print the time."""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv, parquet
from usage import CoreWatch, peak_memory_mb


def read(folder: Path) -> pa.Table:
    files = sorted(folder.iterdir())
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return pa.concat_tables(
            pool.map(parquet.read_table if files[0].suffix == ".parquet" else csv.read_csv, files)
        )


def remap(ids: pa.ChunkedArray, ends: list[pa.ChunkedArray], method: str) -> list[np.ndarray]:
    if method == "hash":
        return [compute.index_in(end, value_set=ids).to_numpy() for end in ends]
    numbers = np.full(compute.max(ids).as_py() + 1, -1, np.int32)
    numbers[ids.to_numpy()] = np.arange(len(ids), dtype=np.int32)
    return [np.concatenate([numbers.take(chunk.to_numpy()) for chunk in end.chunks]) for end in ends]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument(
        "--remap",
        choices=["array", "hash"],
        default="array",
        help="array has an element for every possible id, so it needs small whole numbers",
    )
    arguments = parser.parse_args()
    watch, start = CoreWatch(), time.perf_counter()

    ids = read(arguments.data / "nodes")["id"]
    sources, targets = remap(ids, read(arguments.data / "edges").columns, arguments.remap)
    keys = targets.astype(np.int64)
    keys <<= 32
    keys |= sources
    keys.sort()
    offsets = np.searchsorted(keys, np.arange(len(ids) + 1, dtype=np.int64) << 32)
    neighbors = keys.astype(np.uint32)

    report = {"seconds": time.perf_counter() - start, "nodes": len(offsets) - 1, "edges": len(neighbors)}
    print(json.dumps(report | {"peak_memory_mb": peak_memory_mb()} | watch.cores()))


if __name__ == "__main__":
    main()
