"""The colours can be told apart with colour blindness, and text can be read on them."""

import re
from itertools import combinations

import numpy as np
import pytest

from accelscope.drawing.colours import CATEGORIES, style_sheet

LIGHT, DARK = (
    dict(re.findall(r"--([\w-]+): #(\w{6})", half)) for half in style_sheet().split("@media")
)
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def to_xyz(channels):
    shares = np.array(list(channels)) / 255
    return TO_XYZ @ np.where(shares > 0.04045, ((shares + 0.055) / 1.055) ** 2.4, shares / 12.92)


def to_lab(channels):
    x, y, z = np.cbrt(to_xyz(channels) / TO_XYZ.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("theme", [LIGHT, LIGHT | DARK])
def test_text_has_the_contrast_that_wcag_asks_for(theme):
    pairs = [("on-category", name) for name in CATEGORIES]
    texts, grounds = ["text", "muted", "accent", "warning"], ["page", "panel", "band"]
    for pair in pairs + [(text, ground) for text in texts for ground in grounds]:
        dark, light = sorted(to_xyz(bytes.fromhex(theme[name]))[1] + 0.05 for name in pair)
        assert light / dark >= 4.5, pair


def test_categories_stay_apart_in_chromiums_simulation_of_colour_blindness(page):
    cv2 = pytest.importorskip("cv2")
    bars = (f"<div style='height:10px;background:#{LIGHT[name]}'></div>" for name in CATEGORIES)
    page.set_content(f"<body style='margin:0'>{''.join(bars)}")
    session = page.context.new_cdp_session(page)
    for deficiency in ["protanopia", "deuteranopia", "tritanopia"]:
        session.send("Emulation.setEmulatedVisionDeficiency", {"type": deficiency})
        shot = page.screenshot(clip={"x": 0, "y": 0, "width": 4, "height": 10 * len(CATEGORIES)})
        seen = cv2.imdecode(np.frombuffer(shot, np.uint8), cv2.IMREAD_COLOR)[5::10, 2, ::-1]
        assert bytes(seen[1]).hex() != LIGHT[CATEGORIES[1]], "nothing was simulated"
        colours = dict(zip(CATEGORIES, map(to_lab, seen), strict=True))
        for one, other in combinations(CATEGORIES, 2):
            assert np.linalg.norm(colours[one] - colours[other]) > 12, (deficiency, one, other)
