"""Jobs written by hand, and what `check` says of them."""

import json

from accelscope import Metadata
from accelscope.testing import build, call
from tests.support import run

FAILED = 1


def checked(*traces, expect=FAILED):
    return json.loads(run("check", *traces, "--format", "json", expect=expect).stdout)


def blamed(check):
    """Each problem's name and ranks, from JSON or from `Trace.check()`."""
    problems = (check if isinstance(check, dict) else check.to_dict())["problems"]
    return [(problem["problem"], problem["ranks"]) for problem in problems]


def operation(rank, start, end, name="all_reduce", members=(0, 1, 2, 3), group="world", **columns):
    place = {"group_size": len(members), "group_rank": members.index(rank)}
    place |= {"group": group, "group_ranks": json.dumps(list(members)), "rank": rank}
    return call(start, end, name, role="communicate", collective=name, **place | columns)


def recorded(*events, ranks=4, **metadata):
    """As `record` writes a job whose ranks all joined."""
    joins = [call(0, 1, "join", role="join", rank=rank) for rank in range(ranks)]
    return build(joins, *events, metadata=Metadata(producer="accelscope", **metadata))
