import json

import pytest

from accelscope.backends.meanings.classify import call_role, kernel_kind
from tests.readers.chrome.traces import load, named, rows, span, training


def kernel(name="k", ts=10, cat="kernel", **args):
    return span(name, ts, 1, cat, 0, 7, **args)


def test_a_step_lands_in_the_schema(tmp_path):
    device = {"id": 0, "name": "H", "numSms": 132, "computeMajor": 9, "computeMinor": 0}
    trace = load(
        tmp_path,
        [*training(1), span("ProfilerStep#4", 99, 50, "user_annotation")],
        deviceProperties=[device, {"id": 1, "name": "unused"}],
        distributedInfo={"rank": 3},
        baseTimeNanoseconds=10**18,
    )
    assert rows(trace, "kind", "role", "pid", "tid", "device", "stream", "correlation", "rank") == [
        ("marker", "step", 100, 100, None, None, None, 3),
        ("operator", None, 100, 100, None, None, None, 3),
        ("api", "launch", 100, 100, None, None, 1, 3),
        ("kernel", None, 100, None, 0, 7, 1, 3),
    ]
    assert rows(trace, "start_ns", "duration_ns", kind="kernel") == [(10**18 + 105_000, 20_125)]
    assert rows(trace, "shapes", "external_id", kind="operator") == [("[[2,3],[]]", 1)]
    assert json.loads(rows(trace, "args", kind="kernel")[0][0]) == {"x": 1.5}
    (used,) = trace.devices
    assert (used.name, used.rank, used.backend) == ("H", 3, "cuda")
    assert (used.properties["multiprocessors"], used.properties["compute_capability"]) == (
        132,
        "9.0",
    )


def test_the_header_s_other_values_are_not_kept(tmp_path):
    trace = load(tmp_path, training(1), command="train.py --token secret")
    assert "secret" not in json.dumps(trace.metadata.to_dict())


def test_it_is_recognised_behind_a_long_run_of_metadata(tmp_path):
    names = [named("thread_name", f"thread {n}", 100, n) for n in range(2000)]
    assert rows(load(tmp_path, names + training(1)), "kind")[0] == ("operator",)


def test_memory_events(tmp_path):
    def memory(ts, change, device_type, device):
        args = {"Device Type": device_type, "Device Id": device, "Total Allocated": 512}
        args |= {"Bytes": change, "Addr": 2**63 + 5}
        return {"ph": "i", "name": "[memory]", "pid": 100, "tid": 100, "ts": ts, "args": args}

    trace = load(tmp_path, [*training(1), memory(1, 64, 1, 2), memory(2, -8, 0, -1)])
    assert rows(trace, "role", "bytes", "memory", "device", "address", "value", kind="memory") == [
        ("allocate", 64, "device", 2, 2**63 + 5, 512),
        ("free", 8, "host", None, 2**63 + 5, 512),
    ]


def test_syncs_and_projected_annotations_are_not_work(tmp_path):
    waited = {"wait_on_stream": 9, "wait_on_cuda_event_record_corr_id": 4}
    wait = {**kernel("Stream Wait Event", 1, "cuda_sync"), "args": {"correlation": 5, **waited}}
    context = kernel("Context Sync", 2, "cuda_sync", stream=4294967295)
    trace = load(tmp_path, [wait, context, kernel("ProfilerStep#1", 3, "gpu_user_annotation")])
    assert rows(trace, "kind", "role", "stream", "awaited_stream", "awaited_correlation") == [
        ("sync", "stream_wait", 7, 9, 4),
        ("sync", "wait", None, None, None),
        ("marker", None, 7, None, None),
    ]


def test_work_in_a_merged_file_gets_its_own_process(tmp_path):
    calls = [span("cudaLaunchKernel", 1, 1, "cuda_runtime", pid, correlation=pid) for pid in (8, 9)]
    trace = load(tmp_path, [*calls, kernel("a", correlation=8), kernel("b", correlation=9)])
    assert rows(trace, "name", "pid", kind="kernel") == [("a", 8), ("b", 9)]


