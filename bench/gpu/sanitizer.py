"""compute-sanitizer on doctor, which runs every op, and on short runs of the command line.

Not on the tests, whose stand-in raises SIGSEGV on purpose. The checks go side by side, with all of the time.
"""

import re
from concurrent.futures import ThreadPoolExecutor

from gpu.host import GNNTRAIN, Mode
from gpu.part import ANY_STATUS, Part, StepError, last_words
from gpu.report import Verdict
from gpu.training import new_folder, train_command

TOOLS = ("memcheck", "racecheck", "synccheck")
CONFIGS = ("pca", "gat", "rgcn")  # For memcheck alone.
# racecheck makes these kernels of cuBLAS fault unless it checks them too, and then reports races within them.
CUBLAS_KERNELS = ("nvjet", "sm90_xmma")


def races_within_cublas(text: str) -> int:
    """Each report names the places of two accesses, or more."""
    reports = [re.findall(r" access at (.*)", each) for each in text.split("Race reported between")[1:]]
    return sum(
        bool(places) and all(place.startswith(CUBLAS_KERNELS) for place in places) for places in reports
    )


def check(part: Part, tool: str, *command: object) -> str:
    program = part.host.find_tool("compute-sanitizer", "COMPUTE_SANITIZER")
    if program is None and part.host.mode is not Mode.GPU:
        raise StepError("it needs a GPU", Verdict.LEFT_OUT)
    if program is None:
        raise StepError("there is no compute-sanitizer; set COMPUTE_SANITIZER to it")
    # cuBLAS may overrun what we give it, but its own barriers are NVIDIA's affair, and slow to check.
    names = {"memcheck": (), "racecheck": ("gnntrain", *CUBLAS_KERNELS), "synccheck": ("gnntrain",)}[tool]
    options = ["--tool", tool, *(word for name in names for word in ("--kernel-name", f"kns={name}"))]
    options += ["--print-limit", "0" if tool == "racecheck" else "20"]
    ended = part.run(program, *options, *command, seconds=part.seconds_left(), statuses=ANY_STATUS)
    said = re.findall(r"^========= (\S.*)", ended.output + ended.errors, re.MULTILINE)
    said = [line for line in said if line != "COMPUTE-SANITIZER"]
    summary = next((line for line in said if re.match(r"(ERROR|RACECHECK) SUMMARY: \d", line)), None)
    theirs = races_within_cublas(ended.output + ended.errors)
    if summary is None or int(summary.split()[2]) != theirs or ended.status != 0:
        first = said[0][:300] if said and said[0] != summary else last_words(ended)
        raise StepError(f"status {ended.status}, {summary or 'no summary'}: {first}")
    return f"{summary}, all within cuBLAS" if theirs else summary


def check_training(part: Part, name: str) -> str:
    settings = [*part.data.sizes.settings, "train.max_steps=4", "runtime.threads=2"]
    config = part.data.configs() / f"{name}.yaml"
    return check(part, "memcheck", *train_command(config, settings, part.host.device, new_folder(part)))


def run(part: Part) -> None:
    with ThreadPoolExecutor(len(TOOLS) + 1) as pool:
        for tool in TOOLS:
            pool.submit(part.attempt, f"{tool} on doctor", check, part, tool, GNNTRAIN, "doctor", "--quick")
        for name in CONFIGS:
            pool.submit(part.attempt, f"memcheck on {name}.yaml", check_training, part, name)
