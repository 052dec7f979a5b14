"""The texts that records name by id, and the facts that each process states."""

import struct
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.spool.files import look_at, record_files
from accelscope.trace.schema import LABEL

ENTRY = struct.Struct("=QQ")

# facts[topic][subject][key]
Facts = defaultdict[str, defaultdict[int, dict[str, str]]]


class Texts:
    """One table serves all processes: a forked child uses ids that only its parent defined."""

    def __init__(self) -> None:
        self._by_id: dict[int, str] = {}
        self._not_text: dict[int, bytes] = {}
        self._facts: defaultdict[Path, Facts] = defaultdict(
            lambda: defaultdict(lambda: defaultdict(dict))
        )
        self._offsets: dict[Path, int] = {}
        self._finished: set[Path] = set()

    def catch_up(self, process_folder: Path) -> None:
        """Call after looking at records: a text is always written before a record that uses it."""
        for path in record_files(process_folder, "text.*"):
            if path not in self._finished and (file := look_at(path)):
                self._take(file.read(self._offsets.get(path, 0)).tobytes(), process_folder)
                self._offsets[path] = file.used
                if file.sealed:
                    self._finished.add(path)

    def facts(self, process_folder: Path) -> Facts:
        return self._facts[process_folder]

    def get(self, text_id: int) -> str | None:
        return self._by_id.get(text_id)

    def data(self, text_id: int) -> bytes | None:
        """Exactly what the probe gave, which need not be text."""
        text = self._by_id.get(text_id)
        return None if text is None else self._not_text.get(text_id) or text.encode()

    def column(
        self,
        ids: NDArray[np.uint64],
        convert: Callable[[str], str | None] = str,
        dtype: pl.DataType = LABEL,
    ) -> pl.Series:
        """The text for each id, null for 0. `convert` sees each distinct text once."""
        texts = self._by_id
        return per_distinct(ids, lambda id_: convert(texts[id_]) if id_ in texts else None, dtype)

    def _take(self, data: bytes, process_folder: Path) -> None:
        at = 0
        while at + ENTRY.size <= len(data):
            text_id, length = ENTRY.unpack_from(data, at)
            at += ENTRY.size
            text = data[at : at + length].decode(errors="replace")
            if "\N{REPLACEMENT CHARACTER}" in text:
                self._not_text[text_id] = data[at : at + length]
            at += (length + 7) // 8 * 8
            if text_id:
                self._by_id[text_id] = text
            elif text.count("\t") >= 3:
                topic, subject, key, value = text.split("\t", 3)
                self._facts[process_folder][topic][int(subject)][key] = value


def per_distinct(
    keys: NDArray[np.integer], value_of: Callable[[int], object], dtype: pl.DataType = LABEL
) -> pl.Series:
    """A column of `value_of(key)`, which is called once for each distinct key."""
    column = pl.Series(np.ascontiguousarray(keys))
    distinct = column.unique().sort()
    values = pl.Series([value_of(key) for key in distinct.to_list()], dtype=dtype)
    if len(values) == 1:
        return values.new_from_index(0, len(column))
    return values.gather(np.searchsorted(distinct.to_numpy(), column.to_numpy()))
