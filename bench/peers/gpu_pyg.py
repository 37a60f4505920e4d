"""Time PyG with the graph, its features and the sampler on the GPU. gpu_timing.py explains what it prints.

The workloads are those of the same names in ../configs.
"""

import itertools
import warnings
from pathlib import Path
from typing import NamedTuple

import torch
from blocks import Adjacency, Graph, adjacency_of
from gpu_layers import HIDDEN, Inputs, Model, make_inputs
from gpu_timing import Timing, parse_arguments
from torch import Tensor
from torch.nn import functional

from dataset import Dataset, load_tensor

BATCH_SIZE, RATE = 1024, 0.003
SPLITS = ("train", "val", "test")
HELD_OUT_LINKS = 0.01  # For validation, and as many for the test.
EVAL_NEGATIVES, RECALL_SOURCES, RECALL_CUTOFF = 100, 5000, 20
NODE = "paper"  # The type that has the labels, or the only one.


class Workload(NamedTuple):
    fanouts: list[int]
    forms: list[str]
    evaluation_forms: list[str]


SAGE = Workload([15, 10, 5], ["edge", "csr", "table-edge", "table-csr"], ["table-csr", "edge"])
WORKLOADS = {
    "sage": SAGE,
    "gat": Workload(SAGE.fanouts, ["edge"], ["edge"]),
    "links": SAGE,
    "typed": Workload([15, 10], ["edge", "csr"], ["csr", "edge"]),
}


class Data(NamedTuple):
    graph: Graph
    labels: Tensor
    examples: dict[str, Tensor]  # By split: nodes, or a row of two for each link.


class Batch(NamedTuple):
    inputs: Inputs
    truth: Tensor  # Labels; or for links, the rows of the sources, their targets and the negatives.


def load_nodes(folder: Path, device: str) -> Data:
    data = Dataset(folder)
    adjacency = Adjacency(data.indptr.to(device), data.indices.to(device))
    examples = {split: load_tensor(folder, f"{split}_idx").long().to(device) for split in SPLITS}
    return Data(
        Graph({NODE: data.x.to(device)}, {(NODE, NODE): adjacency}), data.y.long().to(device), examples
    )


def load_links(folder: Path, device: str) -> Data:
    """Held-out links pass no messages. A batch's own links do, which spares the peer some work."""
    graph, labels, _ = load_nodes(folder, device)
    offsets, sources = graph.relations[NODE, NODE]
    links = torch.stack([sources, torch.repeat_interleave(offsets.diff())], 1)
    links = links[links[:, 0] < links[:, 1]]
    links = links[torch.randperm(len(links), device=device)]
    held_out = max(1, round(HELD_OUT_LINKS * len(links)))
    examples = dict(zip(SPLITS, links.split([len(links) - 2 * held_out, held_out, held_out]), strict=True))
    edges = torch.cat([examples["train"], examples["train"].flip(1)])
    targets, order = edges[:, 1].sort()
    adjacency = adjacency_of(edges[order, 0], targets, len(labels))
    return Data(Graph(graph.features, {(NODE, NODE): adjacency}), labels, examples)


def load_typed(folder: Path, device: str) -> Data:
    """The ids in the tables are row numbers, and the edges are sorted by target."""
    from pyarrow import csv

    def columns(name: str, *wanted: str) -> list[Tensor]:
        table = csv.read_csv(folder / f"{name}.csv")
        return [torch.tensor(table[column].to_numpy(), device=device) for column in wanted]

    features = {kind: load_tensor(folder, kind).to(device) for kind in (NODE, "author")}
    relations = {}
    for source, target in itertools.product(features, repeat=2):
        sources, targets = columns(f"{source}_{target}", "source", "target")
        relations[source, target] = adjacency_of(sources, targets, len(features[target]))
    splits = csv.read_csv(folder / f"{NODE}.csv")["split"].to_numpy()
    examples = {split: torch.tensor((splits == split).nonzero()[0], device=device) for split in SPLITS}
    return Data(Graph(features, relations), columns(NODE, "label")[0], examples)


