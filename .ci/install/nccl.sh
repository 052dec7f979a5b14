# The NCCL that PyTorch's CUDA wheels depend on. It loads, and refuses work, without a GPU.
.venv/bin/pip install -q --no-deps --upgrade --target .venv/nccl nvidia-nccl-cu13
export ACCELSCOPE_NCCL="$PWD/.venv/nccl/nvidia/nccl"
