"""The data of all parts. Each piece is made in the scratch folder when a step first needs it."""

import csv
import gzip
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from programs import ROOT

from gpu.host import GNNTRAIN
from gpu.part import Part

MAKE_SECONDS = 120
EDGES_FOR_A_PLANE = 4  # A rehearsal keeps one plane for so many of the Debian edges.


@dataclass(frozen=True)
class Sizes:
    large_graph: str  # Arguments of `gnntrain generate`.
    medium_graph: str
    click_rows: int
    checked_click_rows: int  # For the part `right`.
    imported_edges: int
    shipped_edges: int | None  # A rehearsal keeps this many of the shipped graph's edges.
    settings: tuple[str, ...] = ()  # For every model that is only checked.


def graph_of(nodes: int, edges: int) -> str:
    return f"--nodes {nodes} --edges {edges} --features 12 --classes 4"


FULL = Sizes("products-like", "arxiv-like", 4_000_000, 200_000, 20_000_000, None)
SMALL = Sizes(graph_of(4000, 40_000), graph_of(2000, 8000), 20_000, 5000, 200_000, 2000)
TINY = Sizes(
    graph_of(60, 300), graph_of(60, 200), 100, 100, 200_000, 150, ("train.epochs=2", "model.hidden=8")
)


class Data:
    def __init__(self, scratch: Path, sizes: Sizes, graph: str | None) -> None:
        self.scratch, self.sizes, self._graph = scratch, sizes, graph
        self._made: set[Path] = set()
        self._lock = threading.RLock()

    def large_graph(self, part: Part) -> Path:
        if self._graph and Path(self._graph).is_dir():
            return Path(self._graph).resolve()
        return self._generate(part, "large", self._graph or self.sizes.large_graph)

    def medium_graph(self, part: Part) -> Path:
        return self._generate(part, "medium", self.sizes.medium_graph)

    def wide_graph(self, part: Part) -> Path:
        """Its rows stay in the CPU's cache, so that they are gathered faster than they are sent."""
        return self._generate(part, "wide", "--nodes 20000 --edges 400000 --features 512 --classes 8")

    def clicks(self, part: Part, rows: int) -> Path:
        return self._generate(part, f"clicks-{rows}", f"clicks --rows {rows}")

    def typed_graph(self, part: Part) -> Path:
        return self._write(part, "typed", "write_typed.py", "--graph", self.medium_graph(part))

    def tables(self, part: Part) -> Path:
        return self._write(
            part,
            "tables",
            "write_tables.py",
            "--edges",
            self.sizes.imported_edges,
            "--spread",
            4,
            "--form",
            "csv",
        )

    def configs(self) -> Path:
        """The shipped configs, which find the shipped data beside them."""
        edges = self.sizes.shipped_edges
        if edges is None:
            return ROOT / "configs"
        return self._once("shipped", lambda folder: copy_shipped(folder, edges)) / "configs"

    def _generate(self, part: Part, name: str, size: str) -> Path:
        command = (GNNTRAIN, "generate", *size.split(), "--overwrite", "--out")
        return self._once(name, lambda folder: part.run(*command, folder, seconds=MAKE_SECONDS))

    def _write(self, part: Part, name: str, script: str, *arguments: object) -> Path:
        def write(folder: Path) -> None:
            part.check(part.run_python(script, "--data", folder, *arguments, seconds=MAKE_SECONDS))

        return self._once(name, write)

    def _once(self, name: str, make: Callable[[Path], object]) -> Path:
        folder = self.scratch / name
        with self._lock:
            if folder not in self._made:
                make(folder)
                self._made.add(folder)
        return folder


def copy_shipped(folder: Path, edges: int) -> None:
    """Copy the configs, some Debian edges with the packages at their ends, and some planes' flights."""
    for whole in ("configs", "datasets/flights", "datasets/debian"):
        shutil.copytree(ROOT / whole, folder / whole, dirs_exist_ok=True)

    def rows_of(name: str) -> list[list[str]]:
        with gzip.open(ROOT / f"datasets/{name}.csv.gz", "rt", encoding="utf-8", newline="") as file:
            return list(csv.reader(file))

    def write(name: str, rows: list[list[str]]) -> None:
        with gzip.open(folder / f"datasets/{name}.csv.gz", "wt", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)

    def keep(name: str, column: int, ids: set[str]) -> None:
        header, *rows = rows_of(name)
        write(name, [header, *(row for row in rows if row[column] in ids)])

    header, *rows = rows_of("debian/edges")
    rows = rows[:: len(rows) // edges]
    write("debian/edges", [header, *rows])
    for name in ("nodes", "facts", "sources"):
        keep(f"debian/{name}", 0, {package for row in rows for package in row})
    planes = [row[0] for row in rows_of("flights/planes")[1:]]
    some = set(planes[:: max(1, len(planes) * EDGES_FOR_A_PLANE // edges)])
    keep("flights/planes", 0, some)
    keep("flights/flights", 1, some)
