"""A typed, temporal GraphSAGE in PyTorch Geometric, after RelBench's. Prints one line of JSON."""

import argparse
import re
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from timed_tasks import DAY, SPLITS, TASKS, TOP, Table, Task, load, report
from torch import Tensor, nn
from torch_geometric.data import HeteroData
from torch_geometric.loader import NeighborLoader
from torch_geometric.nn import PositionalEncoding, SAGEConv, SumAggregation

EdgeType = tuple[str, str, str]
AGE_WIDTH = 16
OCCASIONS = 16


def build_graph(task: Task) -> HeteroData:
    graph = HeteroData()
    for name, table in task.tables.items():
        graph[name].num_nodes = len(table.rows)
        if table.timed:
            graph[name].time = torch.tensor(table.rows["time"].to_numpy())
        for key in table.keys:
            parent = torch.tensor(table.rows[key].to_numpy())
            edges = torch.stack([torch.arange(len(parent)), parent])[:, parent >= 0]
            graph[name, f"{name}_{key}", key].edge_index = edges
            graph[key, f"{name}_{key}_reverse", name].edge_index = edges.flip(0)
    return graph


class Encoder(nn.Module):
    """A row's columns and its age in days, through a perceptron of two layers."""

    def __init__(self, table: Table, hidden: int, log_numbers: bool) -> None:
        super().__init__()
        numbers = table.rows[list(table.numbers)].astype(float)
        if log_numbers:
            numbers = np.sign(numbers) * np.log1p(numbers.abs())
        numbers = ((numbers - numbers.mean()) / numbers.std()).fillna(0).assign(one=1.0)
        self.numbers = torch.tensor(numbers.to_numpy(np.float32))
        self.bags = [pad([[value] for value in table.rows[column].fillna("")]) for column in table.categories]
        self.bags += [
            pad([re.findall(r"\w+", text.lower()) for text in table.rows[column].fillna("")])
            for column in table.texts
        ]
        self.embeddings = nn.ModuleList(
            nn.EmbeddingBag(int(bag.max()) + 1, hidden, padding_idx=0) for bag in self.bags
        )
        for embedding in self.embeddings:
            nn.init.normal_(embedding.weight, std=0.1)
        self.age = PositionalEncoding(AGE_WIDTH)
        self.first = nn.Linear(numbers.shape[1] + (AGE_WIDTH + 1) * table.timed, hidden, bias=False)
        self.second = nn.Linear(hidden, hidden)

    def forward(self, rows: Tensor, age: Tensor | None) -> Tensor:
        inverse = None
        if age is None:  # Every example has its own copy of such a row; encode it once.
            rows, inverse = rows.unique(return_inverse=True)
            h = self.first(self.numbers[rows])
        else:
            h = self.first(torch.cat([self.numbers[rows], self.age(age), age.log1p()[:, None] - 4], 1))
        for bag, embedding in zip(self.bags, self.embeddings, strict=True):
            h = h + embedding(bag[rows])
        h = self.second(h.relu())
        return h if inverse is None else h.index_select(0, inverse)


def pad(bags: list[list[str]]) -> Tensor:
    """Number the words from 1, and fill each row with 0."""
    numbers: dict[str, int] = {}
    width = max(map(len, bags))
    return torch.tensor(
        [
            [numbers.setdefault(word, len(numbers) + 1) for word in bag] + [0] * (width - len(bag))
            for bag in bags
        ]
    )


class ScaledSum(SumAggregation):
    """The sum over the fan-out: small enough that layer norm keeps how many rows there were."""

    def __init__(self, fanout: int) -> None:
        super().__init__()
        self.fanout = fanout

    def forward(self, *args: object, **kwargs: object) -> Tensor:
        return super().forward(*args, **kwargs) / self.fanout


