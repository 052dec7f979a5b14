"""A comparison of two runs, as text, a page, Markdown, JSON or one CSV table."""

import html
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import polars as pl

from accelscope.analysis.attribution import NO_LAUNCH, NO_OPERATOR
from accelscope.analysis.comparison import Comparison, compare
from accelscope.analysis.per_step import HOST, KEYS, LAYERS, Run
from accelscope.render.output import records, stacked
from accelscope.render.parts import listing
from accelscope.render.report import DEFAULT_ROWS
from accelscope.render.text import Column, label, paragraph
from accelscope.trace.data import TraceData
from accelscope.wording.names import short_name, short_shapes, told_apart
from accelscope.wording.units import counted, duration, percent, printable

if TYPE_CHECKING:
    from accelscope.render.html.page import Page

_TITLES = {"idle": "Idle time", "operators": "Operators", "kernels": "Kernels", "copies": "Copies"}
# Changes below this share of a step are left out of the text.
_LEAST_SHOWN = 0.001
_TIMES = [
    Column("change", "change_ns", lambda ns: f"+{duration(ns)}" if ns > 0 else duration(ns)),
    Column("before", "before_ns", lambda ns: "(new)" if ns is None else duration(ns)),
    Column("after", "after_ns", lambda ns: "(gone)" if ns is None else duration(ns)),
]


