"""Each task and model from the command line: beside the CPU, twice, stopped and resumed, and applied."""

import csv
import json
import math
import shutil
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from gpu.host import GNNTRAIN, Mode
from gpu.part import Part, StepError, last_words
from gpu.report import Json, Verdict, cell, table
from gpu.training import NO_MEMORY_CHECK, ON_HOST, Run, new_folder, read_run, train, train_command

RUN_SECONDS = 90
THREADS = 4  # For each of the runs that go side by side.
STOPPED = 75
OWN_CONFIGS = Path(__file__).parent / "configs"
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca oob_tcp_if_include lo -n 2"

# Both devices draw the same neighbours and dropout, so they differ by rounding alone, which training
# magnifies. The first epoch's loss has had little time to drift, and is the sharp check.
SAME_FIRST_LOSS = 0.01  # Relative.
SAME_SCORE = 0.03
SAME_WEIGHTS = 0.002  # For the scores and predictions of one model in strict float32 on both devices.
MOST_OTHER_PREDICTIONS = 0.01  # A near tie may go either way.

EXPLANATION = (
    f"The first epoch's training loss may be {SAME_FIRST_LOSS:.0%} from the CPU's, and the test score "
    f"{SAME_SCORE}. A second run and a resumed one must give the same bits. With the GPU's weights and "
    f"strict float32, `eval` and `predict` may be {SAME_WEIGHTS} from the CPU's."
)


@dataclass(frozen=True)
class Case:
    name: str
    metric: str
    config: str = ""  # By default, the one of that name: a shipped one, or one in OWN_CONFIGS.
    settings: tuple[str, ...] = ()
    on_two_ranks: bool = False  # As well as on one.


RANKING = ("data.forecast.aggregate=distinct", "data.forecast.column=airport", "train.epochs=1")
TIMED_NODES = (
    *("data.forecast=null", "data.node_types.flight.label=delay", "task.type=node_regression"),
    *("model.deep=[32]", "sampler.fanout=[4,2]", "train.epochs=1", "train.batch_size=512"),
)

# The most valuable first. The features of `pca` are dense, and so can stay on the GPU.
CASES = (
    Case("quickstart", "accuracy", on_two_ranks=True),
    Case("pca", "accuracy"),
    Case("gat", "accuracy"),
    Case("links", "recall@20"),
    Case("rgcn", "accuracy"),
    Case("clicks", "map@12"),
    Case("forecast", "auc"),
    # Under its batch norm, a thousandth more of the learning rate moves the first loss by 6%.
    Case("graphs", "r2", settings=("train.epochs=3", "model.norm=layer")),
    Case("edge-features", "accuracy"),
    Case("ranking", "map@10", "forecast", RANKING),
    Case("labelled-edges", "r2"),
    Case("timed-links", "mrr"),
    Case("timed nodes", "r2", "forecast", TIMED_NODES),
    Case("bf16", "accuracy", "pca", ("train.precision=bf16",)),
    Case("recommender", "recall@20", settings=("train.epochs=2",)),
    Case("lightgcn", "recall@20", settings=("train.epochs=2",)),
    Case("gcn", "accuracy", "quickstart", ("model.type=gcn",)),
    Case("mlp", "accuracy", "quickstart", ("model.type=mlp",)),
    Case("gatv2", "accuracy"),
    Case("gin", "accuracy"),
    Case("residual", "accuracy"),
    Case("binary", "auc"),
    Case("multi-label", "average_precision"),
    Case("regression", "r2"),
    Case("link-scores", "auc"),
    Case("embeddings", "auc"),
    Case("schedule", "accuracy"),
    Case("fp32", "accuracy", "quickstart", ("train.precision=fp32",)),
    Case("float16", "accuracy", "pca", ("data.feature_dtype=float16",)),
    Case("drawn on the GPU", "accuracy", "pca", ("runtime.sampling=device",)),
    Case("drawn on the CPU", "accuracy", "pca", ("runtime.features=device", "runtime.sampling=host")),
    Case("host pushdown", "accuracy", "pca", ("runtime.features=host", "runtime.pushdown=true")),
    Case("host cache", "accuracy", "pca", ("runtime.gpu_cache=25%", "runtime.pushdown=false")),
    Case("host rows", "accuracy", "pca", (*ON_HOST, "runtime.pushdown=false")),
    Case("sharded features", "accuracy", "pca", ("runtime.features=sharded",), on_two_ranks=True),
    Case("sharded edges", "accuracy", "pca", ("runtime.graph=sharded", "eval.fanout=20"), on_two_ranks=True),
)
LATER_CHECKS = ("same bits", "resume", "eval", "predict")


