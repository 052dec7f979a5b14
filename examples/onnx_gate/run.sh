#!/bin/sh
# Finds a model's slow layer, and keeps it from coming back. Needs accelscope[onnxruntime] or
# accelscope[openvino], and onnx. It writes to the current folder.
set -e
python "$(dirname "$0")/make_models.py"

# The layer `blur` takes most of a run.
accelscope layers slow.onnx -o slow.parquet

# In CI, measure the old model and the new one on the same machine. A fix passes the gate.
accelscope layers mended.onnx -o mended.parquet >/dev/null
accelscope diff slow.parquet mended.parquet --fail-above 10%

# Undoing it exits with 1. The Markdown is for the pull request.
accelscope diff mended.parquet slow.parquet --fail-above 10% -o change.md || echo "Exit status $?"
