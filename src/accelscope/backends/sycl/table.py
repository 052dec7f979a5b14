"""The functions of Unified Runtime and of the plugin interface, and SYCL's own waits."""

from pathlib import Path

from accelscope.backends.kit.functions import listed
from accelscope.backends.kit.wrappers import Entry
from accelscope.backends.meanings.classify import call_role
from accelscope.trace.kinds import Role

# The room for a call's arguments, in bytes.
ROOM = 144
# Stands for every function that is not listed.
OTHER = Entry("other", "str name")


def _entry(name: str, signature: str) -> Entry:
    entry = Entry(name, signature, call_role(name))
    return entry if entry.layout.size <= ROOM else _entry(name, signature.rpartition(",")[0])


_FOLDER = Path(__file__).parent
_LISTED = listed(_FOLDER / "pi.txt") | listed(_FOLDER / "ur.txt")
_WAITS = [Entry("queue::wait", role=Role.WAIT), Entry("event::wait", role=Role.WAIT)]

# In order of name, for the probe's search.
FUNCTIONS = sorted(
    [OTHER, *_WAITS, *(_entry(*each) for each in _LISTED.items())], key=lambda entry: entry.name
)
