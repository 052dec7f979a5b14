"""A trace's events and metadata, as analyses take them."""

from functools import cached_property

import polars as pl

from accelscope.trace.kinds import Kind
from accelscope.trace.metadata import Device, Metadata
from accelscope.trace.schema import COLUMNS, as_text, conform


class TraceData:
    """Events stay where they are, in memory or on disk, until a query asks for some columns."""

    def __init__(
        self,
        source: pl.LazyFrame,
        metadata: Metadata,
        keep_alive: object = None,
        keeps_order: bool = False,
    ) -> None:
        # Only the columns that the source could fill. `scan` has them all.
        self.source = source
        self.metadata = metadata
        # The owner of any temporary files that `source` reads.
        self.keep_alive = keep_alive
        # Whether each query of `source` is sure to give its rows in the same order.
        self.keeps_order = keeps_order

    def scan(self) -> pl.LazyFrame:
        """Every event and column, lazily, with repeated text as categories."""
        return conform(self.source, COLUMNS)

    def of_kind(self, *kinds: Kind) -> pl.LazyFrame:
        return self.scan().filter(pl.col("kind").is_in([kind.value for kind in kinds]))

    @cached_property
    def events(self) -> pl.DataFrame:
        """Every event, in no particular order."""
        return as_text(self.scan()).collect()

    @property
    def devices(self) -> list[Device]:
        return self.metadata.devices

    @property
    def health(self) -> dict[str, int]:
        """The counts that are not zero."""
        return {str(name): count for name, count in self.metadata.health.items() if count}