class Layer(nn.Module):
    """The sum of one SAGEConv for each edge type, then layer norm and ReLU."""

    def __init__(self, edge_types: list[EdgeType], args: argparse.Namespace) -> None:
        super().__init__()
        self.edge_types, hidden = edge_types, args.hidden
        children = [ScaledSum(args.fanout) if name == "scaled" else name for name in args.aggr]
        # Along a reverse edge a row has one parent, so there is nothing to aggregate.
        self.convs = nn.ModuleList(
            SAGEConv(hidden, hidden, "sum" if name.endswith("_reverse") else children)
            for _, name, _ in edge_types
        )
        self.norms = nn.ModuleDict({target: nn.LayerNorm(hidden) for _, _, target in edge_types})

    def forward(self, h: dict[str, Tensor], edges: dict[EdgeType, Tensor]) -> dict[str, Tensor]:
        out: dict[str, Tensor] = {}
        for edge_type, conv in zip(self.edge_types, self.convs, strict=True):
            source, _, target = edge_type
            out[target] = out.get(target, 0) + conv((h[source], h[target]), edges[edge_type])
        return {name: self.norms[name](sums).relu() for name, sums in out.items()}


class Model(nn.Module):
    """Two layers. It scores the example's node, or each item in its neighbourhood, as ID-GNN does."""

    def __init__(self, task: Task, edge_types: list[EdgeType], args: argparse.Namespace) -> None:
        super().__init__()
        self.entity, self.output = task.entity, task.item or task.entity
        last = [edge for edge in edge_types if edge[2] == self.output]
        first = [edge for edge in edge_types if edge[2] in {self.output, *(source for source, _, _ in last)}]
        self.layers = nn.ModuleList(Layer(edges, args) for edges in (first, last))
        self.encoders = nn.ModuleDict(
            {
                name: Encoder(table, args.hidden, args.log_numbers)
                for name, table in task.tables.items()
                if any(name in edge[::2] for edge in first)
            }
        )
        self.head = nn.Linear(args.hidden, 1)

    def forward(self, batch: HeteroData) -> Tensor:
        h, edges = {}, batch.edge_index_dict
        for name, encoder in self.encoders.items():
            nodes, age = batch[name], None
            if "time" in nodes:
                seconds = batch[self.entity].seed_time[nodes.batch] + 1 - nodes.time
                assert (seconds > 0).all(), "a row at or after its example's time was sampled"
                age = seconds / DAY
            h[name] = encoder(nodes.n_id, age)
        # Sampled edges point at the seed; an item must also hear from the rows that led to it.
        if self.output != self.entity:
            edges |= {
                (target, name.removesuffix("_reverse"), source): index.flip(0)
                for (source, name, target), index in edges.items()
                if source == self.output
            }
        for layer in self.layers:
            h = layer(h, edges)
        scores = self.head(h[self.output]).squeeze(1)
        return scores[: batch[self.entity].batch_size] if self.output == self.entity else scores


def default_fanout(task: Task) -> int:
    """OCCASIONS times the mean number of a node's rows that share one time."""
    rows = task.tables[task.source].rows
    rows = rows[(rows[task.entity] >= 0) & (rows["time"] < task.sides["val"]["time"].min())]
    return OCCASIONS * round(rows.groupby([task.entity, "time"]).size().mean())


def make_loader(task: Task, graph: HeteroData, split: str, args: argparse.Namespace) -> NeighborLoader:
    side = task.sides[split]
    # pyg-lib admits times up to and including the seed's, so the seed's is set one second back.
    return NeighborLoader(
        graph,
        [args.fanout, args.fanout],
        (task.entity, torch.tensor(side["node"].to_numpy())),
        torch.tensor(side["time"].to_numpy()) - 1,
        time_attr="time",
        temporal_strategy=args.sampler,
        batch_size=args.batch_size,
        shuffle=split == "train",
    )


def predict(task: Task, model: Model, loader: NeighborLoader) -> list:
    predictions: list = []
    with torch.no_grad():
        for batch in loader:
            scores = model(batch)
            if task.item:
                items, order = batch[task.item], scores.argsort(descending=True, stable=True)
                ranked = pd.Series(items.n_id[order].numpy()).groupby(items.batch[order].numpy()).indices
                predictions += [
                    items.n_id[order[ranked[i][:TOP]]].tolist() for i in range(batch[task.entity].batch_size)
                ]
            else:
                predictions += scores.tolist()
    return predictions


