"""Fails if the compiler or clang-tidy has anything to say about a C++ file. Run from the checkout.

Each file is compiled with the build's own command. ccache answers that at once and repeats the warnings,
the optimiser's included, so no second build with -Werror is needed. Headers are checked through the files
that include them.

Most of clang-tidy's time goes to library headers, so it reads several files as one. A clean run is
remembered under a hash of all that it read, in which the checkout's own path plays no part.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gnntrain" / "clang-tidy"

GROUP_SIZE = 16

TIDY_OPTIONS = (
    "--quiet",
    f"--config-file={Path.cwd() / '.clang-tidy'}",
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

    def members(self) -> set[Path]:
        """The project's files that it stands for: itself, or those of a folder that are compiled as one."""
        if not self.source.name.endswith(".unit.cpp"):
            return {self.source}
        return {
            Path("src", name).resolve() for name in re.findall(r'#include "(.*)"', self.source.read_text())
        }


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
    """The compiler's arguments, with the precompiled header as text, since clang cannot read it otherwise."""
    arguments = [
        word for word in unit.command[1:] if word.startswith(("-I", "-isystem", "-D", "-U", "-std=", "-m"))
    ]
    if "-fpch-preprocess" in unit.command:
        arguments += ["-include", str(Path("src/base/pch/precompiled.h").resolve())]
    return [*arguments, "-pthread"]


def tidy(units: list[Unit], clang_tidy: str) -> str:
    """Returns clang-tidy's complaints about `units`, which have the same arguments, read as one file."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp", dir=units[0].directory) as joined:
        joined.write("".join(f'#include "{unit.source}"\n' for unit in units))
        joined.flush()
        source = joined.name if len(units) > 1 else str(units[0].source)
        command = [clang_tidy, *TIDY_OPTIONS, source, "--", *tidy_arguments(units[0])]
        done = subprocess.run(command, cwd=units[0].directory, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return ""
    return done.stdout or f"{source}: clang-tidy exited with {done.returncode}\n{done.stderr}"


def tidy_group(group: list[Unit], clang_tidy: str) -> dict[Unit, str]:
    """Files that are blamed, perhaps only for clashing with another, get a reading of their own."""
    complaints = tidy(group, clang_tidy)
    if not complaints or len(group) == 1:
        return dict.fromkeys(group, complaints)
    blamed = [
        unit for unit in group if re.search(rf"{re.escape(str(unit.source))}:\d+:\d+: error", complaints)
    ]
    rest = [unit for unit in group if blamed and unit not in blamed]
    verdicts = {unit: tidy([unit], clang_tidy) for unit in blamed or group}
    return verdicts | (tidy_group(rest, clang_tidy) if rest else {})


def own_names(source: Path) -> set[str]:
    """Roughly, the names that a file defines for itself alone."""
    parts = re.findall(r"^namespace \{$(.*?)^\}  // namespace$", source.read_text(), re.MULTILINE | re.DOTALL)
    lines = re.findall(r"^(?!TEST_|namespace|template)\w.*", "".join(parts), re.MULTILINE)
    return {name[1] for line in lines if (name := re.search(r"(\w+)(?: final)?(?:\(| ?\{| =| :|;|$)", line))}


def make_groups(units: list[Unit]) -> list[list[Unit]]:
    groups: list[tuple[object, set[str], list[Unit]]] = []
    for unit in units:
        # Such a file includes itself, or defines what the others may only declare.
        is_loner = re.search(
            r"HWY_TARGET_INCLUDE|DOCTEST_CONFIG_IMPLEMENT|\bint main\(", unit.source.read_text()
        )
        kind = unit if is_loner or len(unit.members()) > 1 else tidy_arguments(unit)
        names = own_names(unit.source)
        for other_kind, taken, members in groups:
            if other_kind == kind and len(members) < GROUP_SIZE and taken.isdisjoint(names):
                taken |= names
                members.append(unit)
                break
        else:
            groups.append((kind, names, [unit]))
    return sorted((members for _, _, members in groups), key=len, reverse=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a folder that Meson has configured")
    parser.add_argument("--clang-tidy", required=True, help="the program to run")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="+", help="those that the build compiles are checked")
    arguments = parser.parse_args()

    wanted = {file.resolve() for file in arguments.files}
    units = [unit for unit in read_units(arguments.build) if unit.members() & wanted]
    CACHE.mkdir(parents=True, exist_ok=True)
    failures = 0
    marks: dict[Unit, Path] = {}
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for unit, (complaints, inputs) in zip(units, pool.map(compile_unit, units), strict=True):
            print(complaints, end="", flush=True)
            failures += bool(complaints)
            # clang-tidy sees the kernels through their build for the stand-in.
            if not complaints and unit.source.suffix != ".cu":
                marks[unit] = clean_mark(unit, inputs, arguments.clang_tidy)
        groups = make_groups([unit for unit, mark in marks.items() if not mark.exists()])
        for verdicts in pool.map(lambda group: tidy_group(group, arguments.clang_tidy), groups):
            for unit, complaints in verdicts.items():
                print(complaints, end="", flush=True)
                failures += bool(complaints)
                if not complaints:
                    marks[unit].touch()
    print(f"{len(units) - failures} of {len(units)} files are clean")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
