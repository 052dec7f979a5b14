"""Does what a profiler's hooks tend to break, and prints what it sees as JSON.

python observant.py START_METHOD
"""

import copy
import hashlib
import json
import pickle
import sys
import threading
import traceback

import torch
from torch import nn
from torch._dynamo.utils import counters


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)

    def forward(self, values):
        return self.linear(values).relu()


class Transformed(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return nn.Tanh()(torch.full((4,), float(index)))


def compiling(model, values):
    graphs = []

    def backend(graph, inputs):
        graphs.append([str(node.target) for node in graph.graph.nodes if "call" in node.op])
        return graph.forward

    def step():
        model(values).sum().backward()
        optimizer.step()

    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(3):
        torch.compile(model, backend=backend, fullgraph=True)(values)
    torch.compiler.reset()
    for _ in range(3):
        torch.compile(step, backend=backend)()
    return len(graphs), [len(graph) for graph in graphs], counters["frames"], counters["stats"]


def failing(action):
    try:
        action()
    except RuntimeError:
        return traceback.format_exc()


def loading(method):
    loader = torch.utils.data.DataLoader(
        Transformed(), 2, num_workers=1, multiprocessing_context=method
    )
    return [batch.sum().item() for batch in loader]


def main():
    torch.manual_seed(0)
    model, values = nn.Sequential(Block(), Block()), torch.ones(2, 4)
    seen = {
        "compiling": compiling(model, values),
        "traced": torch.fx.symbolic_trace(model).code,
        "scripted": str(torch.jit.trace(model, values).code),
        "copied": copy.deepcopy(model)(values).tolist(),
        "unpickled": pickle.loads(pickle.dumps(model))(values).tolist(),
        "attributes": hashlib.sha1(repr(vars(model)).encode()).hexdigest(),
        "forward failure": failing(lambda: model(torch.ones(3))),
        "backward failure": failing(lambda: values.sum().backward()),
        "loading": [loading("fork"), loading(sys.argv[1])],
        "path": sys.path,
        "loader": type(torch.__loader__).__name__ + type(torch.__spec__.loader).__name__,
        "threads": [thread.name for thread in threading.enumerate() if not thread.daemon],
    }
    model(values + 1)
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
