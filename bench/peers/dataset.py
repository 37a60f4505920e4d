"""A generated graph as tensors."""

import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import torch


def load_tensor(folder: Path, name: str) -> torch.Tensor:
    return torch.from_numpy(np.load(folder / f"{name}.npy"))


class Dataset:
    """The edge list is symmetric and sorted, so it is the in-neighbour list and no peer pays for a sort."""

    def __init__(self, folder: Path) -> None:
        self.x, self.y = load_tensor(folder, "x"), load_tensor(folder, "y")
        self.train_idx, self.val_idx = load_tensor(folder, "train_idx"), load_tensor(folder, "val_idx")
        self.nodes, self.classes = len(self.y), int(self.y.max()) + 1

        # One row at a time, which keeps the peak of memory down.
        path = folder / "edge_index.npy"
        mapped = np.load(path, mmap_mode="r")
        edges, offset = mapped.shape[1], mapped.offset
        row = np.fromfile(path, np.int64, edges, offset=offset)
        if (row[1:] < row[:-1]).any():
            sys.exit(f"{path}: error: the first row does not ascend\n  fix: use `gnntrain generate`")
        self.indptr = torch.from_numpy(np.searchsorted(row, np.arange(self.nodes + 1)))
        del row
        self.indices = torch.from_numpy(np.fromfile(path, np.int64, edges, offset=offset + 8 * edges))

    def widths(self, options: Namespace) -> list[int]:
        """Return the width of the input and of each layer's output."""
        outputs = options.hidden if options.task == "links" else self.classes
        return [self.x.shape[1], *[options.hidden] * (len(options.fanout) - 1), outputs]

    def edges(self) -> torch.Tensor:
        """Return the sources and the targets."""
        return torch.stack([self.indices, torch.repeat_interleave(self.indptr.diff())])
