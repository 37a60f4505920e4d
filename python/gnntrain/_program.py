"""Runs the program as a child process: shows its log, passes on interrupts, and raises its errors."""

import functools
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib import metadata

from gnntrain._errors import BY_STATUS, Error

_LOG_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d ")
_PROGRESS = "progress: "


@functools.cache
def _installed_program() -> str:
    (program,) = (file for file in metadata.files("gnntrain") or [] if file.match("bin/gnntrain"))
    return str(program.locate())


class _Console:
    """Sorts the program's standard error into logs, the progress bar and the message of a failure."""

    def __init__(self) -> None:
        self.message = ""
        self._bar = ""
        # A notebook can redraw a line as a terminal can. A log file cannot.
        self._shows_bar = "ipykernel" in sys.modules or sys.stderr.isatty()

    def add(self, line: str) -> None:
        if line.startswith(_PROGRESS):
            if self._shows_bar:
                self.draw("", line.removeprefix(_PROGRESS).rstrip())
        elif _LOG_TIME.match(line):
            self.draw(line, self._bar)
        else:
            self.message += line

    def draw(self, log: str, bar: str) -> None:
        erase = f"\r{' ' * len(self._bar)}\r" if self._bar else ""
        self._bar = bar
        print(erase + log + bar, end="", file=sys.stderr, flush=True)


def _follow(child: "subprocess.Popen[str]", console: _Console) -> bool:
    """Waits for the child's end. Returns whether an interrupt came meanwhile."""
    assert child.stderr is not None
    is_interrupted = False
    while True:
        try:
            for line in child.stderr:
                console.add(line)
            child.wait()
            return is_interrupted
        except KeyboardInterrupt:
            is_interrupted = True
            child.send_signal(signal.SIGINT)


def run(words: Sequence[str], stdin: str = "", cache: str | None = None) -> str:
    """Returns what the program prints as its result. `cache` takes the place of the user's cache folder."""
    environment = os.environ | {"GNNTRAIN_SUPERVISED": "1"} | ({"XDG_CACHE_HOME": cache} if cache else {})
    console = _Console()
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
        given.write(stdin.encode())
        given.seek(0)
        # In a session of its own, so that it gets each Ctrl-C once, from here. A second one kills it.
        with subprocess.Popen(
            [os.environ.get("GNNTRAIN_PROGRAM") or _installed_program(), *words],
            stdin=given,
            stdout=printed,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env=environment,
            start_new_session=True,
        ) as child:
            try:
                is_interrupted = _follow(child, console)
            finally:
                child.terminate()  # It is still there if a signal handler of the caller's has raised.
                console.draw("", "")
        printed.seek(0)
        output = printed.read().decode(errors="replace")

    message, status = console.message.rstrip(), child.returncode
    if is_interrupted:
        raise KeyboardInterrupt(message)
    if status == 0:
        console.draw(console.message, "")
        return output
    if status < 0:
        hint = "; the system does that when memory runs out" if status == -signal.SIGKILL else ""
        message = f"{message}\ngnntrain was ended by {signal.Signals(-status).name}{hint}".lstrip()
    error = BY_STATUS.get(status, Error)(message)
    error.output = output
    raise error
