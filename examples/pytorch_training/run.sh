#!/bin/sh
# Finds why a PyTorch training run is slow. Needs torch, and writes to the current folder.
set -e
here=$(dirname "$0")

accelscope record -o before.parquet -- python "$here/train.py"
accelscope record -o after.parquet -- python "$here/train.py" --mended
accelscope diff before.parquet after.parquet
