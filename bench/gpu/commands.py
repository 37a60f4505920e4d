"""Runs a command within a time limit. `timeout` enforces it, so the limit holds even if Python is killed."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

GRACE_SECONDS = 5  # From SIGTERM to SIGKILL.
POLL_SECONDS = 0.01

_running: set[subprocess.Popen[bytes]] = set()
_stopped = threading.Event()


@dataclass(frozen=True)
class Ended:
    status: int
    output: str
    errors: str
    seconds: float
    timed_out: bool


def stop_all() -> None:
    _stopped.set()
    for child in list(_running):
        child.terminate()


def was_stopped() -> bool:
    return _stopped.is_set()


def run_command(
    words: Sequence[str],
    seconds: float,
    environment: Mapping[str, str],
    folder: Path,
    stop_when: Callable[[str], bool] | None = None,
) -> Ended:
    """Run in `folder`. The command gets SIGTERM as soon as `stop_when` accepts its output so far."""
    with tempfile.TemporaryDirectory(dir=folder) as streams:
        output, errors = Path(streams, "output"), Path(streams, "errors")
        start = time.monotonic()
        with output.open("wb") as output_file, errors.open("wb") as errors_file:
            child = subprocess.Popen(
                ["timeout", f"--kill-after={GRACE_SECONDS}", f"{seconds:.3f}", *words],
                stdin=subprocess.DEVNULL,
                stdout=output_file,
                stderr=errors_file,
                env=environment,
                cwd=folder,
            )
        _running.add(child)
        if was_stopped():
            child.terminate()
        while stop_when and child.poll() is None:
            if stop_when(output.read_text(errors="replace")):
                child.terminate()
                break
            time.sleep(POLL_SECONDS)
        status = child.wait()
        taken = time.monotonic() - start
        _running.discard(child)
        texts = output.read_text(errors="replace"), errors.read_text(errors="replace")
        return Ended(status, *texts, taken, timed_out=status != 0 and taken >= seconds)