class Diff:
    """How much slower or faster a step became, and what accounts for it."""

    def __init__(self, before: TraceData, after: TraceData, top: int = DEFAULT_ROWS) -> None:
        self.comparison: Comparison = compare(before, after)
        self._traces = {"before": before, "after": after}
        self._health = {"before": before.health, "after": after.health}
        self._top = top

    def failure(self, limit: float) -> str | None:
        """Why a gate that allows steps to be this much slower fails, if it does."""
        change = self.comparison.change
        if change is None:
            return self.headline()
        if change > limit and self.comparison.significant:
            return f"A step is {percent(change)} slower, above the limit of {100 * limit:g}%."
        return None

    def headline(self) -> str:
        found = self.comparison
        if found.change is None or not (found.before and found.after):
            return f"The runs cannot be compared: {found.problem}."
        unit = "A step" if found.before.source or found.after.source else "The run"
        times = f"{duration(found.before.step_ns)} to {duration(found.after.step_ns)}"
        if found.significant:
            way = "slower" if found.change > 0 else "faster"
            if 0 < 2 * found.after.step_ns < found.before.step_ns:  # "90% faster" undersells it
                times += f", {found.before.step_ns / found.after.step_ns:,.1f} times as fast"
            return f"{unit} is {percent(abs(found.change))} {way}: from {times}."
        noise = f", within the noise of {duration(found.noise_ns)}" if found.change else ""
        return f"No change: {unit.lower()} went from {times}{noise}."

    def to_dict(self) -> dict[str, Any]:
        found = self.comparison
        return {
            "summary": self.headline(),
            "comparable": found.problem is None,
            "before": _side(found.before),
            "after": _side(found.after),
            "change": found.change,
            "noise_ns": None if found.noise_ns is None else round(found.noise_ns),
            "significant": found.significant,
            "slow_left_out": found.slow_left_out,
            **{name: records(found.table(name)) for name in KEYS},
            "health": self._health,
        }

    def to_frame(self) -> pl.DataFrame:
        found = self.comparison
        runs = {"before_ns": found.before, "after_ns": found.after}
        step = {key: run and round(run.step_ns) for key, run in runs.items()}
        health = [
            {"name": name, f"{side}_count": float(count)}
            for side, counts in self._health.items()
            for name, count in counts.items()
        ]
        tables = {name: found.table(name) for name in KEYS}
        tables["step"] = pl.DataFrame([{"name": self.headline(), **step}])
        return stacked(tables | {"health": pl.DataFrame(health)})

    def to_text(self) -> str:
        opening = paragraph(self.headline(), "")
        opening += [line for remark in self._remarks() for line in paragraph(remark, rest="    ")]
        blocks = [opening, *(listing(*section, self._top) for section in self._sections())]
        return "\n\n".join("\n".join(block) for block in blocks)

    def to_html(self) -> str:
        """One page, which needs no other file."""
        return self._page().to_html()

    def to_markdown(self) -> str:
        lines = [f"**{_escaped(self.headline())}**", ""]
        lines += [f"- {_escaped(remark)}" for remark in self._remarks()]
        for title, columns, table in self._sections():
            lines += ["", f"### {title}", "", _cells([column.title for column in columns])]
            lines.append(_cells(["---" if column.is_text else "---:" for column in columns]))
            for row in table.head(self._top).iter_rows(named=True):
                lines.append(_cells([_cell(column, row[column.key]) for column in columns]))
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self._page().framed()

    def _page(self) -> "Page":
        from accelscope.render.html.diff import diff_page

        said = [self.headline(), *self._measures()]
        return diff_page(self.comparison, self._traces, said, self._sections(), self._top)

    def _remarks(self) -> Iterator[str]:
        yield from self._measures()
        for side, counts in self._health.items():
            if counts:
                yield f"health {side}: " + ", ".join(f"{n:,} {name}" for name, n in counts.items())

    def _measures(self) -> Iterator[str]:
        found = self.comparison
        for side, run in [("before", found.before), ("after", found.after)]:
            if run:
                steps = (
                    f"{counted(run.steps, 'step')} from {run.source}"
                    if run.source
                    else "the whole run"
                )
                spread = "" if run.spread_ns is None else f" ± {duration(run.spread_ns)}"
                where = f", on {', '.join(run.devices)}" if run.devices else ""
                yield f"{side}: {duration(run.step_ns)}{spread}, {steps}{where}"
        if found.slow_left_out:
            yield f"Left out, as they would hide this: {counted(found.slow_left_out, 'slow step')}."
        if found.change is not None and found.noise_ns is None:
            yield "With one measurement of each, noise cannot be told from change."

    def _sections(self) -> Iterator[tuple[str, list[Column], pl.DataFrame]]:
        before, after = self.comparison.before, self.comparison.after
        if self.comparison.problem or not (before and after):
            return
        for name, title in _TITLES.items():
            table = self.comparison.table(name)
            key = KEYS[name][0]
            if table[key].is_in([NO_LAUNCH, NO_OPERATOR]).all():
                continue
            changed = table.filter(pl.col("change_ns").abs() >= _LEAST_SHOWN * before.step_ns)
            shown = changed.with_columns(
                pl.when(pl.col(f"{side}_count") > 0).then(f"{side}_ns")
                for side in ("before", "after")
            )
            if name == "kernels":
                title = "Layers" if before.source == LAYERS else title
                names = pl.Series(told_apart(shown["name"].head(self._top)), dtype=pl.String)
                shown = shown.with_columns(
                    name=names.extend_constant(None, len(shown) - len(names)), whole_name="name"
                )
            title = "Host time by phase" if before.source == HOST else title
            columns = [*_TIMES, label(key, key, None if name == "kernels" else short_name)]
            if name == "operators" and shown["shapes"].is_not_null().any():
                columns.append(label("inputs", "shapes", short_shapes))
            if len(shown):
                yield title, columns, shown


def _side(run: Run | None) -> dict[str, Any] | None:
    if run is None:
        return None
    spread = None if run.spread_ns is None else round(run.spread_ns)
    timing = {"steps": run.steps, "step_ns": round(run.step_ns), "spread_ns": spread}
    return {**timing, "source": run.source, "devices": run.devices}


def _cells(texts: list[str]) -> str:
    return f"| {' | '.join(texts)} |"


def _cell(column: Column, value: Any) -> str:
    text = column.show(value)
    if not (column.is_text and text):
        return text
    # As code, a name makes no link, mention or markup.
    return "`" + printable(text[:100]).replace("`", "'").replace("|", "\\|") + "`"


def _escaped(text: str) -> str:
    plain = re.sub(r"([\\`*_\[\]|~$])", r"\\\1", html.escape(printable(text), quote=False))
    return re.sub(r"(@|#|:(?=//)|(?<=www)\.)", "\\1<!-- -->", plain)