def fit(
    task: Task, loaders: dict[str, NeighborLoader], args: argparse.Namespace, seed: int
) -> dict[str, float]:
    """Train, and score the test examples with the epoch that is best on validation."""
    torch.manual_seed(seed)
    model = Model(task, loaders["train"].data.edge_types, args)
    optimizer = torch.optim.Adam(model.parameters(), args.lr)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, args.epochs * len(loaders["train"]))
    labels = task.sides["train"]["label"]
    mean, deviation = 0, 1
    if task.metric == "mae" and args.scale == "standard":
        mean, deviation = labels.mean(), labels.std()
    elif task.metric == "mae":
        mean, deviation = labels.median(), (labels - labels.median()).abs().mean()
    if task.item:
        targets = torch.zeros(len(labels), len(task.tables[task.item].rows), dtype=torch.bool)
        for row, items in zip(targets, labels, strict=True):
            row[list(items)] = True
    else:
        targets = torch.tensor(((labels - mean) / deviation).to_numpy(np.float32))
    criterion = (
        {"mae": F.l1_loss, "mse": F.mse_loss}[args.loss]
        if task.metric == "mae"
        else F.binary_cross_entropy_with_logits
    )

    def score(split: str) -> float:
        predictions = predict(task, model, loaders[split])
        return task.score(split, predictions if task.item else np.array(predictions) * deviation + mean)

    best: dict[str, float] = {}
    for epoch in range(1, args.epochs + 1):
        for batch in loaders["train"]:
            examples = batch[task.entity].input_id
            wanted = (
                targets[examples[batch[task.item].batch], batch[task.item].n_id]
                if task.item
                else targets[examples]
            )
            optimizer.zero_grad()
            criterion(model(batch), wanted.float()).backward()
            optimizer.step()
            schedule.step()
        if task.better(val := score("val"), best.get("val")):
            best, weights = (
                {"val": val, "epoch": epoch},
                {key: value.clone() for key, value in model.state_dict().items()},
            )
        print(f"seed {seed} epoch {epoch}: val {val:.4f} at {time.process_time():.0f} CPU s", file=sys.stderr)
    model.load_state_dict(weights)
    return best | {"test": score("test")}


def run(task: Task, args: argparse.Namespace) -> None:
    torch.set_num_threads(1)
    graph, args.fanout = build_graph(task), args.fanout or default_fanout(task)
    loaders = {split: make_loader(task, graph, split, args) for split in SPLITS}
    report(task, "pyg", range(args.seeds), lambda seed: fit(task, loaders, args, seed), fanout=args.fanout)


def arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--hidden", type=int, default=64)
    parser.add_argument(
        "--fanout",
        type=int,
        help=f"for every edge type; default: enough rows for about {OCCASIONS} distinct times",
    )
    parser.add_argument("--sampler", choices=["last", "uniform"], default="last")
    parser.add_argument("--aggr", nargs="+", choices=["mean", "max", "sum", "scaled"], default=["scaled"])
    parser.add_argument("--batch-size", type=int, default=128)
    parser.add_argument("--lr", type=float, default=0.005)
    parser.add_argument("--loss", choices=["mae", "mse"], default="mae", help="of a regression")
    parser.add_argument(
        "--scale",
        choices=["robust", "standard"],
        default="robust",
        help="of a regression's label: by the median and the mean distance from it, or by mean and deviation",
    )
    parser.add_argument("--log-numbers", action="store_true", help="as `transform: log` on every number")
    return parser


def main() -> None:
    parser = arguments()
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--data", type=Path, required=True, help="the folder of online-retail and f1")
    args = parser.parse_args()
    run(load(args.task, args.data), args)


if __name__ == "__main__":
    main()
