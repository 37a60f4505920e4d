"""What the benchmarks on public data share."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from programs import BenchError, Programs, add_folder_options
from summary import amount


def parse_part_arguments(description: str | None, parts: Sequence[str]) -> argparse.Namespace:
    data = Path(os.environ.get("GNNTRAIN_TEST_DATA", "."), "datasets")
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--parts", nargs="+", choices=parts, default=parts, help="(default: all)")
    add("--rounds", type=int, default=3, help="seeds, and turns of each program (default: 3)")
    add("--data", type=Path, default=data, help="holds the public data sets (default: %(default)s)")
    add_folder_options(parser)
    return parser.parse_args()


def epochs_beside_pyg(
    programs: Programs, config: Path, script: str, data: Path, rounds: int
) -> list[tuple[str, ...]]:
    """On one CPU and on two: gnntrain's time without evaluation, the peer's, and the ratio."""
    cpus = sorted(os.sched_getaffinity(0))
    rows: list[tuple[str, ...]] = []
    for cores in (1, 2):
        os.sched_setaffinity(0, cpus[:cores])
        times = []
        for _ in range(rounds):
            own = replace(programs, cores=cores).train(config, None, "train.eval_every=never").report
            peer = programs.peer("pyg", script, data).report
            if peer["examples"] != own["data"]["train"]:
                raise BenchError("the two train on other examples", "compare their splits")
            times.append((peer["examples"] / own["examples_per_second"], peer["epoch_seconds"]))
        ours, theirs = (amount(1e3 * median(each), "ms") for each in zip(*times, strict=True))
        rows.append((str(cores), ours, theirs, f"{median(peer / own for own, peer in times):.2f}"))
    os.sched_setaffinity(0, cpus)
    return rows
