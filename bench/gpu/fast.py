"""Is it fast? Five workloads, each a whole run of gnntrain and then of PyG on the same card and data."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from programs import BENCH, path_setting
from workloads import SAME_WORK

from gpu import placement
from gpu.host import Mode
from gpu.part import Part, StepError, json_lines
from gpu.report import Json, cell, duration, table
from gpu.training import train

OUR_SECONDS, PEER_SECONDS = 70, 100
PRECISIONS = ("tf32", "bfloat16")  # The peer's.
OUR_PRECISIONS = {"gnntrain": "tf32", "gnntrain, bfloat16": "bf16"}
FIGURES = {
    "step": "a step",
    "ceiling": "a step, ceiling",
    "epoch": "an epoch",
    "validation": "an exact validation",
    "evaluations": "all, and the test",
    "whole": "a whole run",
    "working": "without start-up",
}
EXPLANATION = """\
A ratio is the faster peer's time over gnntrain's, so above 1 is in gnntrain's favour.
The peer is eager PyG, or PyTorch for clicks, with all of its data and its sampler on the device. A row
named "ceiling" sets gnntrain's whole step against the peer's layers alone, on batches made beforehand.
gnntrain's later validations keep the first layer's means.
The peer's clicks are read once, and gnntrain's in every epoch. bench/README.md lists what else differs."""


@dataclass(frozen=True)
class Workload:
    name: str  # Also that of its config in bench/configs.
    epochs: int
    metric: str
    data: Callable[[Part], Path]
    settings: Callable[[Path], list[str]] = lambda folder: [path_setting("data.path", folder)]
    peer: str = "gpu_pyg.py"


def link_settings(folder: Path) -> list[str]:
    return [path_setting("data.path", folder), "data.split={train: 0.98, val: 0.01}"]


def click_settings(folder: Path) -> list[str]:
    return [path_setting(f"data.rows.{split}", folder / split) for split in ("val", "test")]


def click_log(part: Part) -> Path:
    return part.data.clicks(part, part.data.sizes.click_rows)


WORKLOADS = (
    Workload("sage", 5, "accuracy", lambda part: part.data.large_graph(part)),
    Workload("gat", 3, "accuracy", lambda part: part.data.large_graph(part)),
    Workload("links", 2, "mrr", lambda part: part.data.medium_graph(part), link_settings),
    Workload("typed", 5, "accuracy", lambda part: part.data.typed_graph(part), lambda _: []),
    Workload("clicks", 3, "auc", click_log, click_settings, "gpu_clicks.py"),
)


def time_ours(part: Part, workload: Workload, side: str, figures: Json) -> None:
    folder = workload.data(part)
    epochs = 2 if part.host.mode is Mode.EMULATION else workload.epochs
    run = train(
        part,
        BENCH / f"configs/{workload.name}.yaml",
        *workload.settings(folder),
        *(f"train.epochs={epochs}", "train.eval_every=1", "data.cache=false"),
        f"train.precision={OUR_PRECISIONS[side]}",
        seconds=OUR_SECONDS,
        variables={"CLICKS": str(folder), "TYPED": str(folder)},
    )
    seconds = run.result["seconds"]
    times = {
        "step": run.step_seconds(),
        "epoch": run.epoch_seconds(),
        "validation": run.validation_seconds(),
        "evaluations": seconds["eval"],
        "whole": run.seconds,
        "working": seconds["train"] + seconds["eval"],
    }
    figures[side] = {name: part.measured(time) for name, time in times.items()} | {
        # A batch hides its own links from its sampler, and the peer's does not.
        "hidden_share": 1 / run.steps_in_epoch() if workload.name == "links" else 0,
        "epochs": epochs,
        "examples": run.result["data"]["train"],
        "edges": run.edges(),
        "score": (run.result["test"] or {}).get(workload.metric),
    }
    if part.host.mode is not Mode.EMULATION:
        figures[side] |= {"result": run.result, "utilization": run.utilization}


def time_peer(part: Part, workload: Workload, figures: Json) -> str:
    """The peer prints a line whenever it knows more, so a fault or the time limit loses only the rest."""
    epochs = figures.get("gnntrain", {}).get("epochs", workload.epochs)
    device = "cuda" if part.host.mode is Mode.GPU else "cpu"
    options = ("--workload", workload.name, "--epochs", epochs, "--device", device)
    ended = part.run_python(workload.peer, "--data", workload.data(part), *options, seconds=PEER_SECONDS)
    for line in json_lines(ended.output):
        figures.setdefault(line["precision"], {}).update(line)
    part.check(ended)
    if objection := objection_to(figures):
        raise StepError(f"no ratio: {objection}")
    failed = [form for name in PRECISIONS for form in figures[name]["failed_forms"]]
    return (
        f"it may be too slow, since these forms failed: {', '.join(dict.fromkeys(failed))}" if failed else ""
    )


def objection_to(figures: Json) -> str | None:
    """Say how the peer's work differs from gnntrain's."""
    ours = figures.get("gnntrain", {})
    for theirs in (figures[name] for name in PRECISIONS if ours and name in figures):
        for count in ("examples", "edges"):
            if abs(theirs[count] - ours[count]) > (SAME_WORK + ours["hidden_share"]) * theirs[count]:
                return f"the peer has {theirs[count]:,.0f} {count}, and gnntrain {ours[count]:,.0f}"
    return None


def rows_of(workload: Workload, figures: Json) -> list[list[str]]:
    ours, peers = ([figures.get(name, {}) for name in names] for names in (OUR_PRECISIONS, PRECISIONS))
    rows = []
    for key, name in FIGURES.items():
        own = [side.get("step" if key == "ceiling" else key) for side in ours]
        theirs = [peer.get(key) for peer in peers]
        best = None if objection_to(figures) else min(filter(None, theirs), default=None)
        ratios = [cell(best / each if best and each else None, ".2f") for each in own]
        name += f", {ours[0]['epochs']} epochs" if key == "whole" and ours[0] else ""
        rows.append([workload.name, name, *map(duration, (*own, *theirs)), *ratios])
    for name, key, form in (
        ("edges in a batch", "edges", ",.0f"),
        (f"test {workload.metric}", "score", ".3f"),
    ):
        rows.append(["", name, *(cell(side.get(key) or None, form) for side in (*ours, *peers)), "", ""])
    return rows


def check_peer(part: Part) -> str:
    """It also brings PyTorch's files into memory, so that no timed start waits for the disk."""
    device = "cuda" if part.host.mode is Mode.GPU else "cpu"
    ended = part.run_python("gpu_versions.py", device, seconds=PEER_SECONDS)
    part.check(ended)
    return ended.output.strip()


def run(part: Part) -> None:
    results: dict[str, Json] = {}

    def show() -> None:
        rows = [
            row for each in WORKLOADS if each.name in results for row in rows_of(each, results[each.name])
        ]
        header = [
            "workload",
            "figure",
            *OUR_PRECISIONS,
            "peer, TF32",
            "peer, bfloat16",
            "ratio",
            "in bfloat16",
        ]
        part.show("Beside PyG", f"{table(header, rows)}\n\n{EXPLANATION}", results)

    has_peer = None
    for workload in WORKLOADS:
        figures = results[workload.name] = {}
        for side, precision in OUR_PRECISIONS.items():
            part.attempt(f"{workload.name}, {precision}", time_ours, part, workload, side, figures)
        show()
        if has_peer is None:
            has_peer = part.attempt("the peer's versions", check_peer, part)
        if has_peer:
            part.attempt(f"{workload.name}, peer", time_peer, part, workload, figures)
            show()
    placement.run(part)
