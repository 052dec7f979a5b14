"""Opens and closes an empty group, which needs no second GPU."""

import sys

from accelscope.backends.nccl.backend import find

EXPECTED = {"api": 2}

if __name__ == "__main__":
    _, library = find() or sys.exit("no libnccl was found")
    if library.ncclGroupStart() or library.ncclGroupEnd():
        sys.exit("NCCL refused an empty group")
