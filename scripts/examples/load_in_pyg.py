#!/usr/bin/env python3
"""A run's model, made of PyG's layers. `Model` has the run's parameter names, so weights go both ways.

Run as a program, it compares that model's outputs on a NumPy folder with gnntrain's:

    gnntrain generate --nodes 5000 --edges 50000 --features 32 --classes 7 --out graph
    echo 'data: {path: graph}' | gnntrain - model.type=gat output.dir=run
    gnntrain predict run --out scores.npy
    load_in_pyg.py run graph scores.npy

It needs torch, torch_geometric, safetensors and PyYAML. docs/pyg.md says more.
"""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy
import torch
import yaml
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import Embedding, Identity, Linear, Module, ModuleDict, ModuleList, Sequential
from torch_geometric import nn as pyg
from torch_geometric.data import Data, HeteroData
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import scatter, to_undirected

ACTIVATIONS = {"relu": torch.nn.ReLU, "elu": torch.nn.ELU, "gelu": torch.nn.GELU}
PLAIN = ("node", "edge", "node")  # The one edge type of a graph without types.
EdgeType = tuple[str, str, str]
Rows = dict[str, Tensor]  # By node type.


def scaled(part: Mapping[str, Any], values: Tensor) -> Tensor:
    """Numbers, after the steps that an entry of `features` in encoding.json lists."""
    values = values.double()
    if part.get("transform") == "log":
        values = values.sign() * values.abs().log1p()
    if "fill" in part:
        values = torch.where(values.isfinite(), values, torch.tensor(part["fill"], dtype=torch.float64))
    if part.get("normalize") == "row":
        values = torch.nn.functional.normalize(values, p=1)
    if "mean" in part:
        values = (values - torch.tensor(part["mean"], dtype=torch.float64)) / torch.tensor(part["deviation"])
    return values.float()


def features(parts: Sequence[Mapping[str, Any]], rows: Sequence[Mapping[str, str]]) -> Tensor:
    """The `x` or `edge_attr` of rows from csv.DictReader. `parts` are the `features` in encoding.json.

    It reads plain numbers, flags, and categories and sets that are spelled as in their vocabulary.
    """
    columns = [torch.empty(len(rows), 0)]
    for part in sorted(parts, key=lambda part: part["first"]):
        if part["type"] in ("number", "flags"):
            cells = [[float(row[name] or "nan") for name in part["columns"]] for row in rows]
            columns.append(scaled(part, torch.tensor(cells, dtype=torch.float64)))
        elif part["type"] in ("category", "set") and "values" in part:
            texts = [row[part["columns"][0]] for row in rows]
            sets = [text.split(part["separator"]) if part["type"] == "set" else [text] for text in texts]
            columns.append(
                torch.tensor([[float(value in each) for value in part["values"]] for each in sets])
            )
        else:
            raise NotImplementedError(f"this example cannot encode {part['columns']}, of type {part['type']}")
    return torch.cat(columns, dim=1)


def typed(data: Data | HeteroData) -> tuple[dict[str, Any], dict[EdgeType, Any]]:
    if isinstance(data, HeteroData):
        return dict(data.node_items()), dict(data.edge_items())
    return {PLAIN[0]: data}, {PLAIN: data}


def width_of(encoding: Mapping[str, Any]) -> int:
    return sum(part["width"] for part in encoding["features"]) + encoding.get("embedding", {}).get("width", 0)


