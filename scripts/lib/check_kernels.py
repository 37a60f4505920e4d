"""Fails if a kernel of the CUDA module spills registers, a gather is compiled so that it waits on memory,
the compiler was free to fuse a product and a sum, or a kernel uses something that only the host has.

It reads the machine code of every architecture in the module. Needs nvcc, cuobjdump and nvdisasm on PATH.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PLANTED = Path(__file__).with_name("planted_kernel.cu")
AS_THE_KERNELS = ("nvcc", "-std=c++20", "--expt-relaxed-constexpr", "-arch=sm_80")

GATHERS = ("aggregate_kernel", "hub_pieces_kernel", "gather_rows_kernel", "draw_and_reduce_kernel")

# A lane reads four values of the table at once.
LOAD_BITS = {"float": 128, "gnntrain::Half": 64}

# A gather is bound by latency, so it needs many loads under way: several in each warp, and many warps. With
# this many registers, three quarters of an A100's or H100's warps are resident. A T4's all are with 64.
LOADS_IN_FLIGHT = 4
MOST_REGISTERS = 40


@dataclass(frozen=True)
class Kernel:
    architecture: str
    name: str
    code: str


def read_kernels(binary: Path) -> Iterator[Kernel]:
    mangled = subprocess.check_output(["cuobjdump", "--dump-sass", binary], text=True)
    listing = subprocess.check_output(["c++filt"], input=mangled, text=True)
    for section in listing.split("code for ")[1:]:
        architecture = section.split(maxsplit=1)[0]
        for function in section.split("Function : ")[1:]:
            signature, _, code = function.partition("\n")
            name = re.search(r"\w+_kernel(<[^>]*>)?", signature)
            yield Kernel(architecture, name[0] if name else signature, code)


def wide_loads() -> dict[str, int]:
    return {f"{name}<true, {element}>": bits for name in GATHERS for element, bits in LOAD_BITS.items()}


def registers_in(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\bR(\d+)", text)]


def most_in_flight(code: str, bits: int) -> int:
    """Count the wide loads that are issued before the first of them is used."""
    most = 0
    awaited: list[set[int]] = []
    for instruction in re.findall(r"\*/\s+(.*?);", code):
        named = registers_in(instruction)
        if any(load.intersection(named[1:]) for load in awaited) or "BRA " in instruction:
            awaited = []
        if f"LDG.E.{bits}" in instruction:
            awaited.append(set(range(named[0], named[0] + bits // 32)))
            most = max(most, len(awaited))
    return most


def faults_of(kernel: Kernel) -> Iterator[str]:
    if re.search(r"\b(LDL|STL)\b", kernel.code):
        yield "keeps values in local memory"
    bits = wide_loads().get(kernel.name)
    if not bits:
        return
    wanted = 1 if kernel.name.startswith("gather_rows") else LOADS_IN_FLIGHT
    if (loads := most_in_flight(kernel.code, bits)) < wanted:
        yield f"has {loads} loads of {bits} bits in flight, and should have {wanted}"
    if kernel.architecture != "sm_75" and max(registers_in(kernel.code)) >= MOST_REGISTERS:
        yield f"uses more than {MOST_REGISTERS} registers"


def ptx_of(binary: Path) -> str:
    return subprocess.check_output(["cuobjdump", "--dump-ptx", binary], text=True)


def functions_with(instruction: str, ptx: str) -> list[str]:
    functions = re.findall(
        r"\.(?:entry|func) +(?:\([^)]*\) )?(\w+)\([^{;]*\{(.*?)^\}", ptx, re.DOTALL | re.MULTILINE
    )
    names = "\n".join(name for name, body in functions if re.search(instruction, body))
    return subprocess.check_output(["c++filt", "--no-params"], input=names, text=True).splitlines()


def may_fuse(binary: Path) -> bool:
    """In PTX, a product that names no rounding may be fused with a sum."""
    return bool(functions_with(r"\smul\.f32\s", ptx_of(binary)))


def host_uses(sources: list[Path], binary: Path) -> list[str]:
    """Kernels call constexpr functions, and nvcc does not check what those use in turn.

    It gives the host's functions and variables a null address. The optimizer drops a call of that, so calls
    are sought in a build without it. A read of it is left as a trap. The tests' stand-in can see neither.
    """
    with tempfile.TemporaryDirectory() as scratch:
        whole, ptx = Path(scratch, "whole.cu"), Path(scratch, "whole.ptx")
        whole.write_text("".join(f'#include "{source}"\n' for source in sources))
        options = ["-G", "-w", "-DNDEBUG", f"-I{ROOT}/src", f"-I{ROOT}/cuda", "--ptx"]
        subprocess.run([*AS_THE_KERNELS, *options, whole, "-o", ptx], check=True)
        calls = functions_with(r"\.callprototype", ptx.read_text())
    return [f"{name} calls a function that the GPU lacks" for name in calls] + [
        f"{name} reads a variable of the host's" for name in functions_with(r"\strap;", ptx_of(binary))
    ]


def finds_planted_faults() -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        binary = Path(scratch, "planted.fatbin")
        subprocess.run([*AS_THE_KERNELS, "--fatbin", PLANTED, "-o", binary], check=True)
        faults = [fault for kernel in read_kernels(binary) for fault in faults_of(kernel)]
        return len(faults) == 3 and may_fuse(binary) and len(host_uses([PLANTED], binary)) == 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", type=Path)
    module = parser.parse_args().module
    kernels = list(read_kernels(module))
    faults = [f"{each.name} for {each.architecture} {fault}" for each in kernels for fault in faults_of(each)]
    faults += [f"there is no {name}" for name in wide_loads() if all(each.name != name for each in kernels)]
    faults += host_uses(sorted(ROOT.glob("cuda/kernels/*.cu")), module)
    if may_fuse(module):
        faults.append("the kernels were compiled without --fmad=false")
    if not finds_planted_faults():
        faults.append("this check misses the faults in planted_kernel.cu")
    architectures = ", ".join(sorted({kernel.architecture for kernel in kernels}))
    print("\n".join(faults) or f"{len(kernels)} kernels are clean, for {architectures}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
