"""Trains a small classifier, more slowly than it should. `--mended` takes the fault out."""

import sys

import torch
from torch import nn


class Pictures(torch.utils.data.Dataset):
    def __init__(self, mended):
        self.pixels = torch.rand(1280, 1024)
        self.mean = self.pixels.mean(0) if mended else None

    def __len__(self):
        return len(self.pixels)

    def __getitem__(self, index):
        mean = self.pixels.mean(0) if self.mean is None else self.mean
        picture = self.pixels[index] - mean
        return picture, int(picture[0] > 0)


def main():
    torch.manual_seed(0)
    loader = torch.utils.data.DataLoader(Pictures("--mended" in sys.argv), batch_size=32)
    model = nn.Sequential(nn.Linear(1024, 512), nn.ReLU(), nn.Linear(512, 2))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for pictures, labels in loader:
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(pictures), labels)
        loss.backward()
        optimizer.step()
    print(f"The last loss is {loss.item():.4f}")


if __name__ == "__main__":
    main()
