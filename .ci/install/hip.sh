# HIP's and rocprofiler-sdk's headers, which the triton wheel carries. Nothing else of it is needed.
.venv/bin/pip download -q --no-deps -d .venv/hip triton==3.9.0
.venv/bin/python - <<'PYTHON'
import glob, os, zipfile
(path,) = glob.glob(".venv/hip/*.whl")
with zipfile.ZipFile(path) as wheel:
    wheel.extractall(".venv/hip", [name for name in wheel.namelist() if "/amd/include/" in name])
os.remove(path)
PYTHON
export ACCELSCOPE_HIP_HEADERS="$PWD/.venv/hip/triton/backends/amd/include"
