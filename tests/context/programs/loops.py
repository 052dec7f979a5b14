"""Loops of different shapes, each in a process of its own. Prints their names and pids."""

import multiprocessing
import os
import runpy
import threading
from importlib import import_module
from pathlib import Path

import torch
from torch import nn

model, values = nn.Linear(4, 4), torch.ones(2, 4)


def inference():
    second = nn.Linear(4, 4)
    for _ in range(5):
        second(model(values))


def epochs_of_inference():
    for _ in range(2):
        for batch in torch.utils.data.DataLoader(torch.ones(6, 4), 2):
            model(batch)


def by_hand():
    for _ in range(4):
        model(values).sum().backward()


def accumulating():
    optimizer = torch.optim.SGD(model.parameters())
    for turn in range(1, 10):
        model(values).sum().backward()
        if turn % 3 == 0:
            optimizer.step()
    model(values)


def with_closures():
    optimizer = torch.optim.LBFGS(model.parameters(), max_iter=1)

    def closure():
        loss = model(values).sum()
        loss.backward()
        return loss

    for _ in range(3):
        optimizer.step(closure)


def siamese():
    optimizer = torch.optim.SGD(model.parameters())
    for _ in range(4):
        (model(values) - model(-values)).sum().backward()
        optimizer.step()


def thread_for_each():
    for _ in range(3):
        thread = threading.Thread(target=model, args=[values])
        thread.start()
        thread.join()
        while Path(f"/proc/self/task/{thread.native_id}").exists():
            os.sched_yield()


def trained_elsewhere():
    model(values)
    thread = threading.Thread(target=accumulating)
    thread.start()
    thread.join()


def training():
    runpy.run_path("train.py")


def on_a_thread():
    thread = threading.Thread(target=by_hand)
    thread.start()
    thread.join()


def helped():
    """Runs a node of the backward pass on another thread, as PyTorch does for a GPU."""

    def elsewhere(gradient):
        engine = torch.autograd.Variable._execution_engine
        settings = {"allow_unreachable": True, "accumulate_grad": True}
        thread = threading.Thread(
            target=lambda: engine.run_backward(
                (inner,), (torch.tensor(1.0),), False, False, (), **settings
            )
        )
        thread.start()
        thread.join()

    inner = values.clone().requires_grad_().sum()
    loss = model(values).sum()
    loss.register_hook(elsewhere)
    loss.backward()


# The first optimizer imports this, which takes long.
import_module("torch._dynamo")
for loop in (
    *(inference, epochs_of_inference, by_hand, accumulating, on_a_thread, helped),
    *(with_closures, siamese, thread_for_each, trained_elsewhere, training),
):
    process = multiprocessing.get_context("fork").Process(target=loop)
    process.start()
    process.join()
    assert process.exitcode == 0
    print(loop.__name__, process.pid, flush=True)
