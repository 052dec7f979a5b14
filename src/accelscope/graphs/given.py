"""Shapes and input files as a command line gives them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from accelscope.graphs.inputs import EVERY_INPUT
from accelscope.graphs.protocol import Arrays, Input
from accelscope.trace.errors import GraphError

_SIZES = r"\d{1,12}(?:(?:\s*[x,×*]\s*|\s+)\d{1,12})*"  # noqa: RUF001
# NAME=1x3, and benchmark_app's NAME[1,3]. The name may be left out.
_SHAPE = re.compile(
    rf"\s*(?:(?P<name>[^=\[(,]+?)\s*(?:=|(?=[\[(])))?\s*[\[(]?\s*(?P<sizes>{_SIZES})\s*,?\s*[\])]?"
    r"\s*(?:[,;]|$)",
    re.IGNORECASE,
)
# The key of an array that came with no name.
UNNAMED = ""


def shapes_in(texts: Iterable[str]) -> dict[str, tuple[int, ...]]:
    shapes = {}
    for text in texts:
        for part in re.split(r"(?<=[\])])\s*[,;]?|[,;](?=[^,;=]*=)|;", text):
            if not (part.strip() or not text.strip()):
                continue
            if not (found := _SHAPE.fullmatch(part)):
                raise GraphError(f"Cannot read {text!r} as a shape. Write 1x128, or NAME=1x128.")
            sizes = tuple(map(int, re.findall(r"\d+", found["sizes"])))
            shapes[found["name"] or EVERY_INPUT] = sizes
    return shapes


def arrays_in(texts: Iterable[str]) -> Arrays:
    """Each is FILE.npz, FILE.npy or NAME=FILE.npy. Nothing in them is unpickled."""
    arrays: Arrays = {}
    for text in texts:
        is_named = "=" in text and not Path(text).exists()
        name, file = text.split("=", 1) if is_named else (UNNAMED, text)
        try:
            loaded = np.load(Path(file).expanduser())
            arrays |= {name: loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        except OSError as error:
            raise GraphError(f"Cannot read {file}: {error.strerror}.") from error
        except (ValueError, EOFError, BadZipFile) as error:
            raise GraphError(f"{file} is not a whole .npy or .npz file of numbers.") from error
    return arrays


def with_names(arrays: Arrays, declared: Sequence[Input]) -> Arrays:
    if UNNAMED not in arrays:
        return arrays
    if len(declared) != 1:
        names = ", ".join(repr(each.name) for each in declared)
        raise GraphError(
            f"Say which input the array is for, as NAME=FILE.npy. The model has {names}."
        )
    return {declared[0].name: arrays[UNNAMED]}
