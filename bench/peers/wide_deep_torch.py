"""Train the Wide & Deep of ../configs/clicks.yaml in PyTorch, fed by pyarrow, and print its rate."""

import argparse
import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from dropout import relu_dropout
from pyarrow import parquet
from torch import Tensor, nn
from torch.nn import functional
from usage import CoreWatch, peak_memory_mb

NUMBERS = [f"n{index}" for index in range(13)]
WORDS = ["user_id", "ad_id", *(f"c{index}" for index in range(24))]
BUCKETS, WIDTH, BATCH_SIZE, RATE = 20_000, 16, 4096, 0.02
GROUPS_IN_WINDOW = 4
WARM_UP = 3
DROPOUT = argparse.Namespace(dropout=0.1, torch_dropout=False, compile=False)

Batch = tuple[Tensor, Tensor, Tensor]


def read_window(groups: list[tuple[Path, int]]) -> Batch:
    """The ids are whole numbers, so a remainder is their hash. The scaling is fixed, not fitted."""
    parts = []
    for path, group in groups:
        table = parquet.ParquetFile(path).read_row_group(group, [*NUMBERS, *WORDS, "clicked"])
        numbers = np.stack([table[name].to_numpy() for name in NUMBERS], axis=1)
        words = np.stack([table[name].to_numpy() for name in WORDS], axis=1) % BUCKETS
        words += np.arange(len(WORDS), dtype=np.int32) * BUCKETS
        parts.append((np.nan_to_num((np.log1p(numbers) - 3.5) / 2), words, table["clicked"].to_numpy()))
    numbers, words, labels = (torch.from_numpy(np.concatenate(arrays)) for arrays in zip(*parts, strict=True))
    return numbers, words, labels.long()


def batches(folder: Path) -> Iterator[Batch]:
    files = sorted(folder.glob("*.parquet"))
    groups = [(path, group) for path in files for group in range(parquet.read_metadata(path).num_row_groups)]
    groups = [groups[index] for index in torch.randperm(len(groups))]
    with ThreadPoolExecutor(1) as reader:
        ahead = reader.submit(read_window, groups[:GROUPS_IN_WINDOW])
        for end in range(GROUPS_IN_WINDOW, len(groups) + GROUPS_IN_WINDOW, GROUPS_IN_WINDOW):
            numbers, words, labels = ahead.result()
            if end < len(groups):
                ahead = reader.submit(read_window, groups[end : end + GROUPS_IN_WINDOW])
            for rows in torch.randperm(len(labels)).split(BATCH_SIZE):
                yield numbers.index_select(0, rows), words.index_select(0, rows).long(), labels[rows]


class Trainer:
    def __init__(self, widths: list[int], by_hand: bool) -> None:
        hidden = map(nn.Linear, [len(NUMBERS) + len(WORDS) * WIDTH, *widths], widths)
        self.deep = nn.ModuleList([*hidden, nn.Linear(widths[-1], 2, bias=False)])
        self.wide = nn.Linear(len(NUMBERS), 2)
        size = len(WORDS) * BUCKETS
        self.tables = [0.1 * torch.randn(size, WIDTH), torch.zeros(size, 2)]
        self.squares = [torch.zeros_like(table) for table in self.tables]
        self.by_hand = by_hand
        dense = [*self.deep.parameters(), *self.wide.parameters()]
        sparse = [] if by_hand else [table.requires_grad_() for table in self.tables]
        self.optimizer = torch.optim.Adagrad([*dense, *sparse], lr=RATE)

    def step(self, numbers: Tensor, words: Tensor, labels: Tensor) -> float:
        looked_up = [
            functional.embedding(words, table, sparse=True).requires_grad_() for table in self.tables
        ]
        vectors, weights = looked_up
        values = torch.cat([numbers, vectors.flatten(1)], 1)
        for index, layer in enumerate(self.deep):
            values = layer(relu_dropout(values, DROPOUT, training=True) if index > 0 else values)
        logits = values + self.wide(numbers) + weights.sum(1)
        loss = functional.cross_entropy(logits, labels)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        if self.by_hand:
            self.update_rows(words, looked_up)
        return loss.item()

    def update_rows(self, words: Tensor, looked_up: list[Tensor]) -> None:
        """Adagrad without sparse tensors, which sort their indices once for each table."""
        rows, places = words.flatten().unique(return_inverse=True)
        for table, squares, used in zip(self.tables, self.squares, looked_up, strict=True):
            assert used.grad is not None
            gradient = torch.zeros(len(rows), table.shape[1]).index_add_(0, places, used.grad.flatten(0, 1))
            sums = squares.index_select(0, rows).addcmul_(gradient, gradient)
            squares.index_copy_(0, rows, sums)
            table.index_add_(0, rows, gradient.div_(sums.sqrt_().add_(1e-10)).mul_(-RATE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="from `gnntrain generate clicks`")
    parser.add_argument("--impl", choices=["sparse", "by-hand"], default="sparse", help="the tables' update")
    parser.add_argument("--deep", type=int, nargs="+", default=[256, 128])
    parser.add_argument("--batches", type=int, help="how many to time (default: an epoch)")
    arguments = parser.parse_args()
    trainer = Trainer(arguments.deep, arguments.impl == "by-hand")
    stream = batches(arguments.data / "train")
    for batch in islice(stream, WARM_UP):
        trainer.step(*batch)
    watch, start = CoreWatch(), time.perf_counter()
    rows, loss = 0, 0.0
    for batch in islice(stream, arguments.batches):
        loss += trainer.step(*batch) * len(batch[2])
        rows += len(batch[2])
    report = {"seconds": (time.perf_counter() - start) / rows, "loss": loss / rows}
    print(json.dumps(report | {"peak_memory_mb": peak_memory_mb()} | watch.cores()))


if __name__ == "__main__":
    main()
