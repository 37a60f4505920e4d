"""How a peer is timed on a GPU. For each precision it picks its fastest form, and then makes a whole run.

It prints a line of JSON whenever it knows more. The times are in seconds:
  ceiling      a step of the form whose layers are fastest, on batches that were made beforehand
  step         a step with the making of its batch, in the median epoch after the first
  epoch        that epoch
  validation   the median exact evaluation of the validation examples, after the first
  evaluations  all of those, and one of the test examples
  working      all epochs and evaluations
  whole        the same, after the time from the start of the process until the data is on the device
The trials of the forms are not part of `whole`, and they warm up the libraries for it.
"""

import argparse
import itertools
import json
import math
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any, Protocol

import torch
from torch import Tensor
from usage import process_age

PRECISIONS = {"tf32": torch.float32, "bfloat16": torch.bfloat16}
TRIAL_BATCHES = {"cuda": 20, "cpu": 1}
TRIAL_PASSES = 3  # The first warms up.
SAME_OUTPUT = 0.05  # Relative; well above bfloat16's rounding.


class Trainer(Protocol):
    """A new model, in one form and precision."""

    model: torch.nn.Module
    optimizer: torch.optim.Optimizer

    def make_batch(self, examples: Tensor) -> Any:  # noqa: ANN401
        """Take the positions of some training examples."""

    def edges_in(self, batch: Any) -> int: ...  # noqa: ANN401

    def outputs(self, batch: Any) -> Tensor: ...  # noqa: ANN401

    def loss(self, batch: Any) -> Tensor: ...  # noqa: ANN401

    def score(self, split: str, form: str) -> float:
        """What it prepares for a split and form, it may keep."""


def parse_arguments(description: str | None, workloads: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--workload", choices=workloads, default=workloads[0])
    parser.add_argument("--epochs", type=int, default=3, help="at least 2")
    parser.add_argument("--device", choices=TRIAL_BATCHES, default="cuda")
    return parser.parse_args()


class Timing:
    def __init__(
        self,
        arguments: argparse.Namespace,
        make_trainer: Callable[[str, torch.dtype], Trainer],
        examples: int,
        batch_size: int,
    ) -> None:
        """Make this as soon as the data is on the device."""
        self.device, self.epochs = arguments.device, arguments.epochs
        self.make_trainer, self.examples = make_trainer, examples
        self.steps = math.ceil(examples / batch_size)
        self.precision = "tf32"
        self.now()
        self.start = process_age()
        torch.set_float32_matmul_precision("high")

    def now(self) -> float:
        if self.device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.precision == "bfloat16")

    def new_trainer(self, form: str) -> Trainer:
        torch.manual_seed(0)
        return self.make_trainer(form, PRECISIONS[self.precision])

    def epoch(self) -> Sequence[Tensor]:
        """As in gnntrain, it is cut into batches of nearly equal size."""
        return torch.randperm(self.examples, device=self.device).tensor_split(self.steps)

    def train(self, trainer: Trainer, batches: Iterator[object]) -> float:
        start = self.now()
        trainer.model.train()
        for batch in batches:
            with self.autocast():
                loss = trainer.loss(batch)
            loss.backward()
            trainer.optimizer.step()
            trainer.optimizer.zero_grad()
        return self.now() - start

    def evaluate(self, trainer: Trainer, split: str, form: str) -> tuple[float, float]:
        """Return the seconds and the score."""
        start = self.now()
        trainer.model.eval()
        with torch.no_grad(), self.autocast():
            score = trainer.score(split, form)
        return self.now() - start, score

    def try_training(self, form: str) -> dict[str, Any]:
        trainer = self.new_trainer(form)
        stream = itertools.chain.from_iterable(self.epoch() for _ in itertools.count())
        examples = list(itertools.islice(stream, TRIAL_BATCHES[self.device]))
        batches = [trainer.make_batch(each) for each in examples]
        trainer.model.eval()
        with torch.no_grad(), self.autocast():
            outputs = trainer.outputs(batches[0]).float()
        alone = [self.train(trainer, iter(batches)) for _ in range(TRIAL_PASSES)]
        whole = [self.train(trainer, map(trainer.make_batch, examples)) for _ in range(TRIAL_PASSES)]
        return {
            "ceiling": min(alone[1:]) / len(batches),
            "step": min(whole[1:]) / len(batches),
            "edges": mean(map(trainer.edges_in, batches)),
            "outputs": outputs,
        }

    def try_evaluation(self, form: str) -> float:
        trainer = self.new_trainer(form)
        return min(self.evaluate(trainer, "val", form)[0] for _ in range(2))

    def try_each(
        self, trial: Callable[[str], Any], forms: Sequence[str], failed: list[str]
    ) -> dict[str, Any]:
        """A form that this PyTorch cannot run, or that does not fit, is left out."""
        results = {}
        for form in forms:
            try:
                results[form] = trial(form)
            except RuntimeError:
                traceback.print_exc()
                failed.append(f"{form} in {self.precision}")
        if not results:
            sys.exit(f"error: no form ran in {self.precision}\n  fix: see the messages above")
        return results

    def whole_run(self, form: str, evaluation_form: str) -> dict[str, float]:
        begun = self.now()
        trainer = self.new_trainer(form)
        epochs, evaluations = [], []
        for _ in range(self.epochs):
            epochs.append(self.train(trainer, map(trainer.make_batch, self.epoch())))
            evaluations.append(self.evaluate(trainer, "val", evaluation_form)[0])
        testing, score = self.evaluate(trainer, "test", evaluation_form)
        working = sum(epochs) + sum(evaluations) + testing
        return {
            "step": median(epochs[1:]) / self.steps,
            "epoch": median(epochs[1:]),
            "validation": median(evaluations[1:]),
            "evaluations": sum(evaluations) + testing,
            "working": working,
            "whole": self.start + self.now() - begun,
            "score": score,
        }

    def run(self, forms: Sequence[str], evaluation_forms: Sequence[str]) -> None:
        for precision in PRECISIONS:
            self.precision = precision
            failed: list[str] = []
            trials = self.try_each(self.try_training, forms, failed)
            require_same_outputs({form: trial.pop("outputs") for form, trial in trials.items()})
            form = min((trial["step"], name) for name, trial in trials.items())[1]
            report = {
                "precision": precision,
                "examples": self.examples,
                "form": form,
                "forms": trials,
                "failed_forms": failed,
                **trials[form],
                "ceiling": min(trial["ceiling"] for trial in trials.values()),
            }
            print(json.dumps(report), flush=True)
            evaluations = self.try_each(self.try_evaluation, evaluation_forms, failed)
            report["evaluation_forms"] = evaluations
            report |= self.whole_run(form, min(evaluations, key=evaluations.__getitem__))
            print(json.dumps(report), flush=True)


def require_same_outputs(outputs: dict[str, Tensor]) -> None:
    for one, other in itertools.pairwise(outputs):
        if not (outputs[one] - outputs[other]).norm() <= SAME_OUTPUT * outputs[one].norm():
            sys.exit(f"error: the outputs of the forms {one} and {other} differ\n  fix: mend or remove one")
