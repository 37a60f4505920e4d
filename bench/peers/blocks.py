"""Neighbour sampling in plain PyTorch, on the device that holds the graph.

Like gnntrain, it draws anew for each layer, without replacement. Its draw is systematic: evenly spaced
places from one random start. Each neighbour has the same chance as in a uniform draw, and a hop takes a few
launches whatever the fan-out, which is in the peer's favour.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

Relation = tuple[str, str]  # The types of its sources and of its targets.


class Adjacency(NamedTuple):
    """Edges by target, as CSR."""

    offsets: Tensor
    sources: Tensor


class Graph(NamedTuple):
    features: dict[str, Tensor]
    relations: dict[Relation, Adjacency]


class Edges(NamedTuple):
    """One relation's edges in one layer, by target."""

    offsets: Tensor
    counts: Tensor
    targets: Tensor  # Positions among the layer's targets.
    sources: Tensor  # Positions among its nodes.


class Block(NamedTuple):
    nodes: dict[str, Tensor]  # Those that a layer reads. Its targets come first.
    target_counts: dict[str, int]
    edges: dict[Relation, Edges]


def adjacency_of(sources: Tensor, ascending_targets: Tensor, target_count: int) -> Adjacency:
    bounds = torch.arange(target_count + 1, device=sources.device)
    return Adjacency(torch.searchsorted(ascending_targets, bounds), sources)


def draw(adjacency: Adjacency, nodes: Tensor, fanout: int | None) -> Edges:
    """The sources are ids in the graph. Without a fan-out, every neighbour is taken."""
    starts = adjacency.offsets[nodes]
    degrees = adjacency.offsets[1:][nodes] - starts
    counts = degrees if fanout is None else degrees.clamp(max=fanout)
    offsets = torch.nn.functional.pad(counts.cumsum(0), (1, 0))
    targets = torch.repeat_interleave(counts)
    places = torch.arange(len(targets), device=nodes.device) - offsets[targets]
    if fanout is not None:
        shifts = torch.randint_like(degrees, 2**62) % degrees.clamp(min=1)
        places = (places * degrees[targets] + shifts[targets]) // counts[targets]
    return Edges(offsets, counts, targets, adjacency.sources[starts[targets] + places])


def relabel(graph: Graph, block: Block) -> Block:
    """Add the sources to the nodes, and turn their ids into positions."""
    nodes, edges = dict(block.nodes), dict(block.edges)
    for kind, features in graph.features.items():
        relations = [relation for relation in edges if relation[0] == kind]
        if not relations:
            continue
        is_new = torch.zeros(len(features), dtype=torch.bool, device=features.device)
        for relation in relations:
            is_new.index_fill_(0, edges[relation].sources, True)
        known = [nodes[kind]] if kind in nodes else []
        for ids in known:
            is_new.index_fill_(0, ids, False)
        ids = nodes[kind] = torch.cat([*known, is_new.nonzero()[:, 0]])
        position = ids.new_empty(len(features)).scatter_(0, ids, torch.arange(len(ids), device=ids.device))
        for relation in relations:
            edges[relation] = edges[relation]._replace(sources=position[edges[relation].sources])
    return Block(nodes, block.target_counts, edges)


def sample_blocks(
    graph: Graph, targets: dict[str, Tensor], fanouts: Sequence[int | None], relabels_last: bool
) -> list[Block]:
    """Take the fan-outs from the targets' hop outwards, and return the input layer's block first.

    Without `relabels_last`, that block's nodes are only its targets, and its sources are ids in the graph.
    """
    blocks, nodes = [], targets
    for hop, fanout in enumerate(fanouts, start=1):
        edges = {
            relation: draw(adjacency, nodes[relation[1]], fanout)
            for relation, adjacency in graph.relations.items()
            if relation[1] in nodes
        }
        block = Block(nodes, {kind: len(ids) for kind, ids in nodes.items()}, edges)
        blocks.append(relabel(graph, block) if relabels_last or hop < len(fanouts) else block)
        nodes = blocks[-1].nodes
    return blocks[::-1]
