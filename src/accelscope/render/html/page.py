"""Fills the templates."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from accelscope.drawing.colours import style_sheet
from accelscope.render.html import lanes, limits
from accelscope.render.html.chapters import HEADINGS, Chapters
from accelscope.render.html.panels import Tile
from accelscope.render.report import health_sentences
from accelscope.wording.units import duration, percent

# A frame keeps the page's styles and the notebook's apart.
_FRAME = Markup(
    '<iframe title="accelscope" sandbox="allow-scripts" srcdoc="{}" '
    'style="width:100%;height:720px;border:0;resize:vertical"></iframe>'
)


@dataclass
class Page:
    title: str
    headline: str | None
    tiles: list[Tile]
    caveats: list[str]
    chapters: Chapters

    def to_html(self, with_links: bool = True) -> str:
        order = dict.fromkeys(
            [*(name for name in self.chapters if name not in HEADINGS), *HEADINGS]
        )
        chapters = {name: self.chapters[name] for name in order if self.chapters.get(name)}
        template = _environment().get_template("page.html")
        return template.render(page=self, chapters=chapters, with_links=with_links)

    def framed(self) -> str:
        """For a notebook, where a link within the page would load the notebook into the frame."""
        return str(_FRAME.format(self.to_html(with_links=False)))


def caveats(health: Mapping[str, int], notes: list[str]) -> list[str]:
    said = health_sentences(health) + notes
    if len(said) > limits.MOST_ROWS:
        said[limits.MOST_ROWS :] = [f"and {len(said) - limits.MOST_ROWS:,} more"]
    return said


def _asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "cell": limits.fitted,
        "sentence": lambda text: limits.fitted(text.strip(), limits.SENTENCE),
        "whole_name": lambda text: limits.fitted(text, limits.WHOLE_NAME),
        "duration": duration,
        "percent": percent,
        "macro_name": lambda part: "text" if isinstance(part, str) else type(part).__name__.lower(),
    }
    script = _asset("zoom.js")
    environment.globals |= {
        "style": Markup(style_sheet() + _asset("page.css") + _asset("timeline.css")),
        "script": Markup(script),
        "script_hash": b64encode(sha256(script.encode()).digest()).decode(),
        "lane_width": lanes.WIDTH,
    }
    return environment
