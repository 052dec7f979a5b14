# cython: boundscheck=False, wraparound=False, initializedcheck=False, infer_types=True
"""Which host span encloses which, and which call launched what.

A parameter that ends in `_of` is indexed by site. An index of -1 means none.
"""

from typing import Any

import cython
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# A child may outlast its parent by this much, as sources round their times.
ROUNDING_NS = 1000
NO_KEY = 0xFFFFFFFFFFFFFFFF
MULTIPLIER = 0x9E3779B9


def nest(
    start: Array, end: Array, site: Array, thread_of: Array, family_of: Array, is_call_of: Array
) -> Array:
    """Each span's parent. A helper thread's outermost spans nest in those of its family's head."""
    parent = np.empty(len(start), np.int32)
    top = np.full(int(np.max(thread_of, initial=0)) + 1, -1, np.int32)
    with cython.nogil:
        for span in range(len(start)):
            thread = thread_of[site[span]]
            family = family_of[site[span]]
            must_reach = start[span] + 1
            if not is_call_of[site[span]]:
                must_reach = max(must_reach, end[span] - ROUNDING_NS)
            above = top[thread]
            while above >= 0 and end[above] < must_reach:
                above = parent[above]
            if thread != family and (above < 0 or thread_of[site[above]] != thread):
                above = top[family]
                while above >= 0 and (end[above] < must_reach or is_call_of[site[above]]):
                    above = parent[above]
            parent[span] = above
            top[thread] = span
    return np.asarray(parent)


def nearest(parent: Array, site: Array, priority_of: Array) -> Array:
    """For each span, the innermost of highest priority among itself and those that enclose it.

    A span of priority 0 is never chosen.
    """
    chosen = np.empty(len(parent), np.int32)
    for span in range(len(parent)):
        above = chosen[parent[span]] if parent[span] >= 0 else -1
        priority = priority_of[site[span]]
        if priority > 0 and (above < 0 or priority >= priority_of[site[above]]):
            above = span
        chosen[span] = above
    return np.asarray(chosen)


def climb(span: Array, parent: Array, site: Array, member_of: Array) -> Array:
    """From each span, the top of the unbroken line of members that leads up from it."""
    tops = np.empty(len(span), np.int32)
    for row in range(len(span)):
        top = span[row]
        if top >= 0 and member_of[site[top]]:
            while parent[top] >= 0 and member_of[site[parent[top]]]:
                top = parent[top]
        tops[row] = top
    return np.asarray(tops)


def first_after(start: Array, first: int, stop: int, time: int) -> int:
    """The first of the ordered rows from `first` up to `stop` that starts after `time`."""
    while first < stop:
        middle = (first + stop) >> 1
        if start[middle] <= time:
            first = middle + 1
        else:
            stop = middle
    return first


def open_at(
    family: Array, time: Array, start: Array, end: Array, parent: Array, bounds: Array
) -> Array:
    found = np.empty(len(time), np.int32)
    for row in range(len(time)):
        first = bounds[family[row]]
        span = first_after(start, first, bounds[family[row] + 1], time[row]) - 1
        if span < first:
            span = -1
        while span >= 0 and end[span] <= time[row]:
            span = parent[span]
        found[row] = span
    return np.asarray(found)


def mark_ancestors(parent: Array, marked: Array) -> None:
    for span in range(len(parent) - 1, -1, -1):
        if marked[span] and parent[span] >= 0:
            marked[parent[span]] = True


def add_up(parent: Array, total: Array) -> None:
    """Adds each node's total to that of every node above it. Parents come before children."""
    for node in range(len(parent) - 1, -1, -1):
        if parent[node] >= 0:
            total[parent[node]] += total[node]


def depth_first(parent: Array, siblings: Array) -> tuple[Array, Array]:
    """Each node's position and depth in a listing of the tree. `siblings` gives their order."""
    sizes = np.ones(len(parent), np.int64)
    add_up(parent, sizes)
    position, depth = np.zeros(len(parent), np.int64), np.zeros(len(parent), np.int64)
    # First the position among the parent's descendants, which `taken` counts as they are placed.
    taken = np.zeros(len(parent) + 1, np.int64)
    for index in range(len(siblings)):
        node = siblings[index]
        position[node] = taken[parent[node] + 1]
        taken[parent[node] + 1] += sizes[node]
    for node in range(len(parent)):
        if parent[node] >= 0:
            position[node] += position[parent[node]] + 1
            depth[node] = depth[parent[node]] + 1
    return np.asarray(position), np.asarray(depth)


def _bucket(key: int, scope: int, mask: int) -> int:
    # Keys mostly count upwards. Neighbours stay neighbours, which spares the cache.
    block = (key >> 8) ^ (key >> 40) ^ (scope << 20)
    return (key + ((block * MULTIPLIER) >> 11)) & mask


def link(key: Array, site: Array, scope_of: Array, wanted_key: Array, wanted_site: Array) -> Array:
    """For each wanted key, the first span with that key and scope. Scope -1 takes no part."""
    no_key = NO_KEY
    mask = (1 << int(np.size(key)).bit_length()) - 1
    head = np.full(mask + 1, -1, np.int32)
    following = np.empty(len(key), np.int32)
    with cython.nogil:
        for span in range(len(key)):
            scope = scope_of[site[span]]
            if scope >= 0 and key[span] != no_key:
                bucket = _bucket(key[span], scope, mask)
                other = head[bucket]
                while other >= 0 and (key[other] != key[span] or scope_of[site[other]] != scope):
                    other = following[other]
                if other < 0:
                    following[span] = head[bucket]
                    head[bucket] = span
    found = np.empty(len(wanted_key), np.int32)
    with cython.nogil:
        for row in range(len(wanted_key)):
            scope = scope_of[wanted_site[row]]
            other = head[_bucket(wanted_key[row], scope, mask)]
            while other >= 0 and (key[other] != wanted_key[row] or scope_of[site[other]] != scope):
                other = following[other]
            found[row] = other
    return np.asarray(found)
