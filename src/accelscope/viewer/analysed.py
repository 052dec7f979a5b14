"""The page's questions that rest on analyses. A method's parameters are those of its request."""

import re
from functools import cache, cached_property

from accelscope.analysis.ranks import aligned
from accelscope.analysis.timeline import timeline
from accelscope.trace.errors import AccelscopeError
from accelscope.viewer.flame import flame
from accelscope.viewer.heat import heat
from accelscope.viewer.levels import pools
from accelscope.viewer.path import CriticalPath, step_during
from accelscope.viewer.quick import Quick
from accelscope.viewer.relations import Relations
from accelscope.viewer.scene import Json
from accelscope.viewer.summary import summary
from accelscope.viewer.tables import TABS, page, tabs, whole_table

_MOST_TABLE_ROWS = 2000


class Analysed:
    def __init__(self, quick: Quick) -> None:
        self.quick, self._scene, self._trace = quick, quick.scene, quick.scene.trace
        self._table = cache(lambda name: whole_table(self._trace, name))

    def on_one_clock(self) -> "Analysed":
        return Analysed(Quick(aligned(self._trace), self.quick.title))

    def nodes(self) -> list[Json]:
        if self.quick.outline.lacks_memory:
            self.quick.outline.add_memory(pools(self._trace))
        return self.quick.outline.to_json()

    def summary(self) -> Json:
        relations = Relations(self._scene, timeline(self._trace))
        return summary(self._scene, relations) | {"tabs": tabs(self._trace)}

    def relations(self, event: int) -> Json:
        return self._relations.of(self.quick.known(event))

    def path(self, step: str = "", begin: int = 0, finish: int = 0) -> Json:
        """Of this step, or the one in this view, or a typical one. `key` names it to `frame`."""
        view = self.quick.time(begin), self.quick.time(finish)
        number = int(step) if re.fullmatch(r"-?\d{1,18}", step) else None
        if number is None and step not in ("", "run"):
            raise AccelscopeError(f"The trace has no step {step!r}.")
        found = CriticalPath(self._scene, number if step else step_during(self._trace, *view))
        key = "run" if found.about["step"] is None else str(found.about["step"])
        self.quick.paths[key] = found.stretches
        return found.about | {"key": key}

    def table(self, name: str, rows: int, sort: str = "", descending: int = 1) -> Json:
        if name not in TABS:
            raise AccelscopeError(f"There is no table {name!r}.")
        return page(name, self._table(name), sort, bool(descending), min(rows, _MOST_TABLE_ROWS))

    def flame(self, focus: int = -1) -> Json:
        return flame(self._trace, focus)

    def heat(self, measure: str = "") -> Json:
        return heat(self._scene, measure)

    @cached_property
    def _relations(self) -> Relations:
        return Relations.for_events(self._scene)
