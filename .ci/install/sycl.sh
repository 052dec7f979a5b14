# Intel's SYCL runtime, CPU driver and dpnp, in an environment of their own so that they shadow nothing.
python3 -m venv .venv/sycl
.venv/sycl/bin/pip install -q --no-compile dpctl dpnp intel-sycl-rt intel-opencl-rt
export ACCELSCOPE_SYCL="$PWD/.venv/sycl"
export ACCELSCOPE_INTEL_OPENCL="$PWD/.venv/sycl/lib"
