"""Events as JSON text. What many share is encoded once, and only the rest for each."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array
from accelscope.analysis.gathering import fingerprints
from accelscope.analysis.loops.interning import Interner
from accelscope.readers.chrome.own import KEYS
from accelscope.render.export import joining
from accelscope.render.export.buffers import Buffers

_SAMPLE = 256
_LONGEST_NUMBER = 21
_LONGEST_ESCAPE = 6


@dataclass(frozen=True)
class Piece:
    """A part of each row: `prefix` and the value, or nothing where that is null."""

    prefix: str
    values: pl.Series
    form: int = joining.SIGNED
    # For the forms whose values are numbers of these texts.
    texts: pl.Series | None = None


class Forms:
    """A batch's events, by what they have in common apart from their times and ids."""

    def __init__(self, events: pl.DataFrame) -> None:
        filled = [column for column in events if column.null_count() < len(column)]
        self._varying = [column for column in filled if _varies(column)]
        shared = events.drop(column.name for column in self._varying)
        numbers, first = Interner().numbers(fingerprints(as_integers(shared)))
        self._numbers, self.table = pl.Series(numbers), shared[first]

    def piece(self, *texts: str | pl.Expr) -> Piece:
        """These, joined, as they are for each event's row of `table`."""
        parts = (pl.lit(each) if isinstance(each, str) else each for each in texts)
        joined = self.table.with_columns(text=pl.concat_str(parts, ignore_nulls=True))["text"]
        return Piece("", self._numbers, joining.TEXT, joined)

    def member(self, column: str, key: str | None = None) -> pl.Expr:
        """Such as `,"bytes":64`, or null."""
        key, value = key or KEYS.get(column, column), pl.col(column)
        text = pl.struct(value.alias(key)).struct.json_encode().str.slice(1).str.strip_suffix("}")
        if self.table.schema[column].is_float():
            # JSON has no number for some.
            word = f'"{key}":"' + value.cast(pl.String) + '"'
            text = pl.when(value.is_finite()).then(text).otherwise(word)
        return pl.when(value.is_not_null()).then("," + text)

    def first_member(self) -> pl.Expr:
        """One that every event has, with no comma before it."""
        return self.member("kind").str.slice(1).fill_null('"kind":null')

    def members(self, without: list[str]) -> tuple[list[pl.Expr], list[Piece]]:
        """All columns but these: texts for `piece`, and the pieces of those that vary."""
        shared = self.table.drop(without, strict=False)
        texts = [self.member(each.name) for each in shared if each.null_count() < len(each)]
        return texts, [_own_piece(each) for each in self._varying if each.name not in without]


def joined(pieces: list[Piece], buffers: Buffers) -> tuple[Array, Array]:
    """The bytes of all rows, and where each ends."""
    count = len(pieces[0].values)
    values = buffers.take(8 * len(pieces) * count).view(np.int64).reshape(len(pieces), count)
    known = buffers.take(values.size).reshape(values.shape)
    texts, room = [pl.Series([piece.prefix for piece in pieces])], 1
    for row, piece in enumerate(pieces):
        values[row] = piece.values.fill_null(0).to_numpy()
        known[row] = piece.values.is_not_null().to_numpy()
        room += count * (len(piece.prefix) + _LONGEST_NUMBER)
        if piece.texts is not None:
            length = int(piece.texts.str.len_bytes().to_numpy()[values[row]].sum())
            room += length * (_LONGEST_ESCAPE if piece.form == joining.QUOTED else 1)
            values[row] += sum(map(len, texts))
            texts.append(piece.texts)
    every_text = pl.concat([*texts, pl.Series([" "])])
    bounds = np.append(0, np.cumsum(every_text.str.len_bytes().to_numpy(), dtype=np.int64))
    out, ends = buffers.take(room), np.empty(count, np.int64)
    forms = np.array([piece.form for piece in pieces])
    joining.join(out, ends, forms, values, known, every_text.str.join().cast(pl.Binary)[0], bounds)
    return out[: ends[-1] if count else 0], ends


def _varies(column: pl.Series) -> bool:
    if column.dtype == pl.String or column.name.endswith("_ns"):
        return True
    sample = column.gather_every(len(column) // _SAMPLE + 1)
    return column.dtype in (pl.Int64, pl.UInt64) and sample.n_unique() > _SAMPLE // 8


def as_integers(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        (pl.selectors.float() + 0.0).reinterpret(dtype=pl.Int64),
        pl.col(pl.Int32).cast(pl.Int64),
        pl.col(pl.UInt64).reinterpret(dtype=pl.Int64),
        pl.selectors.boolean().cast(pl.UInt8),
    )


def _own_piece(column: pl.Series) -> Piece:
    prefix = f',"{KEYS.get(column.name, column.name)}":'
    if column.dtype != pl.String:
        return Piece(
            prefix, column, joining.UNSIGNED if column.dtype == pl.UInt64 else joining.SIGNED
        )
    numbers = pl.int_range(len(column), eager=True).set(column.is_null(), None)
    return Piece(prefix, numbers, joining.QUOTED, column.fill_null(""))
