"""Trains for 2 epochs of 4 steps, from a slow data set. Prints its weights' sum.

python train.py [PROFILER_TRACE]
"""

import contextlib
import gc
import sys
import time

import torch
from torch import nn


class Slow(torch.utils.data.Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        time.sleep(0.01)
        return torch.full((3, 8, 8), index / 8), index % 2


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.convolution = nn.Conv2d(3, 4, 3, stride=2)
        self.hidden, self.last = nn.Linear(36, 16), nn.Linear(16, 2)

    def forward(self, images):
        features = self.convolution(images).flatten(1)
        return self.last(self.hidden(features).relu())


def train(model, optimizer):
    for images, labels in torch.utils.data.DataLoader(Slow(), 2):
        optimizer.zero_grad()
        with torch.profiler.record_function("scoring"):
            loss = nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()


torch.manual_seed(0)
net = Net()
sgd = torch.optim.SGD(net.parameters(), lr=0.1, momentum=0.9)
train(net, sgd)
gc.collect(0)
with (
    torch.profiler.profile(record_shapes=True) if sys.argv[1:] else contextlib.nullcontext() as own
):
    train(net, sgd)
if own:
    own.export_chrome_trace(sys.argv[1])
print("weights", sum(weights.sum().item() for weights in net.parameters()))
