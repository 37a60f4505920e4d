"""Where does the time go? The utilization report and its advice, who draws the batches, and each kernel."""

from gpu import advice, kernels
from gpu.host import Mode
from gpu.part import Part
from gpu.report import Json, cell, duration, table
from gpu.training import STANDARD, held_to, standard_settings, train

RUN_SECONDS = 25
REPORT_CPUS, REPORT_EPOCHS = 4, 20
CPUS_AND_BATCHES = ((4, 1024), (16, 1024), (1, 1024), (4, 256), (16, 256), (4, 64), (16, 64), (4, 16))
STEPS = 400


def utilization(part: Part) -> None:
    settings = (f"train.epochs={REPORT_EPOCHS if part.host.mode is Mode.GPU else 2}", "train.eval_every=1")
    launcher = held_to(part, REPORT_CPUS)
    run = train(part, STANDARD, *standard_settings(part), *settings, seconds=RUN_SECONDS, launcher=launcher)
    text = run.log[run.log.index("Utilization over") :].rstrip()
    if part.host.mode is not Mode.EMULATION:
        whole = cell(run.utilization["gpu_utilization"], ".0%")
        part.show(
            "The utilization report",
            f"```\n{text}\n```\n\nGPU busy, with the warm-up: {whole}.",
            run.utilization,
        )


def on_cpus(part: Part, count: int, batch: int, sampling: str, results: dict[str, Json]) -> None:
    place = [] if part.host.mode is Mode.CPU else [f"runtime.sampling={sampling}"]
    steps = STEPS if part.host.mode is Mode.GPU else 6
    length = (f"train.batch_size={batch}", f"train.epochs={steps}", f"train.max_steps={steps}")
    settings = (*standard_settings(part), *place, *length)
    run = train(part, STANDARD, *settings, seconds=RUN_SECONDS, launcher=held_to(part, count))
    results[f"{count} {batch} {sampling}"] = {
        "step_seconds": part.measured(run.steady_step_seconds()),
        "batch_cpu_seconds": part.measured(run.batch_seconds("cpu_seconds")),
        "gpu_busy": part.measured(run.utilization["steady"]["gpu_utilization"]),
    }
    rows = [
        [
            *name.split(),
            duration(each["step_seconds"]),
            duration(each["batch_cpu_seconds"]),
            cell(each["gpu_busy"], ".0%"),
        ]
        for name, each in results.items()
    ]
    header = ("CPUs", "batch", "sampling", "a steady step", "a batch's CPU time", "GPU busy")
    part.show("Who draws the batches", table(header, rows), results)


def run(part: Part) -> None:
    part.attempt("the utilization report", utilization, part)
    results: dict[str, Json] = {}
    for count, batch in CPUS_AND_BATCHES:
        for sampling in ("device", "host") if count <= len(part.host.cpus) else ():
            name = f"batches of {batch} on {count} CPUs, drawn on the {sampling}"
            part.attempt(name, on_cpus, part, count, batch, sampling, results)
    advice.run(part)
    part.attempt("kernels by events", kernels.by_events, part)
    if part.attempt("a step's kernels by ncu", kernels.step_by_ncu, part):
        part.attempt("an evaluation's kernels by ncu", kernels.evaluation_by_ncu, part)
