"""Each kernel's time and bytes in the standard workload: by events and shapes, and by ncu's counters."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from programs import path_setting

from gpu.host import BUILD, Mode
from gpu.part import ANY_STATUS, Part, StepError, json_lines
from gpu.report import Json, Verdict, cell, duration, table
from gpu.training import STANDARD, new_folder, standard_settings, train_command

RUN_SECONDS = 90
STEPS = 8
MOST_LAUNCHES = 1200  # ncu takes tens of milliseconds over each.
MOST_ROWS = 14
METRICS = {
    "gpu__time_duration.sum": "seconds",
    "dram__bytes_read.sum": "bytes_read",
    "dram__bytes_write.sum": "bytes_written",
}
UNITS = {"ns": 1e-9, "nsecond": 1e-9, "byte": 1}
AMOUNTS = ("launches", *METRICS.values())
NO_COUNTERS = re.compile(
    r"ERR_NVGPUCTRPERM.*|Failed to initialize the profiler.*|Profiling is not supported.*"
)
BY_NCU = "Bytes are those through the GPU's memory, by its counters. ncu runs one kernel at a time."


def total_of(name: str, kernels: Sequence[Json], divisor: int = 1) -> Json:
    sums = {key: sum(kernel[key] or 0 for kernel in kernels) / divisor for key in AMOUNTS}
    return {"name": name, **sums, "seconds": sums["seconds"] or None}


def show(part: Part, title: str, kernels: Sequence[Json], remark: str) -> None:
    kernels = [{**kernel, "seconds": part.measured(kernel["seconds"])} for kernel in kernels]
    kernels.sort(key=lambda kernel: (kernel["seconds"] or 0, kernel["bytes_read"]), reverse=True)
    rest = [total_of("the others", kernels[MOST_ROWS:])] if kernels[MOST_ROWS:] else []
    rows = []
    for kernel in (*kernels[:MOST_ROWS], *rest, total_of("all", kernels)):
        read, written, seconds = kernel["bytes_read"], kernel["bytes_written"], kernel["seconds"]
        rate = (read + written) / seconds / 1e9 if seconds else None
        amounts = [
            f"{kernel['launches']:.4g}",
            duration(seconds),
            f"{read / 1e6:.1f}",
            f"{written / 1e6:.1f}",
        ]
        rows.append([kernel["name"][:60], *amounts, cell(rate, ".0f")])
    header = ("kernel", "launches", "time", "MB read", "MB written", "GB/s")
    part.show(title, f"{table(header, rows)}\n\n{remark}", kernels)


def by_events(part: Part) -> None:
    if part.host.mode is Mode.CPU:
        raise StepError("it needs a GPU", Verdict.LEFT_OUT)
    ended = part.run(BUILD / "bench/traffic", part.data.large_graph(part), seconds=RUN_SECONDS)
    report = json_lines(ended.output)[-1]
    for key, name in (("step", "A step"), ("evaluation", "An evaluation")):
        work = duration(part.measured(report[key]["producer_core_seconds"]))
        remark = f"Bytes are counted from shapes, and times are by events. The producers' CPU time: {work}."
        show(part, f"{name}'s kernels, by events", report[key]["kernels"], remark)


def short_name(signature: str) -> str:
    """Drop the result, the parameters and the namespaces, and keep the template's arguments."""
    name = re.sub(r"(\w+|<unnamed>|unnamed>|\(anonymous namespace\))::", "", signature.removeprefix("void "))
    depth = 0
    for place, letter in enumerate(name):
        depth += (letter == "<") - (letter == ">")
        if letter == "(" and depth == 0:
            return name[:place]
    return name


def read_launches(text: str) -> list[Json]:
    """Among ncu's messages and the program's is CSV: a header, the units, and a row for each launch."""
    rows = list(csv.DictReader(line for line in text.splitlines() if line.startswith('"')))

    def amount(row: dict[str, str], metric: str) -> float | None:
        value = row[metric].replace(",", "")
        return float(value) * UNITS[rows[0][metric]] if value[:1].isdigit() else None

    return [
        {"name": short_name(row["Kernel Name"]), "launches": 1}
        | {key: amount(row, metric) for metric, key in METRICS.items()}
        for row in rows[1:]
    ]


def profile(part: Part, *settings: str) -> list[Json]:
    ncu = part.host.find_tool("ncu", "NCU")
    if ncu is None:
        reason = "there is no ncu" if part.host.mode is Mode.GPU else "it needs a GPU"
        raise StepError(reason, Verdict.LEFT_OUT)
    # The clocks stay as they are, and a kernel finds in the cache what the one before it left there.
    options = ["--clock-control", "none", "--cache-control", "none", "--launch-count", MOST_LAUNCHES]
    options += ["--metrics", ",".join(METRICS), "--csv", "--page", "raw", "--print-units", "base"]
    command = train_command(STANDARD, settings, part.host.device, new_folder(part))
    ended = part.run(
        ncu, *options, *command, seconds=RUN_SECONDS, statuses=ANY_STATUS, variables={"LC_ALL": "C"}
    )
    if refusal := NO_COUNTERS.search(ended.output + ended.errors):
        raise StepError(f"ncu may not read the counters: {refusal[0][:200]}", Verdict.LEFT_OUT)
    part.check(ended)
    return read_launches(ended.output)


def ends_of_steps(launches: Sequence[Json], steps: int) -> list[int]:
    """Return the place after each step's last launch, which is the optimizer's."""
    ends = [place + 1 for place, launch in enumerate(launches) if "optimizer" in launch["name"]]
    if not ends or len(ends) % steps:
        raise StepError(f"ncu saw {len(launches)} launches, {len(ends)} of them the optimizer's")
    each = len(ends) // steps
    return ends[each - 1 :: each]


def by_name(launches: Sequence[Json], divisor: int = 1) -> list[Json]:
    names = dict.fromkeys(launch["name"] for launch in launches)
    return [total_of(name, [each for each in launches if each["name"] == name], divisor) for name in names]


def step_by_ncu(part: Part) -> None:
    launches = profile(part, *standard_settings(part), f"train.epochs={STEPS}", f"train.max_steps={STEPS}")
    ends = ends_of_steps(launches, STEPS)
    kernels = by_name(launches[ends[0] : ends[-1]], STEPS - 1)
    show(part, "A step's kernels, by ncu", kernels, f"The mean of steps 2 to {STEPS}. {BY_NCU}")


def without_test_nodes(part: Part, graph: Path) -> Path:
    folder = new_folder(part)
    for path in graph.iterdir():
        if not path.name.startswith("test_"):
            (folder / path.name).symlink_to(path)
    return folder


def evaluation_by_ncu(part: Part) -> None:
    graph = path_setting("data.path", without_test_nodes(part, part.data.large_graph(part)))
    launches = profile(part, graph, "train.max_steps=1", "train.eval_every=end")
    cut = f" It is cut short after {MOST_LAUNCHES} launches." * (len(launches) >= MOST_LAUNCHES)
    kernels = by_name(launches[ends_of_steps(launches, 1)[0] :])
    show(part, "An evaluation's kernels, by ncu", kernels, f"Of the validation nodes.{cut} {BY_NCU}")
