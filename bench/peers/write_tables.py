"""Write the nodes and edges of a random graph, with ten edges to a node and gaps between the ids."""

import argparse
import gzip
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

PARTS = 8


def write(folder: Path, form: str, **columns: np.ndarray) -> None:
    table, draft = pa.table(columns), folder.with_suffix(".draft")
    draft.mkdir(parents=True, exist_ok=True)
    count = PARTS if form == "parts" else 1
    rows = -(-len(table) // count)
    for number in range(count):
        part = table.slice(number * rows, rows)
        if form == "parquet":
            parquet.write_table(part, draft / f"{number}.parquet")
        elif form == "csv":
            csv.write_csv(part, draft / f"{number}.csv")
        else:
            with gzip.open(draft / f"{number}.csv.gz", "wb", compresslevel=1) as file:
                csv.write_csv(part, file)
    draft.rename(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--edges", type=int, required=True)
    parser.add_argument("--spread", type=int, required=True, help="possible ids for each node")
    parser.add_argument("--form", choices=["csv", "parquet", "gzip", "parts"], required=True)
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    nodes = arguments.edges // 10
    ids = 10_000_000 + random.choice(arguments.spread * nodes, nodes, replace=False)
    write(
        arguments.data / "nodes",
        arguments.form,
        id=ids,
        label=random.integers(8, size=nodes),
        size=ids % 1000,
    )
    sources, targets = random.choice(ids, (2, arguments.edges))
    write(arguments.data / "edges", arguments.form, source=sources, target=targets)


if __name__ == "__main__":
    main()
