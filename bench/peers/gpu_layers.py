"""PyG's layers on blocks, in several forms of the same computation.

edge        every input row is gathered, and each block is an edge_index
csr         the same with torch.sparse CSR blocks that hold the mean's weights
table-edge  the first layer's CSR block reads the feature table in place; the others are as in `edge`
table-csr   the same, with the others as in `csr`
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import torch
from blocks import Block, Edges, Graph, Relation, sample_blocks
from options import GAT_HEADS
from torch import Tensor, nn
from torch_geometric.nn import GATConv, SAGEConv

HIDDEN, DROPOUT = 256, 0.5
CHUNK_EDGES = 8_000_000  # An edge_index costs a row of messages for each edge, so evaluation goes in chunks.


class Chunk(NamedTuple):
    targets: slice
    edges: Tensor  # An edge_index, or a CSR matrix.


class Inputs(NamedTuple):
    rows: dict[str, Tensor]  # To gather from the tables.
    layers: list[dict[Relation, list[Chunk]]]
    reads_table: bool
    edge_count: int


def as_matrix(edges: Edges, width: int, dtype: torch.dtype) -> list[Chunk]:
    weights = edges.counts.reciprocal().to(dtype)[edges.targets]
    matrix = torch.sparse_csr_tensor(edges.offsets, edges.sources, weights, (len(edges.counts), width))
    return [Chunk(slice(len(edges.counts)), matrix)]


def as_indices(edges: Edges) -> list[Chunk]:
    if len(edges.sources) <= CHUNK_EDGES:
        return [Chunk(slice(len(edges.counts)), torch.stack([edges.sources, edges.targets]))]
    rows = [0, *edges.targets[CHUNK_EDGES::CHUNK_EDGES].tolist(), len(edges.counts)]
    places = edges.offsets[rows].tolist()
    return [
        Chunk(slice(first, last), torch.stack([edges.sources[begin:end], edges.targets[begin:end] - first]))
        for (first, begin), (last, end) in itertools.pairwise(zip(rows, places, strict=True))
        if first < last
    ]


def make_inputs(graph: Graph, targets: dict[str, Tensor], fanouts: Sequence[int | None], form: str) -> Inputs:
    reads_table = form.startswith("table")
    blocks = sample_blocks(graph, targets, fanouts, relabels_last=not reads_table)

    def chunks(block: Block, relation: Relation) -> list[Chunk]:
        edges, table = block.edges[relation], graph.features[relation[0]]
        if reads_table and block is blocks[0]:
            return as_matrix(edges, len(table), table.dtype)
        if form.endswith("csr"):
            return as_matrix(edges, len(block.nodes[relation[0]]), table.dtype)
        return as_indices(edges)

    layers = [{relation: chunks(block, relation) for relation in block.edges} for block in blocks]
    edge_count = sum(len(edges.sources) for block in blocks for edges in block.edges.values())
    return Inputs(blocks[0].nodes, layers, reads_table, edge_count)


class MeanConv(SAGEConv):
    """A CSR block holds the mean's weights, since PyTorch's sparse product has only a sum on a GPU."""

    def message_and_aggregate(self, adj_t: Tensor, x: tuple[Tensor, Tensor]) -> Tensor:
        return torch.sparse.mm(adj_t, x[0])


class Model(nn.Module):
    """With several types, each has a linear encoder, and a layer sums its relations as HeteroConv does."""

    def __init__(self, graph: Graph, layers: int, outputs: int, has_attention: bool) -> None:
        super().__init__()
        widths = {kind: table.shape[1] for kind, table in graph.features.items()}
        is_typed = len(widths) > 1
        self.encoders = nn.ModuleDict({kind: nn.Linear(widths[kind], HIDDEN) for kind in widths if is_typed})
        sizes = [HIDDEN if is_typed else max(widths.values()), *[HIDDEN] * (layers - 1), outputs]

        def conv(layer: int) -> nn.Module:
            if not has_attention:
                return MeanConv(sizes[layer], sizes[layer + 1])
            heads = GAT_HEADS if layer < layers - 1 else 1
            return GATConv(sizes[layer], sizes[layer + 1] // heads, heads, add_self_loops=False)

        self.layers = nn.ModuleList(
            nn.ModuleDict({"_".join(relation): conv(layer) for relation in graph.relations})
            for layer in range(layers)
        )

    def forward(self, tables: dict[str, Tensor], inputs: Inputs) -> Tensor:
        x = {kind: tables[kind].index_select(0, rows) for kind, rows in inputs.rows.items()}
        x |= {kind: encoder(x[kind]) for kind, encoder in self.encoders.items() if kind in x}
        for layer, (convs, relations) in enumerate(zip(self.layers, inputs.layers, strict=True)):
            sources = tables if layer == 0 and inputs.reads_table else x
            sums: dict[str, Tensor] = {}
            for (source, target), chunks in relations.items():
                conv, dtype = convs[f"{source}_{target}"], tables[source].dtype
                parts = [conv((sources[source], x[target][each.targets]), each.edges) for each in chunks]
                output = (parts[0] if len(parts) == 1 else torch.cat(parts)).to(dtype)
                sums[target] = sums[target] + output if target in sums else output
            x = sums
            if layer < len(self.layers) - 1:
                x = {kind: nn.functional.dropout(x[kind].relu_(), DROPOUT, self.training) for kind in x}
        (outputs,) = x.values()
        return outputs
