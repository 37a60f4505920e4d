"""Times epochs of GINE in PyG, as configs/molecules.yaml trains it. Prints one line of JSON."""

import argparse
import json
import time
from pathlib import Path
from statistics import median

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import GINEConv, global_mean_pool  # type: ignore[import-untyped]

LAYERS, WIDTH, BATCH, RATE = 3, 64, 32, 0.001


def read_table(path: Path) -> Tensor:
    return torch.from_numpy(np.loadtxt(path, np.int64, delimiter=",", ndmin=2))


def one_hot(table: Tensor) -> Tensor:
    return torch.cat([column[:, None] == column.unique() for column in table.T], 1).float()


class Molecules:
    """A batch is cut out of flat tensors, which is faster than PyG's DataLoader."""

    def __init__(self, folder: Path) -> None:
        def raw(name: str) -> Tensor:
            return read_table(folder / f"raw/{name}.csv.gz")

        self.atoms, self.bonds = one_hot(raw("node-feat")), one_hot(raw("edge-feat"))
        self.ends, self.labels = raw("edge"), raw("graph-label")[:, 0]
        self.sizes = torch.cat([raw("num-node-list"), raw("num-edge-list")], 1)
        self.firsts = self.sizes.cumsum(0) - self.sizes
        self.train = read_table(folder / "split/scaffold/train.csv.gz")[:, 0]

    def batch(self, graphs: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The atoms, the edges in both directions, their features, and each atom's graph."""
        sizes = self.sizes[graphs]
        starts = sizes.cumsum(0) - sizes
        shifts = self.firsts[graphs] - starts
        of_atom, of_bond = (torch.repeat_interleave(counts) for counts in sizes.T)
        atoms = self.atoms.index_select(0, torch.arange(len(of_atom)) + shifts[of_atom, 0])
        bonds = torch.arange(len(of_bond)) + shifts[of_bond, 1]
        ends = self.ends.index_select(0, bonds).T + starts[of_bond, 0]
        return atoms, torch.cat([ends, ends.flip(0)], 1), self.bonds.index_select(0, bonds.repeat(2)), of_atom


class Model(nn.Module):
    def __init__(self, data: Molecules) -> None:
        super().__init__()
        self.encoder, self.head = nn.Linear(data.atoms.shape[1], WIDTH), nn.Linear(WIDTH, 2)
        self.norms = nn.ModuleList([nn.BatchNorm1d(WIDTH) for _ in range(LAYERS + 1)])
        self.convs = nn.ModuleList()
        for _ in range(LAYERS):
            inner = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(inplace=True), nn.Linear(WIDTH, WIDTH))
            self.convs.append(GINEConv(inner, train_eps=True, edge_dim=data.bonds.shape[1]))

    def forward(self, atoms: Tensor, edges: Tensor, bonds: Tensor, graphs: Tensor) -> Tensor:
        rows = self.encoder(atoms)
        for layer, conv in enumerate(self.convs):
            rows = rows + conv(self.norms[layer](rows), edges, bonds).relu_()
        return self.head(global_mean_pool(self.norms[LAYERS](rows), graphs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds ogbg-molbace")
    parser.add_argument("--epochs", type=int, default=10)
    arguments = parser.parse_args()
    data = Molecules(arguments.data / "ogbg-molbace")
    model = Model(data)
    optimizer = torch.optim.Adam(model.parameters(), RATE, fused=True)
    seconds = []
    for _ in range(arguments.epochs):
        start = time.perf_counter()
        for graphs in data.train[torch.randperm(len(data.train))].split(BATCH):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(*data.batch(graphs)), data.labels[graphs])
            loss.backward()
            optimizer.step()
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"examples": len(data.train), "loss": loss.item(), "epoch_seconds": median(seconds)}))


if __name__ == "__main__":
    main()