class Model(Module):
    """The model of the run in `folder`, with random weights.

    `data` gives the ends of each edge type, and for links `link` names the two node types. The model maps
    such data to the logits of the nodes or the graphs, or for links to the vectors of each node type.
    """

    def __init__(self, folder: Path, data: Data | HeteroData, link: tuple[str, str] = PLAIN[::2]) -> None:
        super().__init__()
        config = yaml.safe_load((folder / "config.yaml").read_text())
        encoding = json.loads((folder / "encoding.json").read_text())
        self.config = model = config["model"]
        self.task = config["task"]["type"].split("_")[0]
        if self.task not in ("node", "graph", "link") or "times" in encoding or config["data"].get("pca"):
            raise NotImplementedError("PyG has no counterpart of the models for rows, times or data.pca")
        if model["type"] == "lightgcn" or model.get("overlap") is True or model["score"] != "dot":
            raise NotImplementedError("docs/pyg.md has LightGCN; other links need score: dot, and no overlap")

        self.inputs = encoding.get("node_types", {PLAIN[0]: encoding})
        ends = {edge_type[1]: edge_type for edge_type in typed(data)[1]}
        self.edge_types = [ends[name] for name in encoding.get("edge_types", [PLAIN[1]])]
        self.edge_widths = {name: width_of(each) for name, each in encoding.get("edges", {}).items()}
        self.is_plain = len(self.inputs) == len(self.edge_types) == 1
        self.target = link[1] if self.task == "link" else encoding.get("target", PLAIN[0])
        self.act = ACTIVATIONS[model["activation"]]()

        # The node types that each layer reads, and then those of the outputs. No others have weights.
        self.levels = [set({"node": [self.target], "link": link, "graph": self.inputs}[self.task])]
        for _ in range(model["layers"]):
            heard = {source for source, _, target in self.edge_types if target in self.levels[0]}
            self.levels.insert(0, self.levels[0] | (set() if model["type"] == "mlp" else heard))

        outputs = max(len(encoding["classes"]), 1)
        last_width = outputs if self.task == "node" else model["hidden"]
        self.add_layers(self.add_encoders(), last_width)
        if self.task == "graph":
            self.head = Linear(model["hidden"], outputs)
        elif model["residual"]:
            self.head = Linear(model["hidden"], last_width)
            if len(self.levels[-1]) > 1:
                self.source_head = Linear(model["hidden"], last_width)

    def add_encoders(self) -> int:
        """Returns the width of the first layer's input."""
        hidden = self.config["hidden"]
        inputs = {name: each for name, each in self.inputs.items() if name in self.levels[0]}
        tables = {
            name: Embedding(each["embedding"]["nodes"], each["embedding"]["width"])
            for name, each in inputs.items()
            if "embedding" in each
        }
        if len(self.inputs) > 1:
            self.embeddings = ModuleDict(tables)
            self.encoders = ModuleDict(
                {name: Linear(width_of(each), hidden) for name, each in inputs.items()}
            )
            return hidden
        if tables:
            self.embedding = tables[self.target]
        only = inputs[self.target]
        is_gine = self.config["type"] == "gin" and self.edge_widths
        if self.config["residual"] or (is_gine and any(part["sparse"] for part in only["features"])):
            self.encoder = Linear(width_of(only), hidden)
            return hidden
        return width_of(only)

    def add_layers(self, width: int, last_width: int) -> None:
        model = self.config
        self.convs, self.lins, self.source_lins, self.norms = (ModuleList() for _ in range(4))
        for index in range(model["layers"]):
            is_output = index + 1 == model["layers"] and not model["residual"]
            out = last_width if is_output else model["hidden"]
            if model["type"] != "mlp":
                self.convs.append(self.layer(width, out, is_output, self.levels[index + 1]))
            else:
                self.lins.append(Linear(width, out))
                if len(self.levels[-1]) > 1:
                    self.source_lins.append(Linear(width, out))
            width = out
        for types in self.levels if model["residual"] else self.levels[1:-1]:
            self.norms.append(
                ModuleDict({each: self.norm() for each in types}) if len(self.inputs) > 1 else self.norm()
            )

    def norm(self) -> Module:
        if self.config["norm"] == "none":
            return Identity()
        hidden = self.config["hidden"]
        return pyg.BatchNorm(hidden) if self.config["norm"] == "batch" else pyg.LayerNorm(hidden, mode="node")

    def layer(self, width: int, out: int, is_output: bool, types: set[str]) -> Module:
        model = self.config
        edge_types = [each for each in self.edge_types if each[2] in types]
        if model["type"] == "rgcn":
            layer = pyg.RGCNConv(width, out, len(self.edge_types), num_bases=model["bases"])
        elif self.is_plain:
            layer = self.conv(width, out, is_output, edge_types[0])
        else:
            layer = pyg.HeteroConv({each: self.conv(width, out, is_output, each) for each in edge_types})
            if model["type"] in ("gat", "gatv2") and model["self_loops"]:
                layer.roots = ModuleDict({each[2]: Linear(width, out, bias=False) for each in edge_types})
        # PyG's SAGEConv, GCNConv and RGCNConv take no edge features, so `propagate` adds this term.
        maps = {
            name: Linear(self.edge_widths[name], out, bias=False)
            for _, name, _ in edge_types
            if name in self.edge_widths
        }
        if maps and model["type"] in ("sage", "gcn", "rgcn"):
            layer.lin_edge = ModuleDict(maps) if len(self.edge_types) > 1 else maps[edge_types[0][1]]
        return layer

    def conv(self, width: int, out: int, is_output: bool, edge_type: EdgeType) -> Module:
        model = self.config
        edge_dim = self.edge_widths.get(edge_type[1])
        if model["type"] == "sage":
            return pyg.SAGEConv(width, out, aggr=model["aggregator"])
        if model["type"] == "gcn":
            return pyg.GCNConv(width, out, add_self_loops=model["self_loops"])
        if model["type"] == "gin":
            if model.get("gin_mlp") == "pyg":
                norm = None if model["norm"] == "none" else model["norm"] + "_norm"
                options = {"mode": "node"} if model["norm"] == "layer" else None
                mlp = pyg.MLP([width, out, out], act=self.act, norm=norm, norm_kwargs=options)
            else:
                mlp = Sequential(Linear(width, model["hidden"]), self.act, Linear(model["hidden"], out))
            return (
                pyg.GINEConv(mlp, train_eps=True, edge_dim=edge_dim)
                if edge_dim
                else pyg.GINConv(mlp, train_eps=True)
            )
        heads = model["output_heads" if is_output else "heads"]
        return {"gat": pyg.GATConv, "gatv2": pyg.GATv2Conv}[model["type"]](
            width if edge_type[0] == edge_type[2] else (width, width),
            out if is_output else out // heads,
            heads=heads,
            concat=not is_output,
            add_self_loops=model["self_loops"] and self.is_plain,
            edge_dim=edge_dim,
        )

    def forward(self, data: Data | HeteroData) -> Tensor | Rows:
        nodes, edges = typed(data)
        model = self.config
        h = {name: self.encode(name, nodes[name]) for name in self.levels[0]}
        for index in range(model["layers"]):
            if model["residual"]:
                out = self.propagate(index, self.normed(index, h), edges)
                h = {name: h[name] + self.dropped(rows) for name, rows in out.items()}
            else:
                h = self.propagate(index, h, edges)
                if index + 1 < model["layers"]:
                    h = {name: self.dropped(rows) for name, rows in self.normed(index, h).items()}
        if model["residual"]:
            h = self.normed(model["layers"], h)
        if self.task == "graph":
            pools = [
                scatter(rows, nodes[name].batch, 0, data.num_graphs, model["pool"])
                for name, rows in h.items()
            ]
            return self.head(sum(pools))
        if model["residual"]:
            h = {
                name: (self.head if name == self.target else self.source_head)(rows)
                for name, rows in h.items()
            }
        return h if self.task == "link" else h[self.target]

    def encode(self, name: str, nodes: Data) -> Tensor:
        """The learned vectors lie between the dense features and the sparse ones."""
        x = nodes.x if "x" in nodes else torch.empty(nodes.num_nodes, 0)
        if "embedding" in self.inputs[name]:
            first = self.inputs[name]["embedding"]["first"]
            table = self.embeddings[name] if len(self.inputs) > 1 else self.embedding
            x = torch.cat([x[:, :first], table.weight, x[:, first:]], dim=1)
        return self.encoders[name](x) if len(self.inputs) > 1 else getattr(self, "encoder", Identity())(x)

    def normed(self, index: int, h: Rows) -> Rows:
        norms = self.norms[index]
        return {name: (norms[name] if len(self.inputs) > 1 else norms)(rows) for name, rows in h.items()}

    def dropped(self, rows: Tensor) -> Tensor:
        return torch.nn.functional.dropout(self.act(rows), self.config["dropout"], self.training)

    def propagate(self, index: int, h: Rows, all_edges: dict[EdgeType, Any]) -> Rows:
        kind, types = self.config["type"], self.levels[index + 1]
        if kind == "mlp":
            return {
                name: (self.lins if name == self.target else self.source_lins)[index](h[name])
                for name in types
            }
        layer = self.convs[index]
        edges = {each: all_edges[each] for each in self.edge_types if each[2] in types}
        edge_index = {each: store.edge_index for each, store in edges.items()}
        edge_attr = {each: store.edge_attr for each, store in edges.items() if each[1] in self.edge_widths}
        in_messages = {} if hasattr(layer, "lin_edge") and kind in ("sage", "gcn", "rgcn") else edge_attr
        if kind == "rgcn":
            out = self.on_one_graph(layer, h, edge_index)
        elif not self.is_plain:
            out = h | layer(h, edge_index, edge_attr_dict=in_messages)
            for name, root in getattr(layer, "roots", {}).items():
                out[name] = out[name] + root(h[name])
        else:
            ((only, store),) = edges.items()
            more = [store.get("edge_weight")] if kind == "gcn" else in_messages.values()
            out = {only[0]: layer(h[only[0]], store.edge_index, *more)}
        for each in edge_attr.keys() - in_messages.keys():
            lin_edge = layer.lin_edge[each[1]] if len(self.edge_types) > 1 else layer.lin_edge
            out[each[2]] = out[each[2]] + lin_edge(self.reduced(edges[each], len(h[each[2]])))
        return {name: out[name] for name in types}

    def on_one_graph(self, layer: Module, h: Rows, edge_index: dict[EdgeType, Tensor]) -> Rows:
        """RGCNConv takes all nodes in one matrix."""
        counts = [len(rows) for rows in h.values()]
        first = {name: sum(counts[:place]) for place, name in enumerate(h)}
        moved = [
            pairs + torch.tensor([[first[each[0]]], [first[each[2]]]]) for each, pairs in edge_index.items()
        ]
        numbers = [
            torch.full_like(pairs[0], self.edge_types.index(each)) for each, pairs in edge_index.items()
        ]
        out = layer(torch.cat(list(h.values())), torch.cat(moved, dim=1), torch.cat(numbers))
        return dict(zip(h, out.split(counts), strict=True))

    def reduced(self, edges: Data, nodes: int) -> Tensor:
        """The features of each node's edges, aggregated as their sources are."""
        sources, targets = edges.edge_index
        if self.config["type"] != "gcn":
            how = self.config["aggregator"] if self.config["type"] == "sage" else "mean"
            return scatter(edges.edge_attr, targets, 0, nodes, how)
        loops = self.config["self_loops"]
        weights = gcn_norm(edges.edge_index, edges.get("edge_weight"), nodes, add_self_loops=loops)[1]
        # gcn_norm puts the loops last.
        kept = sources != targets if loops else torch.ones_like(sources, dtype=torch.bool)
        return scatter(edges.edge_attr[kept] * weights[: kept.sum(), None], targets[kept], 0, nodes, "sum")


def main(run: Path, graph: Path, predicted: Path) -> int:
    encoding = json.loads((run / "encoding.json").read_text())
    arrays = {path.stem: torch.from_numpy(numpy.load(path)) for path in graph.glob("*.npy")}
    data = Data(x=scaled(encoding["features"][0], arrays["x"]), edge_index=arrays["edge_index"].long())
    if "edges" in encoding:
        data.edge_attr = scaled(encoding["edges"][PLAIN[1]]["features"][0], arrays["edge_attr"])
    elif yaml.safe_load((run / "config.yaml").read_text())["data"]["undirected"] is True:
        data.edge_index = to_undirected(data.edge_index)

    model = Model(run, data)
    model.load_state_dict(load_file(run / "model.safetensors"))
    with torch.no_grad():
        scores = model.eval()(data).softmax(dim=1)

    difference = numpy.abs(scores.numpy() - numpy.load(predicted)).max()
    print(f"The probabilities differ by at most {difference:.1e}.")
    return 0 if difference < 1e-4 else 1


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
