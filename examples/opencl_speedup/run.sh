#!/bin/sh
# Speeds up a slow OpenCL program. Needs accelscope[demo], and writes to the current folder.
set -e
here=$(dirname "$0")

# The first finding names the line that builds a program for every frame.
accelscope record -o before.parquet -- python "$here/brighten.py"

# Follow its advice, and see what that gained.
accelscope record -o after.parquet -- python "$here/brighten.py" --mended
accelscope diff before.parquet after.parquet
