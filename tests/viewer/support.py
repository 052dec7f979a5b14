"""A running `accelscope view`, a trace for it, and a user's hands on its page."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlencode, urlsplit

from accelscope.testing import builders as events
from accelscope.trace.metadata import Device, Metadata
from tests.support import ACCELSCOPE

EPOCH = 1_800_000_000_000_000_001
US = 1000
STEP = 10_000 * US
STEPS = 4


def training():
    """Each step waits 6 ms for its data, and then runs a product and a ReLU."""
    rows = []
    for number in range(STEPS):

        def at(*times, number=number):
            return [EPOCH + number * STEP + time * US for time in times]

        product, relu = 2 * number + 1, 2**63 + number
        rows += [
            events.step(*at(0, 10_000), number),
            events.operator(*at(10, 6000), "next batch", role="data_loading"),
            events.frame(*at(6000, 9000), "train.py(12): forward"),
            events.operator(*at(6100, 7000), "aten::linear"),
            events.operator(*at(6200, 6900), "aten::mm", shapes="[[8, 4], [4, 2]]"),
            events.launch(*at(6300, 6800), product),
            events.kernel(*at(6850, 8850), "gemm", correlation=product, args='{"tile": [64, 8]}'),
            events.operator(*at(7100, 7500), "aten::relu"),
            events.launch(*at(7200, 7400), relu),
            events.kernel(*at(8850, 9350 + 100 * number), "relu", correlation=relu),
            events.wait(*at(9010, 9900)),
            events.allocation(*at(6150), 0x1000 * (number + 1), 1 << 20),
        ]
    return events.build(rows, metadata=Metadata(devices=[Device(0, "Test GPU")]))


@dataclass
class Server:
    address: str
    process: subprocess.Popen

    @property
    def port(self):
        return urlsplit(self.address).port

    @property
    def token(self):
        return parse_qs(urlsplit(self.address).query)["token"][0]

    def get(self, path, method="GET", **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def ask(self, question, **parameters):
        response = self.get(f"/{self.token}/api/{question}?{urlencode(parameters)}")
        assert response.status == 200, response.text
        return json.loads(response.text)


@contextmanager
def serving(*arguments, browser=None, **settings):
    command = [ACCELSCOPE, "view", *map(str, arguments), *([] if browser else ["--no-browser"])]
    env = os.environ | settings | ({"BROWSER": browser} if browser else {})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env=env, **pipes) as process:
        try:
            address = process.stdout.readline().strip()
            assert address, process.stderr.read()
            yield Server(address, process)
        finally:
            process.terminate()
        assert "Traceback" not in (errors := process.stderr.read()), errors
    assert process.returncode in (-signal.SIGTERM, 128 + signal.SIGTERM)


class User:
    def __init__(self, page, address):
        self.page = page
        page.goto(address)
        self.wait()

    def wait(self):
        """Until everything on the page is up to date."""
        self.page.locator("[aria-busy=true]").first.wait_for(state="detached")

    def state(self, key):
        script = """async (key) => {
            const main = document.querySelector("script").src;
            return (await import(new URL("state.js", main))).state[key];
        }"""
        return self.page.evaluate(script, key)

    def point(self, track, time, lane=0):
        """The place on screen of a time on the track with this title."""
        canvas = self.page.locator("#tracks").bounding_box()
        label = self.page.locator(".label", has=self.page.get_by_text(track, exact=True))
        begin, finish = self.state("view")
        x = canvas["x"] + (time - begin) / (finish - begin) * canvas["width"]
        return x, label.first.bounding_box()["y"] + 11 + 18 * lane

    def click(self, track, time, lane=0):
        self.page.mouse.click(*self.point(track, time, lane))

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()

    def pixels(self, x, y, width=1):
        """The red, green, blue and alpha that the canvas has along a line of the screen."""
        self.wait()
        script = """async (canvas, [x, y, width]) => {
            await new Promise(requestAnimationFrame);
            const box = canvas.getBoundingClientRect();
            const copy = new OffscreenCanvas(width, 1).getContext("2d");
            copy.drawImage(canvas, -Math.floor(x - box.x), -Math.floor(y - box.y));
            return [...copy.getImageData(0, 0, width, 1).data];
        }"""
        values = self.page.locator("#tracks").evaluate(script, [x, y, width])
        return [tuple(values[at : at + 4]) for at in range(0, len(values), 4)]