def require_close(what: str, ours: float | None, theirs: float | None, most: float) -> None:
    """A score is undefined, on both devices, where the labels do not vary."""
    if ours != theirs and (ours is None or theirs is None or not abs(ours - theirs) <= most):
        raise StepError(f"{what} is {ours} against {theirs}, and may be {most:.2g} away")


def same_cell(ours: str, theirs: str) -> bool:
    try:
        return math.isclose(float(ours), float(theirs), rel_tol=SAME_WEIGHTS, abs_tol=SAME_WEIGHTS)
    except ValueError:
        return ours == theirs


class Trial:
    """One case's runs. `figures` holds what is known of it so far."""

    def __init__(self, part: Part, case: Case) -> None:
        self.part, self.case = part, case
        name, shipped = f"{case.config or case.name}.yaml", part.data.configs()
        self.config = (OWN_CONFIGS if (OWN_CONFIGS / name).exists() else shipped) / name
        self.runtime = [f"runtime.threads={min(THREADS, len(part.host.cpus))}", NO_MEMORY_CHECK]
        self.settings = [*case.settings, *part.data.sizes.settings, self.runtime[0]]
        self.variables = {"FLIGHTS": str(shipped.parent / "datasets/flights")}
        self.figures: Json = {}
        self.runs: dict[str, Run] = {}

    def train(self, *settings: str, device: str | None = None, folder: Path | None = None) -> Run:
        words = (*self.settings, *settings)
        return train(
            self.part,
            self.config,
            *words,
            seconds=RUN_SECONDS,
            device=device,
            folder=folder,
            variables=self.variables,
        )

    def beside_cpu(self) -> None:
        if self.case.name == "clicks":
            data = self.part.data
            self.variables["CLICKS"] = str(data.clicks(self.part, data.sizes.checked_click_rows))
        for name, device in (("gpu", self.part.host.device), ("cpu", "cpu")):
            run = self.runs[name] = self.train(device=device)
            self.figures[f"{name}_first_loss"] = run.epochs[0]["train"]["loss"]
            self.figures[f"{name}_score"] = run.result["test"][self.case.metric]
        self.require_as_on_cpu(self.runs["gpu"])

    def require_as_on_cpu(self, run: Run) -> None:
        loss, metric = self.figures["cpu_first_loss"], self.case.metric
        require_close("the first epoch's loss", run.epochs[0]["train"]["loss"], loss, SAME_FIRST_LOSS * loss)
        require_close(metric, run.result["test"][metric], self.figures["cpu_score"], SAME_SCORE)

    def same_bits(self) -> None:
        if self.train().weights() != self.runs["gpu"].weights():
            raise StepError("a second run gave other weights")

    def stop(self, folder: Path, *settings: str, stop_when: Callable[[str], bool] | None = None) -> None:
        command = train_command(self.config, [*self.settings, *settings], self.part.host.device, folder)
        self.part.run(
            *command, seconds=RUN_SECONDS, statuses=[STOPPED], variables=self.variables, stop_when=stop_when
        )
        if not any(folder.glob("checkpoint/*.safetensors")):
            raise StepError("the run stopped without a checkpoint")

    def resume(self) -> None:
        """A time limit that has already passed stops the run after one step."""
        folder = new_folder(self.part)
        self.stop(folder, "train.max_time=0s")
        if self.train("--resume", folder=folder).weights() != self.runs["gpu"].weights():
            raise StepError("a resumed run gave other weights")

    def resume_after_signal(self) -> None:
        """The run is long enough that a signal after its second epoch finds it at work."""
        length = f"train.epochs={6 if self.part.host.mode is Mode.EMULATION else 100}"
        folder = new_folder(self.part)
        metrics = folder / "metrics.jsonl"
        self.stop(
            folder, length, stop_when=lambda _: metrics.exists() and metrics.read_text().count("\n") > 1
        )
        resumed, whole = self.train(length, "--resume", folder=folder), self.train(length)
        # The weights are the best epoch's, which may have come before the signal.
        if resumed.weights() != whole.weights() or resumed.epochs[-1]["val"] != whole.epochs[-1]["val"]:
            raise StepError("a resumed run gave other weights")

    def apply(self, command: str, device: str, *words: object) -> str:
        settings = (f"runtime.device={device}", *self.runtime, "train.precision=fp32")
        words = (GNNTRAIN, command, self.runs["gpu"].folder, *settings, *words)
        return self.part.run(*words, seconds=RUN_SECONDS, variables=self.variables).output

    def evaluate(self) -> None:
        metric = self.case.metric
        ours, theirs = (
            json.loads(self.apply("eval", device, "--json"))["test"]
            for device in (self.part.host.device, "cpu")
        )
        require_close("the loss", ours["loss"], theirs["loss"], SAME_WEIGHTS * theirs["loss"])
        require_close(metric, ours[metric], theirs[metric], SAME_WEIGHTS)
        require_close(f"beside the run's own, {metric}", ours[metric], self.figures["gpu_score"], SAME_SCORE)

    def predictions(self, device: str) -> list[list[str]]:
        path = new_folder(self.part) / "predictions.csv"
        self.apply("predict", device, "--out", path)
        with path.open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        # Targets that look alike tie, so of recommendations only the scores can be compared.
        return [row[header.index("score") :] for row in rows] if "rank" in header else rows

    def predict(self) -> None:
        ours, theirs = self.predictions(self.part.host.device), self.predictions("cpu")
        if not ours or len(ours) != len(theirs):
            raise StepError(f"{len(ours)} rows, and {len(theirs)} on the CPU")
        others = sum(not all(map(same_cell, *pair)) for pair in zip(ours, theirs, strict=True))
        if others > MOST_OTHER_PREDICTIONS * len(ours):
            raise StepError(f"{others} of {len(ours)} rows differ from the CPU's")

    def two_ranks(self) -> str:
        """Ranks on the CPU come first, so that a broken launcher cannot pass for a refusal."""
        if not shutil.which("mpirun", path=self.part.host.environment["PATH"]):
            raise StepError("there is no mpirun", Verdict.LEFT_OUT)
        for device in ("cpu", self.part.host.device):
            folder = new_folder(self.part)
            command = [*MPIRUN.split(), *train_command(self.config, self.settings, device, folder)]
            statuses = [0] if device == "cpu" else [0, 2, 4]
            ended = self.part.run(*command, "--report-utilization", seconds=RUN_SECONDS, statuses=statuses)
            if ended.status != 0:
                if "fix:" in ended.errors and "rank" in last_words(ended) and "GPU" in last_words(ended):
                    return f"refused: {last_words(ended)}"
                self.part.check(ended)
            run = read_run(folder, device, ended.seconds, ended.errors)
            if run.result["ranks"] != 2:
                raise StepError(f"the run had {run.result['ranks']} rank")
            self.require_as_on_cpu(run)
        return "they train to the score of one"

    def row(self) -> list[str]:
        figures = self.figures
        scores = [cell(figures.get(key), ".4f") for key in ("gpu_score", "cpu_score")]
        losses = [cell(figures.get(key), ".5f") for key in ("gpu_first_loss", "cpu_first_loss")]
        checks = [figures.get(check, "-") for check in ("beside the CPU", *LATER_CHECKS)]
        return [self.case.name, self.case.metric, *scores, *losses, *checks]


