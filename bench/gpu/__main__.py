"""Check and time gnntrain on this host's first GPU.

parts (default: all, in this order):
  right      doctor, the GPU's tests, and the command line on the shipped data, beside the CPU
  sanitizer  compute-sanitizer's memcheck, racecheck and synccheck
  fast       a step, an epoch, an evaluation and a whole run of five workloads, beside PyG
  profile    the utilization report and its advice, 1 to 16 CPUs, and each kernel's time and bytes
  scale      the standard step and an import on 1 to 16 cores; it needs no GPU

report.md, results.json and a log for each part go to $OUT (default: runs/gpu).
"""

import argparse
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from programs import BenchError

from gpu import fast, profile, right, sanitizer, scale
from gpu.commands import stop_all, was_stopped
from gpu.data import FULL, SMALL, TINY, Data
from gpu.host import Mode, find_host
from gpu.part import Part
from gpu.report import Report, Verdict

MOST_SECONDS = 560  # For a part, which must end within ten minutes.
MOST_EMULATED_SECONDS = 3600


class Plan(NamedTuple):
    run: Callable[[Part], None]
    weight: int  # Its claim on the time of --minutes.
    needs_gpu: bool = True


PLANS = {
    "right": Plan(right.run, 7),
    "sanitizer": Plan(sanitizer.run, 3),
    "fast": Plan(fast.run, 10),
    "profile": Plan(profile.run, 6),
    "scale": Plan(scale.run, 4, needs_gpu=False),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "bench/gpu.sh", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART")
    add("--minutes", type=float, help="for all parts together (default: under ten for each)")
    add("--cpu", action="store_true", help="rehearse without a GPU; implies --small")
    add("--small", action="store_true", help="use small data, whose times mean little")
    add("--graph", metavar="PRESET|FOLDER", help="for the standard workload (default: products-like)")
    arguments = parser.parse_intermixed_args()
    for name in arguments.parts:
        if name not in PLANS:
            parser.error(f"there is no part {name}; choose from {', '.join(PLANS)}")
    if arguments.minutes is not None and not arguments.minutes > 0:
        parser.error("--minutes must be above 0")
    arguments.parts = list(dict.fromkeys(arguments.parts or PLANS))
    return arguments


def run_parts(arguments: argparse.Namespace, out: Path, scratch: Path) -> Report:
    end = time.monotonic() + 60 * (arguments.minutes or float("inf"))
    host = find_host(arguments.cpu, scratch)
    small = arguments.small or arguments.cpu
    data = Data(scratch, TINY if host.mode is Mode.EMULATION else SMALL if small else FULL, arguments.graph)
    out.mkdir(parents=True, exist_ok=True)
    for name in PLANS:
        (out / f"{name}.log").unlink(missing_ok=True)
    report = Report(out, host, arguments.parts, is_small=data.sizes is not FULL)
    print(report.heading())

    waiting = []
    for name in arguments.parts:
        if host.mode is Mode.NONE and PLANS[name].needs_gpu:
            report.set_outcome(name, "the whole part", Verdict.NOT_RUN, "there is no GPU")
        else:
            waiting.append(name)
    most_seconds = MOST_EMULATED_SECONDS if host.mode is Mode.EMULATION else MOST_SECONDS
    for place, name in enumerate(waiting):
        # Time that a part does not use goes to those after it.
        share = PLANS[name].weight / sum(PLANS[later].weight for later in waiting[place:])
        seconds = min(most_seconds, share * (end - time.monotonic()))
        Part(name, seconds, host, data, report).run_whole(PLANS[name].run)
    return report


def main() -> None:
    arguments = parse_arguments()
    out = Path(os.environ.get("OUT") or "runs/gpu").resolve()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: stop_all())
    with tempfile.TemporaryDirectory(prefix="gnntrain-gpu-", ignore_cleanup_errors=True) as scratch:
        report = run_parts(arguments, out, Path(scratch))
    print(f"\n{report.markdown()}")
    if was_stopped():
        sys.exit(130)
    if faults := report.faults():
        raise BenchError(f"these failed or did not run: {faults}", f"see report.md and the logs in {out}")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"bench/gpu.sh: {error}")
