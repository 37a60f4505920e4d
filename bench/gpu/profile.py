"""Where does the time go? The utilization report and its advice, who draws the batches, and each kernel."""

from gpu import advice, kernels
from gpu.host import Mode
from gpu.part import Part
from gpu.report import Json, cell, duration, table
from gpu.training import STANDARD, held_to, standard_settings, train

RUN_SECONDS = 60
CPUS = (4, 16, 1)
EPOCHS = 4


def utilization(part: Part) -> None:
    settings = (f"train.epochs={EPOCHS}", "train.eval_every=1")
    run = train(part, STANDARD, *standard_settings(part), *settings, seconds=RUN_SECONDS)
    text = run.log[run.log.index("Utilization over") :].rstrip()
    if part.host.mode is not Mode.EMULATION:
        part.show("The utilization report", f"```\n{text}\n```", run.utilization)


def on_cpus(part: Part, count: int, sampling: str, results: dict[str, Json]) -> None:
    place = [] if part.host.mode is Mode.CPU else [f"runtime.sampling={sampling}"]
    settings = (*standard_settings(part), *place, f"train.epochs={EPOCHS}")
    run = train(part, STANDARD, *settings, seconds=RUN_SECONDS, launcher=held_to(part, count))
    report = run.utilization
    results[f"{count} {sampling}"] = {
        "epoch_seconds": part.measured(run.epoch_seconds()),
        "batch_cpu_seconds": part.measured(run.batch_seconds("cpu_seconds")),
        "gpu_busy": part.measured(report["gpu_utilization"]),
        "waiting": part.measured(report["trainer"]["waiting_for_batch"]),
    }
    rows = [
        [
            *name.split(),
            duration(each["epoch_seconds"]),
            duration(each["batch_cpu_seconds"]),
            cell(each["gpu_busy"], ".0%"),
            cell(each["waiting"], ".0%"),
        ]
        for name, each in results.items()
    ]
    header = ("CPUs", "sampling", "an epoch", "a batch's CPU time", "GPU busy", "waiting for a batch")
    part.show("Who draws the batches", table(header, rows), results)


def run(part: Part) -> None:
    part.attempt("the utilization report", utilization, part)
    results: dict[str, Json] = {}
    for count in (count for count in CPUS if count <= len(part.host.cpus)):
        for sampling in ("device", "host"):
            part.attempt(f"{count} CPUs, sampling on the {sampling}", on_cpus, part, count, sampling, results)
    advice.run(part)
    part.attempt("kernels by events", kernels.by_events, part)
    if part.attempt("a step's kernels by ncu", kernels.step_by_ncu, part):
        part.attempt("an evaluation's kernels by ncu", kernels.evaluation_by_ncu, part)
