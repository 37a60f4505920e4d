"""A part at work: its time budget, its log, and steps whose failure does not stop the next."""

import json
import os
import shlex
import sys
import threading
import time
import traceback
from collections.abc import Callable, Container, Mapping
from typing import TYPE_CHECKING

from programs import BENCH

from gpu.commands import GRACE_SECONDS, Ended, run_command, was_stopped
from gpu.host import Host, Mode
from gpu.report import Json, Report, Verdict

if TYPE_CHECKING:
    from gpu.data import Data

MOST_LOGGED = 2_000_000  # Characters of one stream of one command.
MOST_IN_LOG = 12_000_000  # Beyond this, only the two ends of each stream are kept.
ANY_STATUS = range(-64, 256)


class StepError(Exception):
    def __init__(self, remark: str, verdict: Verdict = Verdict.FAILED) -> None:
        super().__init__(remark)
        self.verdict = verdict


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}\n[cut]\n{text[-most // 2 :]}"


def last_words(ended: Ended) -> str:
    """Return the line that most likely says what went wrong."""
    lines = [line.strip() for line in f"{ended.output}\n{ended.errors}".splitlines() if line.strip()]
    telling = [line for line in lines if any(sign in line for sign in ("rror:", "ERROR", "WRONG"))]
    return (telling or lines or ["no output"])[-1][:300]


def json_lines(text: str) -> list[Json]:
    return [json.loads(line) for line in text.splitlines() if line.startswith("{") and line.endswith("}")]


class Part:
    """Steps may run on several threads at once."""

    def __init__(self, name: str, seconds: float, host: Host, data: "Data", report: Report) -> None:
        self.name, self.host, self.data, self._report = name, host, data, report
        self._start = time.monotonic()
        self._deadline = self._start + seconds - GRACE_SECONDS
        self._log, self._log_lock = report.folder / f"{name}.log", threading.Lock()
        self._log.write_text(report.heading() + "\n", encoding="utf-8")
        if host.mode is Mode.EMULATION:
            self.log("Every time that gnntrain gives for the GPU below is simulated.")

    def seconds_left(self) -> float:
        return 0 if was_stopped() else self._deadline - time.monotonic()

    def measured(self, seconds: float | None) -> float | None:
        """Pass a time on the GPU through this, so that a simulated one is never reported."""
        return None if self.host.mode is Mode.EMULATION else seconds

    def log(self, text: str) -> None:
        with self._log_lock, self._log.open("a", encoding="utf-8") as file:
            room = MOST_LOGGED if file.tell() < MOST_IN_LOG else 2000
            file.write(shorten(text.rstrip(), room) + "\n")

    def show(self, title: str, text: str, figures: object) -> None:
        """Add a section to the report, or replace it."""
        self._report.set_section(self.name, title, text, figures)

    def run_whole(self, steps: Callable[["Part"], None]) -> None:
        def whole() -> str:
            steps(self)
            return f"{time.monotonic() - self._start:.0f} s"

        self.attempt("reaching the end", whole)

    def attempt(self, name: str, step: Callable[..., str | None], *arguments: object) -> bool:
        """Run a step, which may return a remark, and say whether it passed."""
        self._report.set_outcome(self.name, name, Verdict.UNFINISHED)
        try:
            verdict, remark = Verdict.OK, step(*arguments) or ""
        except StepError as error:
            verdict, remark = error.verdict, str(error)
        except Exception as error:  # Unforeseen output must not cost the other steps their turn.
            self.log(traceback.format_exc())
            verdict, remark = Verdict.FAILED, f"{error!r}; see {self._log.name}"
        self.log(f"== {name}: {verdict.value} {remark}")
        self._report.set_outcome(self.name, name, verdict, remark)
        return verdict is Verdict.OK

    def run(
        self,
        *command: object,
        seconds: float,
        statuses: Container[int] = (0,),
        variables: Mapping[str, str] | None = None,
        stop_when: Callable[[str], bool] | None = None,
    ) -> Ended:
        """Run one of gnntrain's programs for at most `seconds`. Other `statuses` fail the step."""
        ended = self._run(command, seconds, {**self.host.environment, **(variables or {})}, stop_when)
        self.check(ended, statuses)
        return ended

    def run_python(self, script: str, *arguments: object, seconds: float) -> Ended:
        """Run a script of bench/peers. The caller reads what it printed, and then calls `check`."""
        hidden = {} if self.host.mode is Mode.GPU else {"CUDA_VISIBLE_DEVICES": ""}
        command = (sys.executable, BENCH / "peers" / script, *arguments)
        return self._run(command, seconds, {**os.environ, **hidden}, None)

    def check(self, ended: Ended, statuses: Container[int] = (0,)) -> None:
        if was_stopped():
            raise StepError("interrupted", Verdict.UNFINISHED)
        if ended.timed_out:
            raise StepError(f"stopped at its time limit, after {ended.seconds:.0f} s")
        if ended.status not in statuses:
            raise StepError(f"status {ended.status}: {last_words(ended)}")

    def _run(
        self,
        command: tuple[object, ...],
        seconds: float,
        environment: Mapping[str, str],
        stop_when: Callable[[str], bool] | None,
    ) -> Ended:
        left = self.seconds_left()
        if left < 1:
            raise StepError("interrupted" if was_stopped() else "no time was left", Verdict.NOT_RUN)
        words = [str(word) for word in command]
        self.log(f"\n[{time.monotonic() - self._start:.1f} s] $ {shlex.join(words)}")
        limit = left if self.host.mode is Mode.EMULATION else min(seconds, left)
        ended = run_command(words, limit, environment, self.data.scratch, stop_when)
        streams = (shorten(text, MOST_LOGGED // 2) for text in (ended.errors, ended.output))
        self.log(f"[status {ended.status} in {ended.seconds:.1f} s] {shlex.join(words)}\n{''.join(streams)}")
        return ended
