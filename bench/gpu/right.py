"""Is it right? doctor and the GPU's tests, each with the GPU to itself, and then the command line."""

import re

from gpu import command_line
from gpu.host import BUILD, GNNTRAIN, Mode
from gpu.part import ANY_STATUS, Part, StepError
from gpu.report import Verdict

# However long doctor and the tests hang, the rest of the part's time is the command line's.
DOCTOR_SHARE, TESTS_SHARE = 0.25, 0.6


def doctor(part: Part) -> None:
    ended = part.run(GNNTRAIN, "doctor", seconds=DOCTOR_SHARE * part.seconds_left(), statuses=ANY_STATUS)
    part.show("doctor", f"```\n{ended.output[:4000].rstrip()}\n```", ended.output)
    part.check(ended)


def tests(part: Part) -> str:
    rehearses = part.host.mode is Mode.CPU
    ended = part.run(
        BUILD / "tests/gnntrain-tests",
        "--test-suite=gpu",
        "--duration",
        "--no-colors",
        seconds=TESTS_SHARE * part.seconds_left(),
        statuses=ANY_STATUS,
        variables={} if rehearses else {"GNNTRAIN_REQUIRE_GPU": "1"},
    )
    if ended.status != 0 and (names := re.findall(r"^TEST CASE: +(.*)", ended.output, re.MULTILINE)):
        raise StepError(f"status {ended.status}; see the log for: {'; '.join(dict.fromkeys(names))[:1000]}")
    part.check(ended)
    counts = re.search(r"test cases: *\d+ \| *(\d+) passed", ended.output)
    if not counts or int(counts[1]) == 0:
        raise StepError("no test ran")
    if rehearses:
        raise StepError(f"{counts[1]} tests need a GPU", Verdict.LEFT_OUT)
    skipped = (ended.output + ended.errors).count("[skipped]")
    return f"{counts[1]} passed" + (f", {skipped} of them in part skipped" if skipped else "")


def run(part: Part) -> None:
    part.attempt("doctor", doctor, part)
    part.attempt("the GPU's tests", tests, part)
    command_line.run(part)
