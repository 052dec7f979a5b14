"""Where the real SYCL runtime is, and the variables that a program on it needs."""

import os
from pathlib import Path

PREFIX = Path(os.environ.get("ACCELSCOPE_SYCL", "/nonexistent"))
# The 2024 releases have plugins, and the later ones Unified Runtime.
HAS_PLUGINS = (PREFIX / "lib/libpi_opencl.so").exists()
ENVIRONMENT = {
    "OCL_ICD_FILENAMES": str(PREFIX / "lib/libintelocl.so"),
    "OCL_ICD_VENDORS": str(Path(__file__).parent),  # none of the system's drivers
    "LD_LIBRARY_PATH": str(PREFIX / "lib"),
    "PYTHONPATH": str(Path(__file__).parent),
}