@pytest.mark.parametrize(("start", "expected"), [(10**12, None), (5, 0)])
def test_time_zero_is_untimed_only_when_far_from_the_rest(tmp_path, start, expected):
    trace = load(tmp_path, [kernel("a", 0, correlation=1), kernel("b", start)])
    assert rows(trace, "start_ns", name="a") == [(expected,)]


def test_intel_xpu(tmp_path):
    events = [
        span("urEnqueueKernelLaunch", 1, 1, "xpu_runtime", correlation=1),
        kernel("_ZTS4gemm", device=0, correlation=1),
        kernel("Memcpy M2D (MEMORY(Unknown) -> DEVICE)", 11, "gpu_memcpy", bytes=8),
    ]
    trace = load(tmp_path, events)
    assert rows(trace, "name", "role", "backend")[:2] == [
        ("urEnqueueKernelLaunch", "launch", "sycl"),
        ("gemm", None, "sycl"),
    ]
    assert rows(trace, "source_memory", "destination_memory", kind="memcpy") == [("host", "device")]


def test_the_newer_cambricon_dialect(tmp_path):
    events = [
        span("cnInvokeKernel", 1, 1, "privateuse1_runtime", correlation=1),
        kernel(correlation=1, kernel_type="UNION", dim="[4,2,1]", tasktopo=3, tasktopo_node=5),
        kernel("Memcpy PtoP", 11, "gpu_memcpy", fromDevice=1, inDevice=1, toDevice=2),
    ]
    trace = load(tmp_path, events)
    launch = rows(trace, "backend", "grid_x", "grid_y", "graph", "graph_node", kind="kernel")
    assert launch == [("cambricon", 4, 2, 3, 5)]
    assert rows(trace, "device", "peer_device", kind="memcpy") == [(1, 2)]


@pytest.mark.parametrize(
    ("call", "grid", "block"),
    [("hipLaunchKernel", 8, 256), ("hipExtModuleLaunchKernel", 2048, 256), ("hipX", 256, 2048)],
)
def test_rocm_grids_count_blocks(tmp_path, call, grid, block):
    launch = span(call, 1, 1, "cuda_runtime", correlation=1)
    trace = load(tmp_path, [launch, kernel(correlation=1, grid=[grid, 1, 1], block=[block, 1, 1])])
    assert rows(trace, "backend", "grid_x", "block_x", kind="kernel") == [("rocm", 8, 256)]


def test_the_roles_of_ranges(tmp_path):
    roles = {
        "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__": "data_loading",
        "nn.Module: Linear_0": "module",
        "autograd::engine::evaluate_function: MmBackward0": "backward",
        "MmBackward0": None,
        "Optimizer.step#SGD.step": "optimizer",
        "_compile.compile_inner (dynamo_timed)": "compile",
        "Torch-Compiled Region: 0/0": None,
    }
    trace = load(tmp_path, [span(name, 1, 1) for name in roles])
    assert dict(rows(trace, "name", "role")) == roles


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("ncclDevKernel_AllGather_RING_LL(ncclDevKernelArgsStorage<4096ul>)", "collective"),
        ("void deep_ep::intranode::dispatch<8, 768>(int4*)", "collective"),
        ("void vllm::cross_device_reduce_1stage<half, 2>(RankData*)", "collective"),
        ("void (anonymous namespace)::multimem_all_reduce_kernel<float, 16>(float*)", "collective"),
        ("void flash::softmax<flash::Allreduce<4>>(float*)", "kernel"),
        ("triton_poi_fused_add_all_reduce_0", "kernel"),
        ("_combined_routing_compute", "kernel"),
    ],
)
def test_kernels_that_communicate(name, kind):
    assert kernel_kind(name) == kind


def test_calls_of_every_vendor_have_roles():
    roles = {
        "hipMemcpyWithStream": "blocking_copy",
        "cnrtQueueSync": "wait",
        "cudaEventQuery": None,
    }
    roles |= {"zeEventHostSynchronize": "wait", "enqueueCommand memcpyHtoDAsync": "copy"}
    assert {name: call_role(name) for name in roles} == roles
