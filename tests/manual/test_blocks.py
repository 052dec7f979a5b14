"""The manual's Python, SQL and commands run, in a folder that has the files they name."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from accelscope.testing import build, kernel, launch, memcpy, step
from tests.manual.pages import PAGES, blocks, commands
from tests.support import run

# What a page's examples take as given.
GIVEN = {
    "docs/check.md": """
import struct
reports = [(2, struct.pack("<10QIii4x", 1000, 2000, 4, 4, 4, 4, 1, 1, 2, 2, 1, 2, 0))]
read_device, address, size = None, 1000, 2000
""",
    "docs/chrome-traces.md": """
import pathlib, polars as pl
from accelscope.readers.chrome.assembling import assemble
from accelscope.readers.chrome.fields import Fields
from accelscope.readers.chrome.scanning import scan
from accelscope.readers.protocol import Source, Wanted
path = pathlib.Path("dialect.json")
path.write_text('[{"ph": "X", "name": "a", "ts": 1, "dur": 2, "args": {"Engine": "DPU"}}]')
source, wanted = Source(path), Wanted()
""",
    "docs/layers.md": """
import numpy
image = numpy.zeros((1, 3, 32, 32), numpy.float32)
""",
}
INPUT = re.compile(r"[\w.*-]+(\.(parquet|gz|json|sqlite|csv)|/)")


def output_of(words):
    return words[words.index("-o") + 1] if "-o" in words else None


def shown_commands():
    """Each page's commands, as they can run here. Those that differ only in inputs run once."""
    for text in PAGES.values():
        for words in commands(text):
            if {"view", "NPU", "--self-test"} & set(words):  # only their options are checked
                yield (*words, "--help")
            elif words[0] == "record":
                yield (*words[: words.index("--")], "--", "true")
            else:
                output = output_of(words)
                yield tuple(
                    "input.gz" if INPUT.fullmatch(word) and word != output else word
                    for word in words
                )


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    """Formats are told by content, so this stands for any trace."""
    path, events = tmp_path_factory.mktemp("manual") / "trace.parquet", []
    for number in range(15):
        at = 1000 * number
        events += [step(at, at + 900, number), launch(at + 10, at + 20, number + 1)]
        events += [kernel(at + 30, at + 500, correlation=number + 1)]
        events += [memcpy(at + 500, at + 600, bytes=64)]
    build(events).save(path)
    return path


def provide(name, folder, trace):
    if name == "model.onnx":
        pytest.importorskip("onnx")
        from tests.graphs.models import classifier

        classifier(folder / name)
    elif INPUT.fullmatch(name):
        shutil.copy(trace, folder / name)


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if blocks(text, "python")])
def test_python(page, trace, tmp_path):
    code = "\n".join([GIVEN.get(page, ""), *blocks(PAGES[page], "python")])
    for name in set(re.findall(r'(?:load|GraphProfiler)\("(.+?)"', code)):
        provide(name, tmp_path, trace)
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_sql(trace):
    for text in PAGES.values():
        for sql in blocks(text, "sql"):
            assert len(run("query", trace, sql).stdout.splitlines()) > 1


@pytest.mark.parametrize("words", sorted(set(shown_commands())), ids=" ".join)
def test_command(words, trace, tmp_path):
    output = output_of(words)
    for name in set(words) - {output}:
        provide(name, tmp_path, trace)
    run(*words, cwd=tmp_path)
    if output and "--help" not in words:
        assert list(tmp_path.glob(f"{Path(output).stem.partition('{')[0]}*"))
