"""What this host has: a GPU or none, its cores, and NVIDIA's libraries and tools."""

import os
import re
import shutil
import sys
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from programs import ROOT, BenchError

from gpu.commands import run_command

BUILD = ROOT / "build"
GNNTRAIN = BUILD / "gnntrain"
PROBE_SECONDS = 60


class Mode(Enum):
    GPU = "gpu"
    CPU = "cpu"  # A rehearsal, in which the CPU takes the GPU's place.
    EMULATION = "emulation"  # A rehearsal on the stand-in, whose times are simulated.
    NONE = "none"  # A GPU was wanted, and there is none.


@dataclass(frozen=True)
class Host:
    mode: Mode
    gpu: str  # doctor's row on it, or the reason that there is none.
    processor: str
    cpus: list[int]  # One of each core first, then their second threads.
    physical_cores: int
    environment: dict[str, str]  # For gnntrain. PyTorch does not get it: it must find its own cuBLAS.

    @property
    def device(self) -> str:
        return "cpu" if self.mode is Mode.CPU else "cuda"

    def find_tool(self, name: str, variable: str) -> str | None:
        """A rehearsal uses one of NVIDIA's tools only if the environment variable names it."""
        if named := os.environ.get(variable):
            return os.path.abspath(shutil.which(named) or named)  # noqa: PTH100 (it may be a link)
        folders = [*os.get_exec_path(), *(str(toolkit / "bin") for toolkit in toolkits())]
        folders += map(str, sorted(Path("/opt/nvidia/nsight-compute").glob("*"), reverse=True))
        return shutil.which(name, path=os.pathsep.join(folders)) if self.mode is Mode.GPU else None


def toolkits() -> list[Path]:
    folders = [Path(home)] if (home := os.environ.get("CUDA_HOME")) else []
    if nvcc := shutil.which("nvcc"):
        folders.append(Path(nvcc).resolve().parents[1])
    return folders + sorted(Path("/usr/local").glob("cuda*"))


def cublas_folder(scratch: Path) -> Path | None:
    """Where the loader would miss cuBLAS, find it in a toolkit or among PyTorch's wheels."""
    listing = run_command(["ldd", str(BUILD / "cuda/gnntrain-cuda.so")], PROBE_SECONDS, os.environ, scratch)
    missing = re.search(r"(libcublasLt\.so\S*) => not found", listing.output)
    if not missing:
        return None
    for base in [*toolkits(), *(Path(folder, "nvidia") for folder in sys.path)]:
        for pattern in ("lib64", "lib", "targets/*/lib", "*/lib"):
            for library in base.glob(f"{pattern}/{missing[1]}"):
                return library.parent
    return None


def make_environment(on_cpu: bool, scratch: Path) -> dict[str, str]:
    environment = {**os.environ, "XDG_CACHE_HOME": str(scratch / "cache")}
    # The carried libmpi works only with the carried launcher and plug-ins.
    if (BUILD / "mpi/bin").is_dir():
        environment["PATH"] = os.pathsep.join([str(BUILD / "mpi/bin"), *os.get_exec_path()])
    # Commands run in another folder.
    libraries = [Path(each).absolute() for each in environment.get("LD_LIBRARY_PATH", "").split(":") if each]
    if module := environment.pop("GNNTRAIN_CUDA_MODULE", None):
        environment |= {} if on_cpu else {"GNNTRAIN_CUDA_MODULE": str(Path(module).absolute())}
    if on_cpu:
        environment["CUDA_VISIBLE_DEVICES"] = ""
    elif folder := cublas_folder(scratch):
        libraries.append(folder)
    if libraries:
        environment["LD_LIBRARY_PATH"] = ":".join(map(str, libraries))
    return environment


def find_gpu(environment: dict[str, str], scratch: Path) -> tuple[Mode, str]:
    """doctor names the GPU before it checks it, and is stopped there."""
    row = re.compile(r"^cuda:0 +(.*)\n", re.MULTILINE)
    words = [str(GNNTRAIN), "doctor"]
    doctor = run_command(words, PROBE_SECONDS, environment, scratch, lambda text: bool(row.search(text)))
    if found := row.search(doctor.output):
        return Mode.EMULATION if found[1].startswith("stand-in") else Mode.GPU, found[1]
    if reason := re.search(r"^(?:GPU +none:|  NOT CHECKED) +(.*)", doctor.output, re.MULTILINE):
        return Mode.NONE, reason[1]
    return Mode.NONE, f"`gnntrain doctor` named none, and ended with status {doctor.status}. {doctor.errors}"


def cpus_by_core() -> tuple[list[int], int]:
    cores: dict[str, list[int]] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(cpu), []).append(cpu)
    ranked = sorted((rank, cpu) for threads in cores.values() for rank, cpu in enumerate(threads))
    return [cpu for _, cpu in ranked], len(cores)


def find_host(on_cpu: bool, scratch: Path) -> Host:
    if not GNNTRAIN.exists():
        raise BenchError(f"there is no {GNNTRAIN}", "run scripts/bundle, and use its archive")
    environment = make_environment(on_cpu, scratch)
    version = run_command([str(GNNTRAIN), "--version"], PROBE_SECONDS, environment, scratch)
    if version.status != 0:
        raise BenchError(
            f"gnntrain does not start on this host: {version.errors.strip()}",
            "build it on a system whose glibc and libstdc++ are no newer",
        )
    mode, gpu = (Mode.CPU, "") if on_cpu else find_gpu(environment, scratch)
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return Host(mode, gpu.strip(), model[1] if model else os.uname().machine, *cpus_by_core(), environment)
