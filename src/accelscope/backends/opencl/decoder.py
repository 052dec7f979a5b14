"""The OpenCL layer's records as events."""

from accelscope.backends.opencl.results import result_name
from accelscope.backends.opencl.table import FUNCTIONS
from accelscope.backends.records import CommonRecords

decode = CommonRecords(FUNCTIONS, result_name, prefix="clEnqueue").decode
