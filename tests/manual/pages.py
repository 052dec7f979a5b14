"""The manual's pages, and the blocks, commands and links in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for pattern in ("*.md", "docs/*.md", "examples/**/*.md")
    for path in sorted(ROOT.glob(pattern))
}

_FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r'^(?:\$ |    )?accelscope ((?:[^"\n]|"[^"]*")+)', re.MULTILINE)
_SYNOPSIS = re.compile(r"TRACE|BEFORE")


def blocks(text, language):
    return [code for name, code in _FENCED.findall(text) if name == language]


def prose(text):
    return _FENCED.sub("", text)


def commands(text):
    """The arguments of each accelscope command that is set off as code."""
    indented = [line for line in prose(text).splitlines() if line.startswith("    ")]
    code = "\n".join([*indented, *blocks(text, "console"), *blocks(text, "sh")])
    lines = [line for line in _COMMAND.findall(code) if not _SYNOPSIS.search(line)]
    return [tuple(shlex.split(line, comments=True)) for line in lines]


def links(text):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(text))


def anchors(text):
    headings = re.findall(r"^#+ (.+)", prose(text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def quoted_words(text):
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", prose(text)))))
