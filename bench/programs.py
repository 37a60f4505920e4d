"""Starts the programs that are compared, and makes what they need."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent


class BenchError(Exception):
    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"error: {cause}\n  fix: {fix}")


def run_benchmark(main: Callable[[], None]) -> None:
    try:
        main()
    except BenchError as error:
        sys.exit(str(error))


def add_folder_options(parser: argparse.ArgumentParser, builds: bool = False) -> None:
    """A benchmark that `builds` gets None for --build unless it is given."""
    work = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gnntrain-peers")
    add = parser.add_argument
    add("--work", type=Path, default=work, help="for the peers and the graphs (default: %(default)s)")
    if builds:
        add("--build", type=Path, help="use this build folder as it is (default: bring build/ up to date)")
    else:
        add("--build", type=Path, default=ROOT / "build", help="the build folder (default: build/)")


def path_setting(key: str, path: Path) -> str:
    return f"{key}={json.dumps(str(path))}"


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    peak_memory_mb: float
    cpu_seconds: float
    log: str = ""

    @property
    def report(self) -> dict[str, Any]:
        """The JSON object that ends the output. A library may have printed before it."""
        lines = self.output.splitlines()
        starts = [number for number, line in enumerate(lines) if line.startswith("{")]
        if not starts:
            raise BenchError(
                f"expected JSON, but the output was {self.output!r}", "build this checkout again"
            )
        return json.loads("\n".join(lines[starts[-1] :]))


def execute(*command: object) -> Finished:
    """Run a command to its end. What it logs is shown only if it fails."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        start = time.monotonic()
        try:
            child = subprocess.Popen(words, stdout=output, stderr=log)
        except OSError as error:
            raise BenchError(f"cannot start {words[0]}: {error.strerror}", "build or install it") from error
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        log.seek(0)
        if child.returncode != 0:
            cause = (
                f"{shlex.join(words)} ended with status {child.returncode}:\n{log.read()[-2000:].rstrip()}"
            )
            raise BenchError(cause, "see its message above")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Finished(output.read(), seconds, usage.ru_maxrss / 1024, cpu_seconds, log.read())


@dataclass(frozen=True)
class Programs:
    build: Path
    work: Path  # Holds the peers and the graphs.
    run_folder: Path  # Each of gnntrain's runs replaces the last.
    cores: int
    cora: Path | None
    launcher: tuple[str, ...] = ()  # Goes before gnntrain when it trains.
    bf16: bool = False  # For gnntrain and the peers alike.

    def graph(self, preset: str) -> Path:
        folder = self.work / "data" / preset
        if not all((folder / name).exists() for name in ("edge_index.npy", "test_idx.npy")):
            print(f"Generating {folder}")
            execute(self.build / "gnntrain", "generate", preset, "--out", folder, "--overwrite")
        return folder

    def graph_with_edge_features(self, preset: str) -> Path:
        folder = self.work / "data" / f"{preset}-edges"
        if not (folder / "edge_attr.npy").exists():
            script = BENCH / "peers/write_edge_features.py"
            execute(self.work / "pyg/bin/python", script, "--data", self.graph(preset), "--out", folder)
        return folder

    def typed_graph(self) -> Path:
        folder = self.work / "data/mag-like"
        if not (folder / "train_idx.npy").exists():
            print(f"Generating {folder}")
            execute(self.work / "pyg/bin/python", BENCH / "peers/write_mag.py", "--data", folder)
        return folder

    def cache_settings(self) -> tuple[str, str]:
        """They give a run a cache beside its folder, where `train` would give it none."""
        return "data.cache=true", path_setting("data.cache_dir", self.run_folder.parent / "cache")

    def train(self, config: Path, data: Path | None, *settings: str) -> Finished:
        places = [path_setting("output.dir", self.run_folder)]
        if data is not None:
            places.append(path_setting("data.path", data))
        runtime = ["runtime.device=cpu", f"runtime.threads={self.cores}"]
        if not any(setting.startswith("data.cache") for setting in settings):
            places.append("data.cache=false")
        if self.bf16:
            runtime.append("train.precision=bf16")
        program = (*self.launcher, self.build / "gnntrain")
        return execute(*program, config, *places, *runtime, *settings, "--overwrite", "--json")

    def part(self, name: str, data: Path, *arguments: object) -> Finished:
        """Run one of the programs in bench/ that time a part of gnntrain."""
        return execute(
            self.build / "bench" / name, data, "--threads", self.cores, *arguments, *["--bf16"] * self.bf16
        )

    def peer(self, library: str, script: str, data: Path, *arguments: object) -> Finished:
        peers = BENCH / "peers"
        return execute(
            peers / "tuned-python",
            self.work / library,
            peers / script,
            "--data",
            data,
            *arguments,
            *["--bf16"] * self.bf16,
        )
