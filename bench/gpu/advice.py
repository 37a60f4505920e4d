"""Is the report right? Each stage is slowed in turn, and the first advice is then taken."""

from dataclasses import dataclass

from programs import path_setting

from gpu.host import Mode
from gpu.part import Part, StepError
from gpu.report import Json, Verdict, cell, table
from gpu.training import ON_HOST, STANDARD, Run, standard_settings, train

RUN_SECONDS = 45
LEAST_GAIN = 1.05


@dataclass(frozen=True)
class Case:
    stage: str
    steps: int
    settings: tuple[str, ...]


CASES = (
    Case("sample", 300, ("runtime.sampling=host", "runtime.sampler_threads=1")),
    Case("gather", 150, (*ON_HOST, "runtime.pushdown=true", "runtime.sampler_threads=4")),
    Case("transfer", 400, (*ON_HOST, "runtime.pushdown=false", "model.hidden=16", "sampler.fanout=[5,5]")),
    Case("launch", 2000, ("train.batch_size=16", "model.hidden=16", "sampler.fanout=[2,2,2]")),
    Case("compute", 200, ("model.hidden=1024",)),
)


def run_case(part: Part, case: Case, *advice: str) -> Run:
    wide = [path_setting("data.path", part.data.wide_graph(part))] if case.stage == "transfer" else []
    length = (f"train.epochs={case.steps}", f"train.max_steps={case.steps}")
    settings = (*standard_settings(part), *wide, *case.settings, *length, *advice)
    return train(part, STANDARD, *settings, seconds=RUN_SECONDS)


def check(part: Part, case: Case, results: dict[str, Json]) -> None:
    if part.host.mode is not Mode.GPU:
        raise StepError("it needs a GPU", Verdict.LEFT_OUT)
    before = run_case(part, case)
    report = before.utilization
    figures = results[case.stage] = {"verdict": report["bottleneck"], "utilization": report}
    for advice in report["advice"][:1]:
        after = run_case(part, case, *advice["set"])
        figures["advice"] = " ".join(advice["set"])
        figures["predicted"] = advice["predicted_speedup"]
        figures["measured"] = after.result["examples_per_second"] / before.result["examples_per_second"]
    rows = [
        [stage, each["verdict"], cell(each.get("advice"))]
        + [cell(each.get(gain), ".2f") for gain in ("predicted", "measured")]
        for stage, each in results.items()
    ]
    header = ("stage slowed", "verdict", "first advice", "predicted gain", "measured")
    part.show("The report's advice", table(header, rows), results)
    if figures["verdict"] != case.stage:
        raise StepError(f"the verdict is {figures['verdict']}")
    if figures.get("measured", 0) < LEAST_GAIN:
        raise StepError("the first advice gains nothing, or there is none")


def run(part: Part) -> None:
    results: dict[str, Json] = {}
    for case in CASES:
        part.attempt(f"a slow {case.stage}", check, part, case, results)
