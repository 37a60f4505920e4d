"""Times epochs of LightGCN in PyG, as configs/movielens-lightgcn.yaml trains it. Prints one line of JSON."""

import argparse
import json
import time
import warnings
from pathlib import Path
from statistics import median
from typing import Protocol

import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional
from torch_geometric.nn import LGConv  # type: ignore[import-untyped]

LAYERS, WIDTH, NEGATIVES, BATCH, RATE = 3, 64, 16, 8192, 0.05


class Context(Protocol):
    matrix: Tensor


class Smooth(torch.autograd.Function):
    """The mean over the layers. Its matrix is symmetric, so the gradient takes the same products."""

    @staticmethod
    def forward(context: Context, rows: Tensor, matrix: Tensor) -> Tensor:
        context.matrix = matrix
        layer = LGConv(normalize=False)
        total = rows.clone()
        for _ in range(LAYERS):
            rows = layer(rows, matrix)
            total += rows
        return total.div_(LAYERS + 1)

    @staticmethod
    def backward(context: Context, *gradients: Tensor) -> tuple[Tensor, None]:
        return Smooth.forward(context, gradients[0], context.matrix), None


class Ratings:
    """Each user's ratings but the latest two tenths. The films are numbered after the users."""

    def __init__(self, folder: Path) -> None:
        films = pd.Index(pd.read_csv(folder / "movies.csv")["movieId"])
        rows = pd.read_csv(folder / "ratings.csv").sort_values(["userId", "timestamp"], kind="stable")
        of_user = rows.groupby("userId")
        rows = rows[of_user.cumcount(ascending=False) >= of_user["movieId"].transform("size") // 10 * 2]
        self.users = torch.tensor(pd.factorize(rows["userId"])[0])
        self.first_film = int(self.users.max()) + 1
        self.nodes = self.first_film + len(films)
        self.films = torch.tensor(films.get_indexer(pd.Index(rows["movieId"]))) + self.first_film
        self.rated = torch.zeros(self.first_film, self.nodes, dtype=torch.bool)
        self.rated[self.users, self.films] = True
        ends, order = torch.cat([self.users, self.films]).sort(stable=True)
        self.degrees = ends.bincount(minlength=self.nodes)
        self.offsets = functional.pad(self.degrees.cumsum(0), (1, 0)).int()
        self.columns = torch.cat([self.films, self.users])[order].int()
        self.links_of_entries = order % len(self.users)

    def matrix_without(self, links: Tensor) -> Tensor:
        lost = torch.cat([self.users[links], self.films[links]]).bincount(minlength=self.nodes)
        roots = (self.degrees - lost).clamp(min=1).rsqrt()
        weights = roots.index_select(0, self.users) * roots.index_select(0, self.films)
        weights[links] = 0
        values = weights.index_select(0, self.links_of_entries)
        return torch.sparse_csr_tensor(self.offsets, self.columns, values, (self.nodes, self.nodes))

    def examples(self) -> Tensor:
        """For each link: its user, its film, and films that the user has not rated."""
        negatives = torch.empty(len(self.users) * NEGATIVES, dtype=torch.int64)
        pending = torch.arange(len(negatives))
        while len(pending) > 0:
            drawn = negatives[pending] = torch.randint(self.first_film, self.nodes, (len(pending),))
            pending = pending[self.rated[self.users[pending // NEGATIVES], drawn]]
        return torch.cat([self.users[:, None], self.films[:, None], negatives.view(-1, NEGATIVES)], 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds ml-latest-small")
    parser.add_argument("--epochs", type=int, default=10)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Sparse CSR tensor support")
    ratings = Ratings(arguments.data / "ml-latest-small")
    table = torch.nn.Parameter(0.1 * torch.randn(ratings.nodes, WIDTH))
    optimizer = torch.optim.Adam([table], RATE, fused=True)
    seconds = []
    for _ in range(arguments.epochs):
        start = time.perf_counter()
        examples = ratings.examples()
        for links in torch.randperm(len(examples)).split(BATCH):
            optimizer.zero_grad()
            vectors = Smooth.apply(table, ratings.matrix_without(links))
            named = vectors.index_select(0, examples[links].view(-1)).view(len(links), -1, WIDTH)
            users, films = named.split([1, 1 + NEGATIVES], 1)
            loss = functional.cross_entropy((users * films).sum(2), torch.zeros_like(links))
            loss.backward()
            optimizer.step()
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"examples": len(ratings.users), "loss": loss.item(), "epoch_seconds": median(seconds)}))


if __name__ == "__main__":
    main()
