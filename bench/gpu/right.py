"""Is it right? doctor, the tests that touch the GPU, and then the command line."""

import re
from concurrent.futures import ThreadPoolExecutor

from gpu import command_line
from gpu.host import BUILD, GNNTRAIN, Mode
from gpu.part import ANY_STATUS, Part, StepError
from gpu.report import Verdict

TESTS = (BUILD / "tests/gnntrain-tests", "--test-suite=gpu", "--no-colors")
TESTS_AT_ONCE = 4
# Of the time that is left, so that one which hangs does not take it all.
DOCTOR_SHARE, TEST_SHARE = 0.25, 0.5


def doctor(part: Part) -> None:
    ended = part.run(GNNTRAIN, "doctor", seconds=DOCTOR_SHARE * part.seconds_left(), statuses=ANY_STATUS)
    part.show("doctor", f"```\n{ended.output[:4000].rstrip()}\n```", ended.output)
    part.check(ended)


def one_test(part: Part, number: int, name: str) -> None:
    if part.host.mode is Mode.EMULATION and name.startswith("on a real GPU"):
        raise StepError("it is too large for the emulator", Verdict.LEFT_OUT)
    variables = {} if part.host.mode is Mode.CPU else {"GNNTRAIN_REQUIRE_GPU": "1"}
    options = (f"--first={number}", f"--last={number}", "--duration")
    ended = part.run(*TESTS, *options, seconds=TEST_SHARE * part.seconds_left(), variables=variables)
    if f" s: {name}\n" not in ended.output:
        raise StepError("it did not run")
    if skipped := re.search(rf"\[skipped\] {re.escape(name)}: (.*)", ended.output):
        raise StepError(skipped[1], Verdict.LEFT_OUT)


def tests(part: Part) -> str:
    """Each has a process of its own, because after a fault on the GPU every later call there fails too."""
    listing = part.run(*TESTS, "--list-test-cases", seconds=30).output
    names = re.split(r"^=+\n", listing, flags=re.MULTILINE)[1].splitlines()
    if not names:
        raise StepError("there are none")
    with ThreadPoolExecutor(min(TESTS_AT_ONCE, len(part.host.cpus))) as pool:
        jobs = [
            pool.submit(part.attempt, f"test: {name}", one_test, part, number, name)
            for number, name in enumerate(names, start=1)
        ]
    return f"{sum(job.result() for job in jobs)} of {len(names)} passed"


def run(part: Part) -> None:
    part.attempt("doctor", doctor, part)
    part.attempt("going through the GPU's tests", tests, part)
    command_line.run(part)
