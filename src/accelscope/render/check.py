"""What `check` prints."""

from dataclasses import asdict
from typing import Any

import polars as pl

from accelscope.checks.problems import named
from accelscope.checks.verdict import Verdict
from accelscope.render.text import INDENT, paragraph
from accelscope.trace.health import MEANINGS
from accelscope.trace.metadata import Metadata
from accelscope.wording.units import counted

_PROBLEMS = pl.Schema({"problem": pl.String(), "ranks": pl.List(pl.Int64), "summary": pl.String()})


class Check:
    """The problems in a job's communication. It prints as a report."""

    def __init__(self, verdict: Verdict, metadata: Metadata, top: int = 5) -> None:
        self.problems = verdict.problems
        self.checked = verdict.checked
        self.notes = [*verdict.notes, *metadata.notes]
        self.health = {str(name): count for name, count in metadata.health.items() if count}
        self._top = top

    def __str__(self) -> str:
        return self.to_text()

    __repr__ = __str__

    def to_dict(self) -> dict[str, Any]:
        problems = [asdict(problem) for problem in self.problems]
        return {
            "problems": problems,
            "checked": self.checked,
            "health": self.health,
            "notes": self.notes,
        }

    def to_frame(self) -> pl.DataFrame:
        return pl.DataFrame([asdict(problem) for problem in self.problems], _PROBLEMS)

    def to_text(self) -> str:
        found = counted(len(self.problems), "problem") if self.problems else "No problems"
        operations, ranks = (counted(self.checked[f"{it}s"], it) for it in ("operation", "rank"))
        lines = [f"{found} in {operations} on {ranks}."]
        for number, problem in enumerate(self.problems[: self._top], 1):
            title = problem.problem.replace("_", " ").capitalize()
            title += f": {named(problem.ranks)}" if problem.ranks else ""
            lead = f"{number}. "
            lines += ["", *paragraph(title, lead), *paragraph(problem.summary, " " * len(lead))]
        if len(self.problems) > self._top:
            lines += ["", f"and {len(self.problems) - self._top:,} more; --top shows them"]
        counts = [f"{name}: {n:,} {MEANINGS.get(name, '')}" for name, n in self.health.items()]
        for title, remarks in (("Health", counts), ("Notes", self.notes)):
            lines += ["", title] if remarks else []
            lines += [line for it in remarks for line in paragraph(it, INDENT, INDENT * 2)]
        return "\n".join(lines)
