"""The vendor-neutral words that backends and readers classify events with."""

from enum import StrEnum, auto


class Kind(StrEnum):
    """What an event is."""

    KERNEL = auto()
    COLLECTIVE = auto()
    MEMCPY = auto()
    MEMSET = auto()
    LAYER = auto()
    TASK = auto()
    API = auto()
    OPERATOR = auto()
    MARKER = auto()
    PYTHON = auto()
    SYNC = auto()
    MEMORY = auto()
    COUNTER = auto()
    OVERHEAD = auto()
    OTHER = auto()


class Role(StrEnum):
    """What an event is for, where its kind does not say enough."""

    # Calls. A `memory` row is ALLOCATE or FREE too, and a DMA `task` is COPY.
    LAUNCH = auto()
    GRAPH_LAUNCH = auto()
    COPY = auto()
    BLOCKING_COPY = auto()
    FILL = auto()
    ALLOCATE = auto()
    FREE = auto()
    COMPILE = auto()
    EVENT_RECORD = auto()
    COMMUNICATE = auto()
    # A rank begins, or ends, all of its communication.
    JOIN = auto()
    LEAVE = auto()
    # Calls and `sync` rows: the host waits for the device, or a stream waits for an event.
    WAIT = auto()
    STREAM_WAIT = auto()
    # Markers, operators and Python frames.
    STEP = auto()
    DATA_LOADING = auto()
    MODULE = auto()
    FORWARD = auto()
    BACKWARD = auto()
    OPTIMIZER = auto()
    GARBAGE_COLLECTION = auto()
    # A `python` row that says where a thread was seen, and encloses nothing.
    SAMPLE = auto()
    # An `other` row for the moment at which a graph's node was made.
    CAPTURE = auto()


class Operation(StrEnum):
    """What ranks do together. In a form that ends in _V, each member has a size of its own."""

    ALL_REDUCE = auto()
    ALL_GATHER = auto()
    ALL_GATHER_V = auto()
    REDUCE_SCATTER = auto()
    REDUCE_SCATTER_V = auto()
    ALL_TO_ALL = auto()
    ALL_TO_ALL_V = auto()
    BARRIER = auto()
    BROADCAST = auto()
    REDUCE = auto()
    GATHER = auto()
    GATHER_V = auto()
    SCATTER = auto()
    SCATTER_V = auto()
    SCAN = auto()
    EXCLUSIVE_SCAN = auto()
    SEND = auto()
    RECV = auto()
    # A batch of sends and receives that the source does not tell apart.
    SEND_RECV = auto()


class Progress(StrEnum):
    """The `status` of a flight recorder's rows."""

    PENDING = auto()
    COMPLETED = auto()
    ENDED = auto()
    DUMPED = auto()


class LayerStatus(StrEnum):
    EXECUTED = auto()
    OPTIMIZED_OUT = auto()
    NOT_RUN = auto()


class Memory(StrEnum):
    """Where bytes live. HOST is host memory that may or may not be pinned."""

    HOST = auto()
    PAGEABLE = auto()
    PINNED = auto()
    DEVICE = auto()
    MANAGED = auto()


# The kinds that keep a device busy.
WORK = (Kind.KERNEL, Kind.COLLECTIVE, Kind.MEMCPY, Kind.MEMSET, Kind.TASK)
