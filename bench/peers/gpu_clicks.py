"""Time the Wide & Deep of ../configs/clicks.yaml in PyTorch, with all rows on the GPU.

gpu_timing.py explains what it prints. Its forms differ in the tables' gradients:
  dense   added up in whole tables, which Adagrad then goes through
  sparse  sparse tensors, so that Adagrad touches only the rows in use
"""

import warnings
from pathlib import Path
from typing import NamedTuple

import torch
from gpu_timing import Timing, parse_arguments
from pyarrow import dataset
from torch import Tensor, nn
from torch.nn import functional
from wide_deep_torch import BATCH_SIZE, BUCKETS, DROPOUT, NUMBERS, RATE, WIDTH, WORDS

DEEP = [256, 128]
SCORED_AT_ONCE = 2**18


class Rows(NamedTuple):
    numbers: Tensor
    words: Tensor
    labels: Tensor


def load_rows(folder: Path, device: str) -> Rows:
    """The ids are whole numbers, so a remainder is their hash. The scaling is fixed, not fitted."""
    files = dataset.dataset(folder, format="parquet" if any(folder.glob("*.parquet")) else "csv")
    table = files.to_table([*NUMBERS, *WORDS, "clicked"])

    def columns(names: list[str], dtype: torch.dtype) -> Tensor:
        return torch.stack(
            [torch.tensor(table[name].to_numpy(), device=device).to(dtype) for name in names], 1
        )

    numbers = ((columns(NUMBERS, torch.float32).log1p() - 3.5) / 2).nan_to_num()
    words = columns(WORDS, torch.int64) % BUCKETS + torch.arange(len(WORDS), device=device) * BUCKETS
    return Rows(numbers, words, columns(["clicked"], torch.int64)[:, 0])


class WideDeep(nn.Module):
    def __init__(self, is_sparse: bool, device: torch.device) -> None:
        super().__init__()
        self.is_sparse = is_sparse
        hidden = map(nn.Linear, [len(NUMBERS) + len(WORDS) * WIDTH, *DEEP], DEEP)
        self.deep = nn.ModuleList([*hidden, nn.Linear(DEEP[-1], 2, bias=False)])
        self.wide = nn.Linear(len(NUMBERS), 2)
        self.vectors = nn.Parameter(0.1 * torch.randn(len(WORDS) * BUCKETS, WIDTH, device=device))
        self.weights = nn.Parameter(torch.zeros(len(WORDS) * BUCKETS, 2, device=device))
        self.to(device)

    def look_up(self, table: Tensor, words: Tensor) -> Tensor:
        if self.is_sparse:
            return functional.embedding(words, table, sparse=True)
        return table.index_select(0, words.flatten()).view(*words.shape, -1)

    def forward(self, rows: Rows) -> Tensor:
        values = torch.cat([rows.numbers, self.look_up(self.vectors, rows.words).flatten(1)], 1)
        for index, layer in enumerate(self.deep):
            values = layer(
                functional.dropout(values.relu_(), DROPOUT.dropout, self.training) if index else values
            )
        return values + self.wide(rows.numbers) + self.look_up(self.weights, rows.words).sum(1)


class ClickTrainer:
    def __init__(self, data: dict[str, Rows], form: str) -> None:
        self.data = data
        self.model = WideDeep(form == "sparse", data["train"].labels.device)
        self.optimizer = torch.optim.Adagrad(self.model.parameters(), lr=RATE)

    def make_batch(self, examples: Tensor) -> Rows:
        return Rows(*(column.index_select(0, examples) for column in self.data["train"]))

    def edges_in(self, batch: Rows) -> int:
        return 0

    def outputs(self, batch: Rows) -> Tensor:
        return self.model(batch)

    def loss(self, batch: Rows) -> Tensor:
        return functional.cross_entropy(self.model(batch), batch.labels)

    def score(self, split: str, form: str) -> float:
        """Return the AUC, from the sum of the positives' ranks."""
        rows = self.data[split]
        chunks = map(Rows, *(column.split(SCORED_AT_ONCE) for column in rows))
        logits = torch.cat([self.model(chunk) for chunk in chunks])
        ranks = rows.labels[(logits[:, 1] - logits[:, 0]).argsort()].nonzero()
        positives, negatives = len(ranks), len(logits) - len(ranks)
        return (ranks.sum().item() - positives * (positives - 1) / 2) / (positives * negatives)


def main() -> None:
    arguments = parse_arguments(__doc__, ["clicks"])
    data = {split: load_rows(arguments.data / split, arguments.device) for split in ("train", "val", "test")}
    timing = Timing(
        arguments, lambda form, _: ClickTrainer(data, form), len(data["train"].labels), BATCH_SIZE
    )
    timing.run(["dense", "sparse"], ["dense"])


if __name__ == "__main__":
    warnings.filterwarnings("ignore", message="Sparse invariant checks")
    main()
