"""A run of gnntrain, and the figures that its folder gives."""

import itertools
import json
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median, median_high

from programs import BENCH, path_setting

from gpu.host import GNNTRAIN
from gpu.part import Part, StepError, json_lines
from gpu.report import Json

STANDARD = BENCH / "configs/sage.yaml"
# A virtual machine's memory may grow with use, and a run would be refused for the size that it has at first.
NO_MEMORY_CHECK = "runtime.memory_limit=1000GB"
ON_HOST = ("runtime.features=host", "runtime.gpu_cache=0")


@dataclass(frozen=True)
class Run:
    folder: Path
    seconds: float  # Of the whole process.
    log: str
    result: Json
    epochs: list[Json]
    utilization: Json

    def weights(self) -> bytes:
        return (self.folder / "model.safetensors").read_bytes()

    def edges(self) -> float:
        """In a batch, over all layers."""
        return sum(self.result["batch"]["edges"])

    def steps_in_epoch(self) -> int:
        return self.epochs[0]["steps"]

    def epoch_seconds(self, warm_epochs: int = 1) -> float:
        """Without evaluation, and without the first epochs, in which buffers grow."""
        return median(map(self._training_seconds, self.epochs[warm_epochs:]))

    def step_seconds(self, warm_epochs: int = 1) -> float:
        return self.epoch_seconds(warm_epochs) / self.steps_in_epoch()

    def validation_seconds(self) -> float | None:
        """What an epoch after the first takes beyond its training.

        The copy of a best epoch's weights is counted as the next epoch's training, so this can be too low
        after such an epoch.
        """
        seconds = median_high(
            epoch["seconds"] - before["seconds"] - self._training_seconds(epoch)
            for before, epoch in itertools.pairwise(self.epochs)
        )
        return seconds if seconds > 0 else None

    def steady_step_seconds(self) -> float:
        steady = self.utilization["steady"]
        return steady["wall_seconds"] / steady["steps"]

    def stage_seconds(self, stage: str, clock: str = "busy_seconds") -> float:
        """In a steady step."""
        steady = self.utilization["steady"]
        return steady["stages"][stage][clock] / steady["steps"]

    def batch_seconds(self, clock: str) -> float:
        """One task samples a batch and gathers it."""
        return self.stage_seconds("sample", clock) + self.stage_seconds("gather", clock)

    def _training_seconds(self, epoch: Json) -> float:
        return self.result["data"]["train"] / epoch["examples_per_second"]


def new_folder(part: Part) -> Path:
    return Path(tempfile.mkdtemp(prefix="run-", dir=part.data.scratch))


def held_to(part: Part, count: int) -> list[str]:
    return ["taskset", "--cpu-list", ",".join(map(str, part.host.cpus[:count]))]


def train_command(config: Path, settings: Sequence[str], device: str, folder: Path) -> list[object]:
    """Of two settings for one key, which gnntrain would refuse, the later stands."""
    settings = list({setting.split("=")[0]: setting for setting in settings}.values())
    places = [f"runtime.device={device}", NO_MEMORY_CHECK, path_setting("output.dir", folder)]
    return [GNNTRAIN, config, *settings, *places]


def train(
    part: Part,
    config: Path,
    *settings: str,
    seconds: float,
    device: str | None = None,
    folder: Path | None = None,
    launcher: Sequence[object] = (),
    variables: Mapping[str, str] | None = None,
) -> Run:
    device, folder = device or part.host.device, folder or new_folder(part)
    command = [*launcher, *train_command(config, settings, device, folder), "--report-utilization"]
    ended = part.run(*command, seconds=seconds, variables=variables)
    return read_run(folder, device, ended.seconds, ended.errors + ended.output)


def read_run(folder: Path, device: str, seconds: float, log: str) -> Run:
    result = json.loads((folder / "result.json").read_text())
    if not result["device"].startswith(device):
        raise StepError(f"the run was on {result['device']}, and not on {device}")
    epochs = json_lines((folder / "metrics.jsonl").read_text())
    return Run(folder, seconds, log, result, epochs, json.loads((folder / "utilization.json").read_text()))


def standard_settings(part: Part) -> list[str]:
    """The large graph, imported once for all runs."""
    return [path_setting("data.path", part.data.large_graph(part)), "data.cache=true"]
