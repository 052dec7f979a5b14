"""Trains a GPT so narrow that its time goes to PyTorch itself, as it does beside a fast GPU.

python host_bound.py RESULT STEPS [PROFILER_TRACE]

Writes each step's CPU seconds to RESULT, and the share of a core that other threads took.
With PAIRED set, it waits for a second run that writes to the same folder, and shares its core.
"""

import contextlib
import json
import os
import sys
import time
from itertools import pairwise
from pathlib import Path

import torch
from torch import nn

LAYERS, WIDTH, BATCH, LENGTH, WORDS = 12, 32, 2, 16, 256


def meet(result):
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    result.touch()
    while len(list(result.parent.iterdir())) < 2:
        time.sleep(0.001)


def other_threads():
    return time.process_time() - time.thread_time()


def main(result, steps, profiler_trace=None):
    torch.set_num_threads(1)
    layer = nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, 0, "gelu", batch_first=True)
    blocks = nn.TransformerEncoder(layer, LAYERS, enable_nested_tensor=False)
    model = nn.Sequential(nn.Embedding(WORDS, WIDTH), blocks, nn.Linear(WIDTH, WORDS))
    optimizer = torch.optim.AdamW(model.parameters(), foreach=True)
    loader = torch.utils.data.DataLoader(torch.randint(WORDS, (BATCH * int(steps), LENGTH)), BATCH)
    profiler = torch.profiler.profile(record_shapes=True)
    if "PAIRED" in os.environ:
        meet(Path(result))
    moments, started, others = [time.thread_time()], time.monotonic(), other_threads()
    with profiler if profiler_trace else contextlib.nullcontext():
        for tokens in loader:
            loss = nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            moments.append(time.thread_time())
        share = (other_threads() - others) / (time.monotonic() - started)
    if profiler_trace:
        profiler.export_chrome_trace(profiler_trace)
    seconds = [end - start for start, end in pairwise(moments)]
    Path(result).write_text(json.dumps({"steps": seconds, "other_threads": share}))


if __name__ == "__main__":
    main(*sys.argv[1:])
