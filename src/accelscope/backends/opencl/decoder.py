"""The OpenCL layer's records as events."""

from accelscope.backends.kit.records import CommonRecords
from accelscope.backends.opencl.results import result_name
from accelscope.backends.opencl.table import FUNCTIONS

decode = CommonRecords(FUNCTIONS, result_name, prefix="clEnqueue").decode
