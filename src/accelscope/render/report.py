"""The report on a trace, as text, a page, JSON or one CSV table.

The analyses load only for a trace that has events, which keeps an empty recording quick.
"""

from collections.abc import Container, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from accelscope.render.output import records, stacked
from accelscope.render.text import INDENT, paragraph
from accelscope.trace.data import TraceData
from accelscope.trace.health import MEANINGS
from accelscope.trace.kinds import WORK, Kind, Role

if TYPE_CHECKING:
    from accelscope.findings.summary import Summary
    from accelscope.render.html.page import Page

DEFAULT_ROWS = 10
NO_WORK = "The trace has no device work."
_SHORT_ROWS = 5
_SHORT_OPERATIONS = 500_000
_KEYS = {"device_time": "devices"}


class Report:
    """What accelscope has to say of a trace. It prints as text, and shows in a notebook."""

    def __init__(self, trace: TraceData, top: int | None = None) -> None:
        self._trace = trace
        self._top = top

    def to_text(self) -> str:
        return self._text(short=False)

    def to_html(self) -> str:
        """One page, which needs no other file."""
        return self._page().to_html()

    def to_dict(self) -> dict[str, Any]:
        from accelscope.findings.ranking import verdict
        from accelscope.render.job import missing

        summary = self._summary
        return {
            "program": self._trace.metadata.program,
            **{key: records(table) for key, table in self._tables().items()},
            **({"missing_ranks": missing(summary)} if summary else {}),
            "not_checked": (summary.verdict if summary else verdict(self._trace)).silent,
            "health": self._trace.health,
            "notes": self._notes(),
        }

    def to_frame(self) -> pl.DataFrame:
        """All tables in one, whose `table` column says which a row belongs to."""
        tables = self._tables()
        # The kernels go first, as their columns are the ones most wanted.
        tables = {"kernels": tables["kernels"], **tables}
        health = list(self._trace.health.items())
        tables["health"] = pl.DataFrame(health, {"name": str, "count": int}, orient="row")
        tables["notes"] = pl.DataFrame({"name": self._notes()}, {"name": str})
        return stacked(tables)

    @cached_property
    def _summary(self) -> "Summary | None":
        return summary_of_ranks(self._trace)

    def _page(self) -> "Page":
        from accelscope.render.html.report import report_page

        return report_page(self._trace, self._summary, self._notes(), self._top)

    def _tables(self) -> dict[str, pl.DataFrame]:
        from accelscope.analysis.job.digest import communicates
        from accelscope.findings.tables import TABLES
        from accelscope.render import layout

        further = self._summary or communicates(self._trace)
        names = layout.TABLES + (layout.COMMUNICATION_TABLES if further else [])
        return {_KEYS.get(name, name): TABLES[name](self._trace) for name in names}

    def _notes(self) -> list[str]:
        return notes_of(self._trace, self._summary)

    def _text(self, short: bool) -> str:
        if self._summary is None:
            blocks = _blocks(
                self._trace, _SHORT_ROWS if short else self._top or DEFAULT_ROWS, short
            )
        else:
            from accelscope.render import job

            blocks = job.job_blocks(self._summary, self._top, short)
        notes = self._notes()
        if self._summary and len(notes) > (most := self._top or _SHORT_ROWS):
            notes[most:] = [f"and {len(notes) - most:,} more"]
        return _joined([*blocks, _health(self._trace), _note_lines(notes)])

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self._page().framed()


class SummaryReport(Report):
    """The same of ranks whose events are not at hand. `tables` are those that the summary has."""

    def __init__(self, summary: "Summary", tables: Container[str], top: int | None) -> None:
        super().__init__(TraceData(pl.LazyFrame(), summary.metadata), top)
        self._summary, self._names = summary, tables

    def _tables(self) -> dict[str, pl.DataFrame]:
        from accelscope.render import layout

        assert self._summary is not None
        names = [name for name in layout.TABLES if name in self._names]
        names += layout.COMMUNICATION_TABLES
        return {_KEYS.get(name, name): self._summary.table(name) for name in names}


def summary_of_ranks(trace: TraceData) -> "Summary | None":
    """None unless it has several."""
    if is_empty(trace):
        return None
    from accelscope.analysis.job.digest import ranks_of
    from accelscope.findings.summary import summary_of

    return summary_of(trace) if len(ranks_of(trace)) > 1 else None


def notes_of(trace: TraceData, summary: "Summary | None") -> list[str]:
    if summary is None:
        return list(trace.metadata.notes)
    from accelscope.readers.surveying import SKIPPED_NOTE
    from accelscope.render.job import job_notes

    # These come first, since a screen may not hold them all.
    notes = sorted(trace.metadata.notes, key=lambda note: not note.startswith(SKIPPED_NOTE))
    return job_notes(summary) + notes


def health_sentences(health: Mapping[str, int]) -> list[str]:
    return [f"{name}: {count:,} {MEANINGS.get(name, '')}" for name, count in health.items()]


def short_report(trace: TraceData) -> str:
    """About one screen, for the end of a recording."""
    if is_empty(trace) or not _has_too_many_operations(trace):
        return Report(trace)._text(short=True)
    from accelscope.render import sections

    blocks = [each(trace, _SHORT_ROWS) for each in (sections.device_section, sections.call_section)]
    blocks.append(["Matching this much communication takes a while. `accelscope report` does it."])
    return _joined([*blocks, _health(trace), _note_lines(trace.metadata.notes)])


def _has_too_many_operations(trace: TraceData) -> bool:
    from accelscope.analysis.selectors import IS_COMMUNICATION, has_role
    from accelscope.analysis.timeline import timeline

    sites = timeline(trace).sites
    count = sites.filter(IS_COMMUNICATION | has_role(Role.COMMUNICATE))["count"].sum()
    return count > _SHORT_OPERATIONS and sites["rank"].n_unique() > 1


def _joined(blocks: list[list[str]]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block)


def is_empty(trace: TraceData) -> bool:
    return trace.source.head(1).select("kind").collect().is_empty()


def has_work(trace: TraceData) -> bool:
    if is_empty(trace):
        return False
    from accelscope.analysis.timeline import timeline

    return not set(timeline(trace).sites["kind"].unique()).isdisjoint([*WORK, Kind.LAYER])


def _blocks(trace: TraceData, top: int, short: bool) -> list[list[str]]:
    blocks = []
    if not is_empty(trace):
        from accelscope.render import layout

        blocks = [section(trace, top) for section in (layout.SHORT if short else layout.FULL)]
    return blocks if has_work(trace) else [[NO_WORK], *blocks]


def _health(trace: TraceData) -> list[str]:
    lines = [
        line for text in health_sentences(trace.health) for line in paragraph(text, rest=INDENT * 2)
    ]
    return ["Health", *lines] if lines else []


def _note_lines(notes: list[str]) -> list[str]:
    lines = [line for note in notes for line in paragraph(note, rest=INDENT * 2)]
    return ["Notes", *lines] if lines else []
