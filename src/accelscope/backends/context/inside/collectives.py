"""What each of c10d's operators does, and a call of one in the trace's columns."""

from __future__ import annotations

from itertools import accumulate
from typing import Any

# The operation, and the arguments that it reads and writes.
OPERATORS = {
    "allreduce_": ("all_reduce", "tensors", "tensors"),
    "allreduce_coalesced_": ("all_reduce", "tensors", "tensors"),
    "broadcast_": ("broadcast", "tensors", "tensors"),
    "reduce_": ("reduce", "tensors", "tensors"),
    "allgather_": ("all_gather", "input_tensors", "output_tensors"),
    "_allgather_base_": ("all_gather", "input_tensor", "output_tensor"),
    "allgather_coalesced_": ("all_gather", "input_list", "output_lists"),
    "allgather_into_tensor_coalesced_": ("all_gather", "inputs", "outputs"),
    "reduce_scatter_": ("reduce_scatter", "input_tensors", "output_tensors"),
    "_reduce_scatter_base_": ("reduce_scatter", "input_tensor", "output_tensor"),
    "reduce_scatter_tensor_coalesced_": ("reduce_scatter", "inputs", "outputs"),
    "gather_": ("gather", "input_tensors", "output_tensors"),
    "scatter_": ("scatter", "input_tensors", "output_tensors"),
    "alltoall_": ("all_to_all_v", "input_tensors", "output_tensors"),
    "alltoall_base_": ("all_to_all", "input", "output"),
    "barrier": ("barrier", "", ""),
    "monitored_barrier_": ("barrier", "", ""),
    "send": ("send", "tensors", ""),
    "recv_": ("recv", "", "tensors"),
    "recv_any_source_": ("recv", "", "tensors"),
}
# The probe numbers the operators first, and then these.
OTHERS = ("Work.wait", "Reducer.wait", "init_process_group", "destroy_process_group")
# How a call's end is known. BLOCKS: its caller waits at once. UNSEEN: C++ waits for it.
# IN_BACKWARD: DistributedDataParallel does, at the end of the pass. FOLLOWED: the probe sees it.
BLOCKS, UNSEEN, IN_BACKWARD, FOLLOWED = (1 << bit for bit in range(8, 12))

_REDUCTIONS = ("sum", "avg", "prod", "min", "max", "band", "bor", "bxor", "premul_sum")
_COPIED = {"root_rank": "root", "dst": "peer_rank", "src": "peer_rank", "tag": "tag"}


def describe(operator: str, arguments: dict[str, Any], rank: int, size: int) -> dict[str, Any]:
    """`reduce_op` is a code, or None."""
    operation, *names = OPERATORS[operator]
    read, written = (flat(arguments.get(name, [])) for name in names)
    columns = {column: arguments[name] for name, column in _COPIED.items() if name in arguments}
    if arguments.get("reduce_op") is not None:
        columns["reduction"] = _REDUCTIONS[arguments["reduce_op"]]
    tensors = read or written
    is_root = columns.get("root") == rank
    if operation == "broadcast":
        read, written = (read, []) if is_root else ([], written)
    elif operation == "reduce" and not is_root:
        written = []

    sizes = [[each.numel() * each.element_size() for each in side] for side in (read, written)]
    for side, parts in zip(("send", "receive"), sizes):
        columns[f"{side}_bytes"] = sum(parts) if parts else None
    if tensors:
        whole = max(map(sum, sizes)) * (
            size if operation in ("gather", "scatter") and not is_root else 1
        )
        columns["bytes"], columns["elements"] = whole, whole // tensors[0].element_size()
        columns["element_type"] = str(tensors[0].dtype).rpartition(".")[2]

    splits = [arguments.get(f"{side}_split_sizes") for side in ("input", "output")]
    is_uneven = operator in ("allgather_", "reduce_scatter_") and len({*sizes[0], *sizes[1]}) > 1
    if any(splits):
        sizes = [_split(sum(total), parts or [1] * size) for total, parts in zip(sizes, splits)]
    if any(splits) or is_uneven or operation.endswith("_v"):
        operation = operation if operation.endswith("_v") else f"{operation}_v"
        for side, parts in zip(("send", "receive"), sizes):
            if len(parts) == size:
                columns[f"{side}_sizes"] = listed(parts)
            if any(splits):
                columns[f"{side}_offsets"] = listed([0, *accumulate(parts[:-1])])
    columns["collective"] = operation
    return columns


def listed(numbers: list[int]) -> str:
    return str(numbers).replace(" ", "")


def _split(total: int, rows: list[int]) -> list[int]:
    row = total // (sum(rows) or 1)
    return [count * row for count in rows]


def flat(tensors: Any) -> list[Any]:
    if isinstance(tensors, (list, tuple)):
        return [tensor for each in tensors for tensor in flat(each)]
    return [tensors]


def address(argument: Any) -> int:
    """0 unless its tensors are one range of memory."""
    tensors = flat(argument)
    is_range = len(tensors) == 1 and not tensors[0].is_sparse and tensors[0].is_contiguous()
    return int(tensors[0].data_ptr()) if is_range else 0
