# cython: boundscheck=False, wraparound=False, initializedcheck=False, infer_types=True
"""Sorts each track's events into stacks, in which any two are either nested or apart."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Other viewers count depth in a byte.
DEEPEST = 250
# An event tries this many stacks, and then one more in turn, so the work stays linear.
FIRST_CHOICES = 16


def stack(start: Array, end: Array, bounds: Array) -> tuple[Array, Array, Array, Array]:
    """Each event's stack and depth in it, and each stack's track and height.

    Track t is the rows from bounds[t] up to bounds[t + 1], by start and then longest first.
    """
    count = len(start)
    stack_of, depth = np.empty(count, np.int32), np.empty(count, np.uint8)
    track_of, height = np.empty(count, np.int32), np.empty(count, np.int32)
    top, parent = np.empty(count, np.int32), np.empty(count, np.int32)
    deepest, first_choices = DEEPEST, FIRST_CHOICES
    stacks = 0
    for track in range(len(bounds) - 1):
        first, turn = stacks, stacks + first_choices
        for event in range(bounds[track], bounds[track + 1]):
            chosen, above = first, -1
            while chosen < stacks:
                above = top[chosen]
                while above >= 0 and _reach(start, end, above) <= start[event]:
                    above = parent[above]
                top[chosen] = above
                if above < 0 or (end[above] >= end[event] and depth[above] < deepest):
                    break
                if chosen >= first + first_choices:
                    chosen = stacks
                else:
                    chosen = chosen + 1 if chosen + 1 < first + first_choices else turn
            if chosen == stacks:
                track_of[chosen], height[chosen], above = track, 0, -1
                stacks += 1
            elif chosen == turn:
                turn = turn + 1 if turn + 1 < stacks else first + first_choices
            stack_of[event], parent[event], top[chosen] = chosen, above, event
            depth[event] = depth[above] + 1 if above >= 0 else 0
            height[chosen] = max(height[chosen], depth[event] + 1)
    return (
        np.asarray(stack_of),
        np.asarray(depth),
        np.array(track_of[:stacks]),
        np.array(height[:stacks]),
    )


def _reach(start: Array, end: Array, event: int) -> int:
    """An instant holds its place for a nanosecond, so that another cannot hide it."""
    reach: int = end[event] if end[event] > start[event] else start[event] + 1
    return reach
