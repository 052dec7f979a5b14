"""The table that every format is read into."""

from dataclasses import dataclass, field

import polars as pl

COLUMNS = pl.Schema(
    {
        # The row that it is shown on, such as "AIV 3".
        "core": pl.String,
        # Stamps pair only within one of these: a core's share of one launch, or one of its blocks.
        "run": pl.Int64,
        "id": pl.Int64,
        "cycle": pl.UInt64,
        "pc": pl.UInt64,
        "entry": pl.UInt64,
        "block": pl.Int64,
        "physical_core": pl.Int64,
    }
)


@dataclass
class Stamps:
    parts: list[pl.DataFrame] = field(default_factory=list)
    # Whether the file shows what only an Ascend 950 has.
    is_950: bool = False
    overflowed_cores: int = 0
    skipped_blocks: int = 0
    # Lines and rows that begin as a stamp does, and cannot be read.
    damaged: int = 0
    notes: list[str] = field(default_factory=list)

    def add(self, part: pl.DataFrame) -> None:
        kept = {name: dtype for name, dtype in COLUMNS.items() if name in part.columns}
        self.parts.append(part.select(*kept).cast(pl.Schema(kept)))

    def table(self) -> pl.DataFrame:
        return pl.concat([COLUMNS.to_frame(), *self.parts], how="diagonal")
