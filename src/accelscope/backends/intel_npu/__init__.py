"""Intel's NPU, through the graph and profiling extensions of Level Zero."""
