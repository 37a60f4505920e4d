"""The standard step with the features in each placement, beside each of its stages alone."""

import math

from gpu.host import Mode
from gpu.part import Part
from gpu.report import Json, cell, duration, table
from gpu.training import STANDARD, Run, standard_settings, train

PLACEMENTS = {
    "device": ["runtime.features=device"],
    "device-float16": ["runtime.features=device", "data.feature_dtype=float16"],
    "host-pushdown": ["runtime.features=host", "runtime.pushdown=true"],
    "host-cache": ["runtime.gpu_cache=25%"],
}
RUN_SECONDS = 45
TIMED_EPOCHS = 3
WARM_STEPS_PER_THREAD = 4  # Each thread has a slot, whose buffers grow during its first few batches.
HEADER = ("placement", "step", "GPU busy", "launches", "MB sent", "cache hits", "bottleneck")
HEADER_ALONE = ("slowest stage alone", "step / that stage")
EXPLANATION = "The target for the last column is at most 1.15."


def stages_alone(serial: Run, producers: int) -> dict[str, float]:
    """Return the seconds between batches if a stage never waited for another.

    A serial run makes one batch at a time, so its wall time for that is a latency, which would be far too
    easy to beat. The producers' pace is a batch's CPU time, shared perfectly among them.
    """
    stages = {"producers": serial.batch_seconds("cpu_seconds") / producers}
    for stage in ("compute", "transfer") if serial.utilization["gpu"] else ("compute",):
        stages[stage] = serial.stage_seconds(stage)
    return stages


def measure(part: Part, name: str, results: dict[str, Json]) -> None:
    settings = [*standard_settings(part), *PLACEMENTS[name]]
    steps = 100 if part.host.mode is Mode.GPU else 4
    one_by_one = ("runtime.prefetch=0", f"train.epochs={steps}", f"train.max_steps={steps}")
    serial = train(part, STANDARD, *settings, *one_by_one, seconds=RUN_SECONDS)

    # The batches of an epoch are of nearly equal size, and the first level of nodes is the batch.
    epoch_steps = round(serial.result["data"]["train"] / serial.result["batch"]["nodes"][0])
    warm_epochs = math.ceil(WARM_STEPS_PER_THREAD * serial.utilization["threads"] / epoch_steps)
    warm_epochs = 1 if part.host.mode is Mode.EMULATION else warm_epochs
    run = train(part, STANDARD, *settings, f"train.epochs={warm_epochs + TIMED_EPOCHS}", seconds=RUN_SECONDS)

    report, gpu = run.utilization, run.utilization["gpu"]
    figures = results[name] = {"edges": run.edges()}
    if gpu:
        figures["launches"] = gpu["launches_per_step"]
        figures["megabytes_sent"] = gpu["bytes_sent"] / report["steps"] / 2**20
        figures["cache_hit_rate"] = gpu["cache_hit_rate"]
    if part.host.mode is not Mode.EMULATION:
        figures |= {
            "step_seconds": run.step_seconds(warm_epochs),
            "alone_seconds": stages_alone(serial, report["producers"]),
            "producers_in_run_seconds": run.batch_seconds("busy_seconds") / report["producers"],
            "utilization": report,
        }


def row_of(name: str, figures: Json) -> list[str]:
    report, step = figures.get("utilization", {}), figures.get("step_seconds")
    row = [
        name,
        duration(step),
        cell((report.get("steady") or {}).get("gpu_utilization"), ".0%"),
        cell(figures.get("launches"), ".0f"),
        cell(figures.get("megabytes_sent"), ".2f"),
        cell(figures.get("cache_hit_rate"), ".0%"),
        cell(report.get("bottleneck")),
    ]
    if step is None:
        return [*row, "-", "-"]
    alone = figures["alone_seconds"]
    slowest = max(alone, key=alone.get)
    return [*row, f"{duration(alone[slowest])} ({slowest})", f"{step / alone[slowest]:.2f}"]


def run(part: Part) -> None:
    results: dict[str, Json] = {}
    for name in PLACEMENTS:
        if part.attempt(f"placement {name}", measure, part, name, results):
            rows = [row_of(*each) for each in results.items()]
            text = f"{table((*HEADER, *HEADER_ALONE), rows)}\n\n{EXPLANATION}"
            part.show("Where the features live", text, results)
