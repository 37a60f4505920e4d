"""Does the CPU path scale? The standard step and an import of CSV tables, held to some of the host's CPUs."""

import time
from collections.abc import Callable
from statistics import median

from programs import BENCH

from gpu.host import GNNTRAIN
from gpu.part import Part
from gpu.report import cell, duration, table
from gpu.training import STANDARD, held_to, standard_settings, train

COUNTS = (1, 16, 4, 8, 2)  # In the order of their worth, should time run out.
ROUNDS = 3  # Those after the first run only if they fit.
RUN_SECONDS = 60
STEPS_PER_CPU = 15  # Batches that were made during the warm-up must be a small part of those timed.


def prepare(part: Part) -> None:
    part.run(GNNTRAIN, "prepare", STANDARD, *standard_settings(part), seconds=RUN_SECONDS)


def step_seconds(part: Part, count: int) -> float:
    steps = 10 + STEPS_PER_CPU * count
    settings = (*standard_settings(part), f"train.epochs={steps}", f"train.max_steps={steps}")
    run = train(part, STANDARD, *settings, seconds=RUN_SECONDS, device="cpu", launcher=held_to(part, count))
    return run.result["batch"]["nodes"][0] / run.result["examples_per_second"]


def import_seconds(part: Part, count: int) -> float:
    config, tables = BENCH / "configs/tables.yaml", {"TABLES": str(part.data.tables(part))}
    run = train(
        part, config, seconds=RUN_SECONDS, device="cpu", launcher=held_to(part, count), variables=tables
    )
    return run.result["seconds"]["load"]


JOBS: dict[str, Callable[[Part, int], float]] = {"step": step_seconds, "import": import_seconds}


def cells(times: dict[int, list[float]], count: int) -> list[str]:
    if not times[count]:
        return ["-", "-", "-"]
    own = median(times[count])
    spread = f"{duration(min(times[count]))} to {duration(max(times[count]))}"
    gain = median(times[1]) / own if times[1] else None
    return [duration(own), spread if len(times[count]) > 1 else "one run", cell(gain, ".2f")]


def run(part: Part) -> None:
    counts = [count for count in COUNTS if count <= len(part.host.cpus)]
    results: dict[str, dict[int, list[float]]] = {job: {count: [] for count in counts} for job in JOBS}
    header = ["CPUs", *(title for job in JOBS for title in (job, "range", "speed-up"))]
    remark = (
        f"Medians. The import reads {part.data.sizes.imported_edges:,} edges. "
        f"Up to {part.host.physical_cores} CPUs are each on a core of their own."
    )

    def measure(job: str, count: int) -> None:
        results[job][count].append(JOBS[job](part, count))
        rows = [
            [str(each), *(text for times in results.values() for text in cells(times, each))]
            for each in sorted(counts)
        ]
        part.show("On the CPU", f"{table(header, rows)}\n\n{remark}", results)

    part.attempt("the graph", prepare, part)
    for number in range(1, ROUNDS + 1):
        start = time.monotonic()
        passed = [
            part.attempt(f"{job} on {count}, round {number}", measure, job, count)
            for count in counts
            for job in JOBS
        ]
        if not all(passed) or part.seconds_left() < 1.2 * (time.monotonic() - start):
            break
