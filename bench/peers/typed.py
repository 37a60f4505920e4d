"""R-GCN with an encoder for each type of node, as ../configs/mag.yaml has it, for either library.

It takes the first layer's means before the encoders, and folds those into its weights, as gnntrain does.
"""

import itertools
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import modes
import torch
from dropout import relu_dropout
from mag import CLASSES, FEATURES, HIDDEN, NODES, RELATIONS, Relation

from dataset import Dataset, load_tensor

FIRST_ROWS = dict(zip(NODES, itertools.accumulate(NODES.values(), initial=0), strict=False))


class Block(NamedTuple):
    sources: dict[str, int]  # The nodes of each type that it reads,
    targets: dict[str, int]  # and the leading ones of those, which it computes.
    mean: Callable[[Relation, torch.Tensor], torch.Tensor]
    degrees: Callable[[Relation], torch.Tensor]


class TypedDataset(Dataset):
    """All types' features are in one matrix."""

    def __init__(self, folder: Path) -> None:
        self.x = torch.cat([load_tensor(folder, name) for name in NODES])
        self.y, self.train_idx = load_tensor(folder, "y"), load_tensor(folder, "train_idx")
        self.indptrs = {each: load_tensor(folder, f"{each[1]}_indptr") for each in RELATIONS}
        self.sources = {each: load_tensor(folder, f"{each[1]}_indices") for each in RELATIONS}


def typed_batch(ids: dict[str, torch.Tensor], blocks: list[Block], edges: int) -> modes.Batch:
    inputs = torch.cat([ids[name] + FIRST_ROWS[name] for name in NODES])
    return modes.Batch(inputs, ids["paper"][: blocks[-1].targets["paper"]], blocks, edges)


class Model(torch.nn.Module):
    def __init__(self, options: Namespace) -> None:
        super().__init__()
        self.options = options
        self.encoders = torch.nn.ModuleDict({name: torch.nn.Linear(FEATURES, HIDDEN) for name in NODES})
        self.roots = torch.nn.ModuleList(torch.nn.Linear(HIDDEN, width) for width in (HIDDEN, CLASSES))
        self.weights = torch.nn.ParameterList(
            torch.randn(len(RELATIONS), HIDDEN, width) / HIDDEN for width in (HIDDEN, CLASSES)
        )

    def forward(self, x: torch.Tensor, blocks: list[Block]) -> torch.Tensor:
        first, last = blocks
        rows = dict(zip(NODES, x.split([first.sources[name] for name in NODES]), strict=True))
        hidden = {name: self._first_layer(name, rows, first) for name in NODES if first.targets[name]}
        output = self.roots[1](hidden["paper"][: last.targets["paper"]])
        for index, relation in enumerate(RELATIONS):
            if relation[2] == "paper":
                output = output.addmm(last.mean(relation, hidden[relation[0]]), self.weights[1][index])
        return output

    def _first_layer(self, name: str, rows: dict[str, torch.Tensor], block: Block) -> torch.Tensor:
        root, own = self.roots[0], self.encoders[name]
        output = torch.addmm(root(own.bias), rows[name][: block.targets[name]], root.weight.mm(own.weight).T)
        shares, biases = [], []
        for index, relation in enumerate(RELATIONS):
            if relation[2] == name:
                encoder, weight = self.encoders[relation[0]], self.weights[0][index]
                output = output.addmm(block.mean(relation, rows[relation[0]]), encoder.weight.T @ weight)
                shares.append(block.degrees(relation) > 0)
                biases.append(encoder.bias @ weight)
        output = output.addmm(torch.stack(shares, 1).to(output.dtype), torch.stack(biases))
        return relu_dropout(output, self.options, self.training)
