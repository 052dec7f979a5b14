"""Trains a GPT so narrow that its time goes to PyTorch itself, as it does beside a fast GPU.

python host_bound.py RESULT STEPS [PROFILER_TRACE]

Writes the lower quartile of a step's seconds to RESULT.
"""

import contextlib
import sys
import time
from pathlib import Path

import torch
from torch import nn

LAYERS, WIDTH, BATCH, LENGTH, WORDS = 12, 32, 2, 16, 256


def main(result, steps, profiler_trace=None):
    torch.set_num_threads(1)
    layer = nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, 0, "gelu", batch_first=True)
    blocks = nn.TransformerEncoder(layer, LAYERS, enable_nested_tensor=False)
    model = nn.Sequential(nn.Embedding(WORDS, WIDTH), blocks, nn.Linear(WIDTH, WORDS))
    optimizer = torch.optim.AdamW(model.parameters(), foreach=True)
    loader = torch.utils.data.DataLoader(torch.randint(WORDS, (BATCH * int(steps), LENGTH)), BATCH)
    profiler = torch.profiler.profile(record_shapes=True)
    moments = [time.monotonic()]
    with profiler if profiler_trace else contextlib.nullcontext():
        for tokens in loader:
            loss = nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            moments.append(time.monotonic())
    if profiler_trace:
        profiler.export_chrome_trace(profiler_trace)
    step = torch.tensor(moments, dtype=torch.float64).diff().quantile(0.25).item()
    Path(result).write_text(str(step))


if __name__ == "__main__":
    main(*sys.argv[1:])
