"""report.md and results.json. Each change replaces both whole, so a kill always leaves them readable."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

from summary import amount, markdown_table

from gpu.host import Host, Mode

Json = dict[str, Any]

MOST_NAMED = 24  # Of a part's steps that passed.


class Verdict(Enum):
    OK = "ok"
    LEFT_OUT = "left out"  # It does not apply here, which is no fault.
    UNFINISHED = "UNFINISHED"  # It is running, or was when the script was killed.
    FAILED = "FAILED"
    NOT_RUN = "NOT RUN"


@dataclass
class Findings:
    outcomes: dict[str, tuple[Verdict, str]] = field(default_factory=dict)  # By step, with a remark.
    sections: dict[str, str] = field(default_factory=dict)
    figures: Json = field(default_factory=dict)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return amount(seconds, "s") if seconds >= 1 else amount(1000 * seconds, "ms")


def cell(value: object, form: str = "") -> str:
    return "-" if value is None else format(value, form)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return markdown_table(rows, header)


class Report:
    def __init__(self, folder: Path, host: Host, parts: Sequence[str], is_small: bool) -> None:
        self.folder, self._host, self._is_small = folder, host, is_small
        self._parts = {name: Findings() for name in parts}
        self._lock = threading.RLock()
        self._save()

    def set_outcome(self, part: str, step: str, verdict: Verdict, remark: str = "") -> None:
        with self._lock:
            self._parts[part].outcomes[step] = verdict, remark
            self._save()
            if verdict is not Verdict.UNFINISHED:
                print(f"{part}, {step}: {verdict.value}" + (f" ({remark})" if remark else ""))

    def set_section(self, part: str, title: str, text: str, figures: object) -> None:
        with self._lock:
            self._parts[part].sections[title] = text
            self._parts[part].figures[title] = json.loads(json.dumps(figures))
            self._save()

    def faults(self) -> str:
        counts = {
            name: sum(verdict not in (Verdict.OK, Verdict.LEFT_OUT) for verdict, _ in part.outcomes.values())
            for name, part in self._parts.items()
        }
        return ", ".join(f"{count} of `{name}`" for name, count in counts.items() if count)

    def heading(self) -> str:
        host = self._host
        title, text = {
            Mode.GPU: (f"gnntrain on {host.gpu.split(',')[0]}", f"{host.gpu}."),
            Mode.CPU: ("Rehearsal on the CPU", "The CPU takes the GPU's place, so nothing here is of a GPU."),
            Mode.EMULATION: (
                "Rehearsal on an emulated GPU",
                "Nothing here is of a real GPU. The emulation's times are simulated, and therefore left out.",
            ),
            Mode.NONE: ("There is no GPU", f"The reason: {host.gpu}. `--cpu` rehearses without one."),
        }[host.mode]
        text += f"\nThe host has {len(host.cpus)} CPUs on {host.physical_cores} cores of {host.processor}."
        return f"# {title}\n\n{text}" + (" The data is small, so times mean little." * self._is_small)

    def markdown(self) -> str:
        blocks = [self.heading()]
        for name, part in self._parts.items():
            blocks += [f"## {name}", describe_outcomes(part) or "Not started."]
            blocks += [f"### {title}\n\n{text}" for title, text in part.sections.items()]
        return "\n\n".join(blocks) + "\n"

    def _save(self) -> None:
        host = self._host
        parts = {
            name: {
                "steps": {step: [verdict.value, remark] for step, (verdict, remark) in part.outcomes.items()},
                "figures": part.figures,
            }
            for name, part in self._parts.items()
        }
        about = {
            "mode": host.mode.value,
            "gpu": host.gpu,
            "processor": host.processor,
            "cpus": len(host.cpus),
        }
        results = json.dumps({**about, "small": self._is_small, "parts": parts}, indent=1) + "\n"
        draft = self.folder / "draft"
        for name, text in (("report.md", self.markdown()), ("results.json", results)):
            draft.write_text(text, encoding="utf-8")
            draft.replace(self.folder / name)


def describe_outcomes(part: Findings) -> str:
    """Faults come first, a line each. Steps that simply passed share the last line."""
    lines, passed = [], []
    order = list(Verdict)
    for step, (verdict, remark) in sorted(part.outcomes.items(), key=lambda item: -order.index(item[1][0])):
        if verdict is Verdict.OK and not remark:
            passed.append(step)
        else:
            lines.append(f"- {verdict.value}: {step}" + (f" ({remark})" if remark else ""))
    if passed:
        lines.append(f"- ok: {'; '.join(passed) if len(passed) <= MOST_NAMED else f'{len(passed)} steps'}")
    return "\n".join(lines)
