"""The numbers of the profiling extension. The build uses this, so it needs no library."""

BACKEND = "intel-npu"
LAYER_LEVEL, TASK_LEVEL, RAW = 0x1, 0x2, 0x4
NOT_AVAILABLE = 0x70010001
# The header lacks M2I.
ENGINES = {1: "DPU", 2: "SW", 3: "DMA", 4: "M2I"}
# A task's stream is its engine's number.
LAYER_STREAM = 0

# A layer's or task's row has its name, its type, and then its numbers.
NAME_SIZE, TYPE_SIZE, NUMBERS_AT = 256, 50, 308
LAYER_SIZE, TASK_SIZE = 368, 344
GRAPH_DESCRIPTION = "enum stype, next, enum format, size size, input, options, u32 flags"
