#!/bin/sh
# A tool of your own on `subscribe` and `on_activity`. Needs accelscope[demo].
set -e
here=$(dirname "$0")
python "$here/monitor.py" "$here/../opencl_speedup/brighten.py" --mended
