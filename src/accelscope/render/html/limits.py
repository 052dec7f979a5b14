"""How much of each thing a page holds. With all of them full at once, it is still under 2 MB."""

from markupsafe import Markup, escape

from accelscope.wording.units import printable

MOST_ROWS = 50
MOST_FINDINGS = 20
MOST_BARS = 256
# Of a timeline. A comparison has two, with half each.
MOST_SHAPES = 16_000
MOST_LABEL_BYTES = 350_000

# Bytes of one text, once escaped.
CELL, SENTENCE, WHOLE_NAME = 160, 700, 1500


def fitted(text: object, room: int = CELL) -> Markup:
    """As markup that shows this text and does nothing else, cut short if it needs more room."""
    whole = str(text)
    kept = whole[:room].encode(errors="replace").decode()
    while (size := len((shown := escape(printable(kept))).encode())) > room:
        kept = kept[: len(kept) * room // size]
    return shown if len(kept) == len(whole) else shown + "…"
