"""One round of each workload: gnntrain, then each contender among the peers, on the same work."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from programs import BENCH, ROOT, BenchError, Finished, Programs, execute

BATCH_SIZE = 1024
ACCURACY = 0.8
BUSY_CORES = 0.1  # More than this, used by other processes, spoils a timing.
SAME_WORK = 0.05  # The most by which the numbers of sampled edges may differ.

Reports = dict[str, dict[str, Any]]  # By contender.


@dataclass(frozen=True)
class Comparison:
    """One figure, of which less is better, for gnntrain and for each contender."""

    what: str
    unit: str
    ours: float
    peers: dict[str, float]


def warn_if_busy(contender: str, report: dict[str, Any]) -> None:
    if report["other_cores"] > BUSY_CORES:
        print(f"  warning: other processes kept {report['other_cores']:.1f} cores busy beside {contender}")


def run_peers(
    programs: Programs, preset: str, contenders: Iterable[str], mode: str, *arguments: object
) -> Reports:
    """A contender is a library's name, followed by its options."""
    reports = {}
    for contender in contenders:
        library, *options = contender.split()
        is_typed = preset == "mag-like"
        script = f"{'typed' if is_typed else 'sampled'}_{library}.py"
        data = programs.typed_graph() if is_typed else programs.graph(preset)
        report = programs.peer(library, script, data, "--mode", mode, *options, *arguments).report
        warn_if_busy(contender, report)
        reports[contender] = report
    return reports


def column(reports: Reports, key: str, scale: float = 1) -> dict[str, float]:
    return {contender: scale * report[key] for contender, report in reports.items()}


def check_same_work(edges: float, reports: Reports) -> None:
    """DGL draws anew for each layer, as gnntrain does. PyG reuses its draws, which gives other counts."""
    theirs = reports["dgl"]["edges"]
    if abs(edges / theirs - 1) > SAME_WORK:
        raise BenchError(
            f"gnntrain aggregated {edges:.0f} edges a batch and DGL {theirs}, so the work was not the same",
            "make the config in bench/configs agree with bench/peers/options.py",
        )


def time_step(
    programs: Programs, config: str, graph: Path | None, steps: tuple[int, int], *settings: str
) -> tuple[float, Finished]:
    """The seconds of a step, and the longer of two whole runs with these numbers of steps.

    Their difference leaves out start-up, and counts all of the producers' work.
    """
    _, short, long = (  # The first run fills the page cache.
        programs.train(BENCH / f"configs/{config}.yaml", graph, *settings, f"train.max_steps={count}")
        for count in (1, *steps)
    )
    return (long.seconds - short.seconds) / (steps[1] - steps[0]), long


def step_and_memory(seconds: float, run: Finished, reports: Reports) -> list[Comparison]:
    return [
        Comparison("a step", "ms", 1000 * seconds, column(reports, "seconds", 1000)),
        Comparison("peak memory", "MB", run.peak_memory_mb, column(reports, "peak_memory_mb")),
    ]


def training_step(programs: Programs, preset: str, model: str, steps: int, pyg: str) -> list[Comparison]:
    seconds, run = time_step(programs, model, programs.graph(preset), (steps, 3 * steps))
    batch = run.report["batch"]
    to_full_batch = BATCH_SIZE / batch["nodes"][0]
    contenders = [pyg, "dgl", *["dgl --compile"] * (model == "sage")]
    reports = run_peers(programs, preset, contenders, "train", "--model", model, "--batches", steps)
    check_same_work(sum(batch["edges"]) * to_full_batch, reports)
    return step_and_memory(seconds * to_full_batch, run, reports)


def edge_feature_step(programs: Programs) -> list[Comparison]:
    graph, steps = programs.graph_with_edge_features("arxiv-like"), 10
    seconds, run = time_step(programs, "gine", graph, (steps, 3 * steps))
    work = ("--model", "gine", "--impl", "edge", "--batches", steps)
    reports = {
        " ".join(("pyg", *options)): programs.peer("pyg", "sampled_pyg.py", graph, *work, *options).report
        for options in ((), ("--compile",))
    }
    return step_and_memory(seconds * BATCH_SIZE / run.report["batch"]["nodes"][0], run, reports)


def link_step(programs: Programs) -> list[Comparison]:
    preset, steps = "arxiv-like", 12
    seconds, run = time_step(programs, "links", programs.graph(preset), (steps, 3 * steps))
    contenders = ["pyg", "pyg --workers 1", "dgl", "dgl --show-links --compile"]
    reports = run_peers(programs, preset, contenders, "train", "--task", "links", "--batches", steps)
    check_same_work(sum(run.report["batch"]["edges"]), reports)
    return step_and_memory(seconds, run, reports)


