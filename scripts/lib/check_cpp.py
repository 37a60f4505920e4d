"""Fails if the compiler or clang-tidy has anything to say about a C++ file. Run from the checkout.

Each file is compiled with the build's own command. ccache answers that at once and repeats the warnings,
the optimiser's included, so no second build with -Werror is needed. Headers are checked through the files
that include them.

A clean run of clang-tidy is remembered under a hash of all that it read, in which the checkout's own path
plays no part.
"""

import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gnntrain" / "clang-tidy"

TIDY_OPTIONS = (
    "--quiet",
    # Highway would otherwise parse the same source once for each vector target.
    "--extra-arg=-DHWY_COMPILE_ONLY_STATIC",
    # Warnings are for the build's compiler to give.
    "--extra-arg=-w",
)


@dataclass(frozen=True)
class Unit:
    """A source file and the command that compiles it."""

    source: Path
    directory: Path
    command: tuple[str, ...]


def read_units(build: Path) -> list[Unit]:
    return [
        Unit(
            source=Path(entry["directory"], entry["file"]).resolve(),
            directory=Path(entry["directory"]),
            command=tuple(shlex.split(entry["command"])),
        )
        for entry in json.loads((build / "compile_commands.json").read_text())
        if entry["file"].endswith((".cpp", ".cu"))
    ]


def compile_unit(unit: Unit) -> tuple[str, list[Path]]:
    """Returns the compiler's complaints, or else the files that it read. Leaves the build untouched."""
    with tempfile.TemporaryDirectory() as scratch:
        depfile = Path(scratch, "unit.d")
        command = list(unit.command)
        command[command.index("-o") + 1] = str(Path(scratch, "unit.o"))
        command[command.index("-MF") + 1] = str(depfile)
        done = subprocess.run(command, cwd=unit.directory, capture_output=True, text=True, check=False)
        if done.returncode != 0 or done.stderr:
            return done.stderr or f"{unit.source}: the compiler exited with {done.returncode}\n", []
        _target, *inputs = shlex.split(depfile.read_text().replace("\\\n", " "))
        return "", [unit.directory / name for name in inputs]


@functools.cache
def file_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


@functools.cache
def tidy_setup(clang_tidy: str, folder: Path) -> bytes:
    """The version of clang-tidy, and the settings that it applies to the files in `folder`."""
    version = subprocess.check_output([clang_tidy, "--version"])
    return version + subprocess.check_output([clang_tidy, "--dump-config", folder / "any.cpp", "--"])


def clean_mark(unit: Unit, inputs: list[Path], clang_tidy: str) -> Path:
    """The file whose presence says that clang-tidy has passed exactly these inputs."""
    digest = hashlib.sha256(tidy_setup(clang_tidy, unit.source.parent))
    digest.update("\0".join(unit.command + TIDY_OPTIONS).replace(str(Path.cwd()), "").encode())
    for path in inputs:
        digest.update(file_digest(path))
    return CACHE / digest.hexdigest()


def tidy_arguments(unit: Unit) -> list[str]:
    """The compiler's arguments, less the precompiled header, which clang cannot read."""
    arguments = [word for word in unit.command[1:] if word.startswith(("-I", "-isystem", "-D", "-U", "-std=", "-m"))]
    return [*arguments, "-pthread"]


def check(unit: Unit, clang_tidy: str) -> str:
    """Returns all complaints about `unit`."""
    complaints, inputs = compile_unit(unit)
    # clang-tidy sees the kernels through their build for the stand-in.
    if complaints or unit.source.suffix == ".cu":
        return complaints
    mark = clean_mark(unit, inputs, clang_tidy)
    if mark.exists():
        return ""
    command = [clang_tidy, *TIDY_OPTIONS, str(unit.source), "--", *tidy_arguments(unit)]
    done = subprocess.run(command, cwd=unit.directory, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return done.stdout or f"{unit.source}: clang-tidy exited with {done.returncode}\n{done.stderr}"
    mark.touch()
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a folder that Meson has configured")
    parser.add_argument("--clang-tidy", required=True, help="the program to run")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="+", help="those that the build compiles are checked")
    arguments = parser.parse_args()

    wanted = {file.resolve() for file in arguments.files}
    units = [unit for unit in read_units(arguments.build) if unit.source in wanted]
    CACHE.mkdir(parents=True, exist_ok=True)
    failures = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for complaints in pool.map(lambda unit: check(unit, arguments.clang_tidy), units):
            print(complaints, end="", flush=True)
            failures += bool(complaints)
    print(f"{len(units) - failures} of {len(units)} files are clean")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