class NodeTrainer:
    def __init__(self, data: Data, workload: str, form: str, dtype: torch.dtype) -> None:
        """With bfloat16 the features are kept in it too."""
        self.data, self.form, self.fanouts = data, form, WORKLOADS[workload].fanouts
        self.graph = data.graph._replace(
            features={kind: x.to(dtype) for kind, x in data.graph.features.items()}
        )
        outputs = HIDDEN if workload == "links" else int(data.labels.max()) + 1
        self.model = Model(self.graph, len(self.fanouts), outputs, workload == "gat").to(data.labels.device)
        self.optimizer = torch.optim.Adam(self.model.parameters(), lr=RATE, fused=True)
        self.kept: dict[tuple[str, str], Inputs] = {}

    def make_batch(self, examples: Tensor) -> Batch:
        nodes = self.data.examples["train"][examples]
        return Batch(make_inputs(self.graph, {NODE: nodes}, self.fanouts, self.form), self.data.labels[nodes])

    def edges_in(self, batch: Batch) -> int:
        return batch.inputs.edge_count

    def outputs(self, batch: Batch) -> Tensor:
        return self.model(self.graph.features, batch.inputs)

    def loss(self, batch: Batch) -> Tensor:
        return functional.cross_entropy(self.outputs(batch), batch.truth)

    def exact_outputs(self, name: str, nodes: Tensor, form: str) -> Tensor:
        """As in gnntrain, only the nodes that the answer needs are computed, and their edges are kept."""
        if (name, form) not in self.kept:
            self.kept[name, form] = make_inputs(self.graph, {NODE: nodes}, [None] * len(self.fanouts), form)
        return self.model(self.graph.features, self.kept[name, form])

    def score(self, split: str, form: str) -> float:
        nodes = self.data.examples[split]
        return (
            (self.exact_outputs(split, nodes, form).argmax(1) == self.data.labels[nodes])
            .float()
            .mean()
            .item()
        )


class LinkTrainer(NodeTrainer):
    """Unlike gnntrain, it does not filter its negatives."""

    def make_batch(self, examples: Tensor) -> Batch:
        links = self.data.examples["train"][examples]
        negatives = torch.randint_like(links[:, :1], len(self.data.labels))
        nodes, rows = torch.cat([links, negatives], 1).T.unique(return_inverse=True)
        return Batch(make_inputs(self.graph, {NODE: nodes}, self.fanouts, self.form), rows)

    def loss(self, batch: Batch) -> Tensor:
        vectors = self.outputs(batch).index_select(0, batch.truth.flatten()).view(3, -1, HIDDEN)
        scores = (vectors[0] * vectors[1:]).sum(-1)
        return (functional.softplus(-scores[0]) + functional.softplus(scores[1])).mean() / 2

    def score(self, split: str, form: str) -> float:
        """Return the mean reciprocal rank. For equal work, it also finds the targets that recall needs."""
        count, device = len(self.data.labels), self.data.labels.device
        vectors = self.exact_outputs("all", torch.arange(count, device=device), form)
        sources, targets = self.data.examples[split].T
        (vectors[sources[:RECALL_SOURCES]] @ vectors.T).topk(min(RECALL_CUTOFF, count))
        negatives = torch.randint(count, (len(sources), EVAL_NEGATIVES), device=device)
        scores = (vectors[torch.cat([targets[:, None], negatives], 1)] @ vectors[sources, :, None])[..., 0]
        return (scores >= scores[:, :1]).sum(1).reciprocal().mean().item()


def main() -> None:
    arguments = parse_arguments(__doc__, list(WORKLOADS))
    name = arguments.workload
    data = {"links": load_links, "typed": load_typed}.get(name, load_nodes)(arguments.data, arguments.device)
    trainer = LinkTrainer if name == "links" else NodeTrainer
    examples = len(data.examples["train"])
    timing = Timing(arguments, lambda form, dtype: trainer(data, name, form, dtype), examples, BATCH_SIZE)
    timing.run(WORKLOADS[name].forms, WORKLOADS[name].evaluation_forms)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", message="Sparse (CSR tensor support|invariant checks)")
    main()