def typed_step(programs: Programs) -> list[Comparison]:
    """gnntrain starts from its cache, since importing the tables would take longer than the steps."""
    steps = 25
    os.environ["MAG"] = str(programs.typed_graph())
    seconds, run = time_step(programs, "mag", None, (steps, 5 * steps), "data.cache=true")
    reports = run_peers(programs, "mag-like", ["pyg", "pyg --workers 1", "dgl"], "train", "--batches", steps)
    check_same_work(sum(run.report["batch"]["edges"]), reports)
    return [Comparison("a step", "ms", 1000 * seconds, column(reports, "seconds", 1000))]


def cora(programs: Programs) -> list[Comparison]:
    if programs.cora is None:
        print("  skipped: give Cora's NumPy folder with --cora, or as $GNNTRAIN_TEST_DATA/datasets/cora")
        return []
    ours = programs.train(BENCH / "configs/cora.yaml", programs.cora)
    pyg = programs.peer("pyg", "cora_pyg.py", programs.cora)
    accuracies = ours.report["test"]["accuracy"], pyg.report["test_accuracy"]
    print(f"  test accuracy: gnntrain {accuracies[0]:.3f}, pyg {accuracies[1]:.3f}")
    return [Comparison("the whole process", "s", ours.seconds, {"pyg": pyg.seconds})]


def sampler(programs: Programs) -> list[Comparison]:
    preset, workers = "products-like", f"--workers {programs.cores}"
    work = ("--fanout", "15,10,5", "--batch-size", BATCH_SIZE, "--batches", 100)
    ours = programs.part("sampler", programs.graph(preset), *work).report
    contenders = [f"pyg {workers}", "dgl", f"dgl {workers}", "dgl --impl graphbolt"]
    reports = run_peers(programs, preset, contenders, "sample", *work)
    check_same_work(sum(ours["edges"]), reports)
    return [Comparison("a batch", "ms", ours["ms_per_batch"], column(reports, "seconds", 1000))]


def inference(programs: Programs) -> list[Comparison]:
    ours = programs.part("inference", programs.graph("arxiv-like")).report
    reports = run_peers(programs, "arxiv-like", ["pyg", "pyg --impl sparse", "dgl"], "infer")
    return [Comparison("all nodes", "s", ours["seconds"], column(reports, "seconds"))]


def products(programs: Programs) -> list[Comparison]:
    ours = programs.part("gemm", BENCH).report
    shapes = dict.fromkeys(name.split()[0] for name in ours)
    python = (BENCH / "peers/tuned-python", programs.work / "pyg")
    theirs = execute(*python, BENCH / "peers/products_torch.py", *shapes, *["--bf16"] * programs.bf16).report
    return [
        Comparison(name, "ms", 1000 * seconds, {"torch": 1000 * theirs[name]})
        for name, seconds in ours.items()
    ]


def time_to_accuracy(programs: Programs) -> list[Comparison]:
    preset, config = "products-tenth", ROOT / "configs/fast.yaml"
    programs.train(config, programs.graph(preset))
    epochs = map(json.loads, (programs.run_folder / "metrics.jsonl").read_text().splitlines())
    reached = [
        epoch["seconds"] for epoch in epochs if epoch.get("val") and epoch["val"]["accuracy"] >= ACCURACY
    ]
    if not reached:
        raise BenchError(
            f"gnntrain never reached {ACCURACY:.0%} on {preset}", f"raise train.epochs in {config}"
        )
    reports = run_peers(
        programs, preset, ["pyg", "pyg --workers 1", "dgl"], "accuracy", "--accuracy", ACCURACY
    )
    for contender, report in reports.items():
        print(f"  {contender}: {report['epochs']} epochs, and {report['eval_seconds']:.1f} s of evaluation")
    return [Comparison(f"start to {ACCURACY:.0%}", "s", reached[0], column(reports, "seconds"))]


WITHOUT_PRODUCTS = ("cora", "sampler")  # Or with too few for their precision to matter.

# PyG's number of sampler processes is the best on two cores.
WORKLOADS: dict[str, Callable[[Programs], list[Comparison]]] = {
    "sage-arxiv": partial(training_step, preset="arxiv-like", model="sage", steps=25, pyg="pyg"),
    "sage-products": partial(
        training_step, preset="products-like", model="sage", steps=15, pyg="pyg --workers 1"
    ),
    "gat-arxiv": partial(training_step, preset="arxiv-like", model="gat", steps=8, pyg="pyg --impl edge"),
    "gine-arxiv": edge_feature_step,
    "links-arxiv": link_step,
    "rgcn-mag": typed_step,
    "cora": cora,
    "sampler": sampler,
    "inference": inference,
    "products": products,
    "time-to-accuracy": time_to_accuracy,
}
