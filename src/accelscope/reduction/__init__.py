"""Reduces each rank's files to something small, on local cores or on a cluster."""

from accelscope.reduction.reducing import Reduction, reduce_ranks

__all__ = ["Reduction", "reduce_ranks"]