def run(part: Part) -> None:
    trials = [Trial(part, case) for case in CASES]
    header = ["case", "test score", part.host.device, "cpu", "first loss", "on cpu", "close", *LATER_CHECKS]
    lock = threading.Lock()

    def check(trial: Trial, name: str, step: Callable[[], None]) -> None:
        passed = part.attempt(f"{trial.case.name}: {name}", step)
        with lock:
            trial.figures[name] = "ok" if passed else "NO"
            text = f"{table(header, [each.row() for each in trials])}\n\n{EXPLANATION}"
            part.show("The command line", text, {each.case.name: dict(each.figures) for each in trials})

    def check_rest(trial: Trial) -> None:
        steps = (trial.same_bits, trial.resume, trial.evaluate, trial.predict)
        for name, step in zip(LATER_CHECKS, steps, strict=True):
            check(trial, name, step)

    with ThreadPoolExecutor(max(1, len(part.host.cpus) // THREADS)) as pool:
        list(pool.map(lambda trial: check(trial, "beside the CPU", trial.beside_cpu), trials))
        trained = [trial for trial in trials if len(trial.runs) == 2]
        jobs = [
            pool.submit(part.attempt, f"{trial.case.name}: two ranks", trial.two_ranks)
            for trial in trained
            if trial.case.on_two_ranks
        ]
        jobs += [pool.submit(part.attempt, "SIGTERM", trial.resume_after_signal) for trial in trained[:1]]
        list(pool.map(check_rest, trained))
        for job in jobs:
            job.result()
