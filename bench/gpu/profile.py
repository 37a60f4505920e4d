"""Where does the time go? The utilization report, each kernel, and the number of producer threads."""

from gpu import kernels
from gpu.host import Mode
from gpu.part import Part
from gpu.report import Json, cell, duration, table
from gpu.training import STANDARD, standard_settings, train

RUN_SECONDS = 60
PRODUCERS = (2, 4, 8, 16)
EPOCHS = 4


def utilization(part: Part) -> None:
    settings = (f"train.epochs={EPOCHS}", "train.eval_every=1")
    run = train(part, STANDARD, *standard_settings(part), *settings, seconds=RUN_SECONDS)
    text = run.log[run.log.index("Utilization over") :].rstrip()
    if part.host.mode is not Mode.EMULATION:
        part.show("The utilization report", f"```\n{text}\n```", run.utilization)


def with_producers(part: Part, count: int, results: dict[int, Json]) -> None:
    """The trainer keeps a thread to itself, even where that makes one more than there are CPUs."""
    threads = max(len(part.host.cpus), count + 1)
    settings = (f"runtime.threads={threads}", f"runtime.sampler_threads={count}", f"train.epochs={EPOCHS}")
    run = train(part, STANDARD, *standard_settings(part), *settings, seconds=RUN_SECONDS)
    report = run.utilization
    results[count] = {
        "producers": report["producers"],
        "step_seconds": part.measured(run.step_seconds()),
        "batch_cpu_seconds": part.measured(run.batch_seconds("cpu_seconds")),
        "gpu_busy": part.measured(report["gpu_utilization"]),
        "waiting": part.measured(report["trainer"]["waiting_for_batch"]),
    }
    rows = [
        [
            str(each["producers"]),
            duration(each["step_seconds"]),
            duration(each["batch_cpu_seconds"]),
            cell(each["gpu_busy"], ".0%"),
            cell(each["waiting"], ".0%"),
        ]
        for each in results.values()
    ]
    header = ("producers", "step", "a batch's CPU time", "GPU busy", "waiting for a batch")
    part.show("Producer threads", table(header, rows), results)


def run(part: Part) -> None:
    part.attempt("the utilization report", utilization, part)
    part.attempt("kernels by events", kernels.by_events, part)
    has_counters = part.attempt("a step's kernels by ncu", kernels.step_by_ncu, part)
    results: dict[int, Json] = {}
    for count in PRODUCERS:
        part.attempt(f"{count} producers", with_producers, part, count, results)
    if has_counters:
        part.attempt("an evaluation's kernels by ncu", kernels.evaluation_by_ncu, part)
