"""What to do about each finding, in the terms of the program's framework or runtime."""

# By rule, then by framework or backend. The entry under None serves all others.
_ADVICE: dict[str, dict[str | None, str]] = {
    "data-loading": {
        "pytorch": "Load in worker processes (DataLoader(num_workers=4, persistent_workers=True), "
        "or more than now), and move decoding and augmentation out of the loop.",
        None: "Prepare the next batch on another thread or process while the device works.",
    },
    "host-sync": {
        "pytorch": "Keep values on the device, and read them once after the loop: avoid .item(), "
        ".cpu(), synchronize(), print and tests of tensors.",
        "jax": "Keep values on the device, and read them once after the loop: avoid "
        "block_until_ready(), float(), numpy.asarray() and print of arrays.",
        "opencl": "Let the queue fill: enqueue many kernels between blocking reads or clFinish, "
        "or read with blocking_read=CL_FALSE and wait on the event later.",
        "cuda": "Synchronise once after the loop. Copy with cudaMemcpyAsync into pinned memory, "
        "and order streams with cudaStreamWaitEvent.",
        "rocm": "Synchronise once after the loop. Copy with hipMemcpyAsync into pinned memory, "
        "and order streams with hipStreamWaitEvent.",
        "sycl": "Drop the wait() after each submission; use an in-order queue, or depends_on.",
        None: "Queue more work between waits, and read results once, after the loop.",
    },
    # The same finding, where the waits are for uploads.
    "host-sync-upload": {
        "pytorch": "Make constants on the device, once. Upload the rest together, from pinned "
        "memory, with non_blocking=True.",
        "opencl": "Write with blocking_write=CL_FALSE, and pass small values as kernel arguments.",
        "cuda": "Upload together, from pinned memory, with cudaMemcpyAsync.",
        "rocm": "Upload together, from pinned memory, with hipMemcpyAsync.",
        None: "Upload together and ahead of time, without waiting for the copy.",
    },
    "pageable-copy": {
        "pytorch": "Pin the host side (DataLoader(pin_memory=True), or tensor.pin_memory()) and "
        "copy with non_blocking=True.",
        "cuda": "Allocate the host buffer with cudaMallocHost, or pin it with cudaHostRegister, "
        "and copy with cudaMemcpyAsync.",
        "rocm": "Allocate the host buffer with hipHostMalloc, and copy with hipMemcpyAsync.",
        "opencl": "Copy from a mapped buffer made with CL_MEM_ALLOC_HOST_PTR.",
        "sycl": "Allocate the host buffer with sycl::malloc_host.",
        None: "Copy from pinned host memory, and reuse that buffer.",
    },
    "launch-bound": {
        "pytorch": 'Launch less: torch.compile(mode="reduce-overhead"), a torch.cuda.CUDAGraph of '
        "the step, or a larger batch.",
        "pytorch-elsewhere": "Launch less: compile the model, or use a larger batch.",
        "jax": "Put the whole step under one jax.jit, and its loops in jax.lax.scan.",
        "cuda": "Capture the loop in a CUDA graph (cudaStreamBeginCapture), or do more per kernel.",
        "rocm": "Capture the loop in a HIP graph (hipStreamBeginCapture), or do more per kernel.",
        "opencl": "Do more in each kernel, and set arguments that do not change outside the loop.",
        None: "Launch fewer, larger kernels.",
    },
    # The same finding, for a program whose launches are replays already.
    "launch-bound-replayed": {
        None: "Launch fewer, larger kernels: fuse them, or use a larger batch. Queue the next "
        "replay before waiting for this one.",
    },
    "allocation-churn": {
        "pytorch": "Do not call empty_cache() in the loop. If sizes vary or memory is short, set "
        "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
        "pytorch-elsewhere": "Do not call empty_cache() in the loop, and keep sizes steady.",
        "cuda": "Allocate once and reuse, or take from a pool with cudaMallocAsync.",
        "rocm": "Allocate once and reuse, or take from a pool with hipMallocAsync.",
        "opencl": "Create buffers once, before the loop, or keep a pool of them.",
        None: "Allocate once, before the loop, or keep a pool.",
    },
    "compilation": {
        "pytorch": "See why with TORCH_LOGS=recompiles. For changing shapes, pad to a few sizes or "
        "use torch.compile(dynamic=True).",
        "jax": "See why with JAX_LOG_COMPILES=1. Pad to a few shapes, and jit outside the loop.",
        "opencl": "Build each program once, before the loop, and pass what varies as arguments.",
        None: "Compile and load every variant before the loop, and cache the results.",
    },
    "garbage-collection": {
        None: "Call gc.freeze() after start-up, or gc.disable() and collect now and then.",
    },
    "fp32-matmul": {
        "pytorch": "If the precision allows, run under torch.autocast with bfloat16 or float16.",
        None: "If the precision allows, multiply in bfloat16 or float16.",
    },
    # Added to that advice on a device that has TF32.
    "tf32": {
        "pytorch": 'Or keep float32 and allow TF32: torch.set_float32_matmul_precision("high").',
        "cuda": "Or keep float32 and allow TF32: cublasSetMathMode(CUBLAS_TF32_TENSOR_OP_MATH).",
        None: "Or keep float32 and allow TF32.",
    },
    "exposed-communication": {
        "pytorch": "Overlap it with compute (async_op=True, DDP's bucket_cap_mb, FSDP's prefetch), "
        "send less (no_sync() while accumulating, 16-bit gradients), and balance the ranks.",
        None: "Run collectives on a stream beside compute, send less, and balance the ranks.",
    },
    "small-grid": {
        "pytorch": "Give each call more to do: a larger batch, or one batched call for many small "
        "ones. Independent calls can run on separate streams.",
        "opencl": "Use more work-groups: a larger global size, or a smaller local size.",
        None: "Split the work into more blocks, or run independent kernels on separate streams.",
    },
    "fusion": {
        "pytorch": "Fuse them with torch.compile, or use fused operators and optimizers.",
        "jax": "Put them under one jax.jit, and batch small calls with jax.vmap.",
        None: "Merge them into one kernel, or loop inside the kernel.",
    },
}


def advice(topic: str, backend: str | None, framework: str | None) -> str:
    options = _ADVICE[topic]
    # A framework's user makes no call of the runtime's.
    keys = [framework or backend, None]
    # PyTorch's torch.cuda serves AMD's devices too, and no others.
    if framework == "pytorch" and backend not in ("cuda", "rocm"):
        keys.insert(0, "pytorch-elsewhere")
    return next(options[key] for key in keys if key in options)
