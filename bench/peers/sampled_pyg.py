"""Time PyTorch Geometric on nodes or links with sampled neighbours, and print one line of JSON.

--impl:
  csr     pyg-lib called directly, with a torch.sparse CSR block for each layer, so that only the rows that
          are needed are computed
  sparse  the same with torch_sparse.SparseTensor
  edge    the same with an edge_index, which is the one for gat and gine
  stock   as PyG's examples do: NeighborLoader, and every layer on the whole sampled subgraph
"""

import itertools
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import modes
import pyg_lib  # type: ignore[import-not-found]
import torch
import torch_geometric
from dropout import relu_dropout
from options import GAT_HEADS, parse_options
from torch_geometric.data import Data
from torch_geometric.index import index2ptr
from torch_geometric.loader import LinkNeighborLoader, NeighborLoader
from torch_geometric.nn import GATConv, GINEConv, SAGEConv
from torch_sparse import SparseTensor  # type: ignore[import-not-found]

from dataset import Dataset, load_tensor


class Block(NamedTuple):
    edges: torch.Tensor | SparseTensor
    targets: int
    features: torch.Tensor | None = None  # Of the edges.


# Node ids, CSR offsets, CSR sources, the nodes and the edges that each hop added, and perhaps the edges' ids.
Sample = tuple[torch.Tensor, torch.Tensor, torch.Tensor, list[int], list[int], torch.Tensor | None]


class Model(torch.nn.Module):
    def __init__(self, options: Namespace, widths: list[int], edge_width: int) -> None:
        super().__init__()
        self.options = options
        self.convs = torch.nn.ModuleList()
        for layer, (inputs, outputs) in enumerate(itertools.pairwise(widths)):
            if options.model == "sage":
                self.convs.append(SAGEConv(inputs, outputs))
            elif options.model == "gine":
                inner = torch.nn.Sequential(
                    torch.nn.Linear(inputs, options.hidden),
                    torch.nn.ReLU(inplace=True),
                    torch.nn.Linear(options.hidden, outputs),
                )
                self.convs.append(GINEConv(inner, train_eps=True, edge_dim=edge_width))
            else:
                heads = GAT_HEADS if layer < len(widths) - 2 else 1
                self.convs.append(GATConv(inputs, outputs // heads, heads, add_self_loops=False))
            # Sparse blocks cannot be compiled.
            if options.compile and options.impl == "edge":
                self.convs[-1].compile()

    def forward(self, x: torch.Tensor, blocks: list[Block]) -> torch.Tensor:
        for layer, (conv, (edges, targets, features)) in enumerate(zip(self.convs, blocks, strict=True)):
            own = x[:targets].clone() if self.options.compile else x[:targets]  # It cannot take views.
            rows = x if self.options.impl == "stock" else (x, own)
            x = conv(rows, edges) if features is None else conv(rows, edges, features)
            if layer < len(self.convs) - 1:
                x = relu_dropout(x, self.options, self.training)
        return x


class Pyg:
    def __init__(self, options: Namespace, data: Dataset) -> None:
        self.options, self.data = options, data
        self.edge_features = load_tensor(options.data, "edge_attr") if options.model == "gine" else None
        edge_width = 0 if self.edge_features is None else self.edge_features.shape[1]
        self.model = Model(options, data.widths(options), edge_width)
        self.versions = {"pyg": torch_geometric.__version__, "pyg_lib": pyg_lib.__version__}

    def epochs(self) -> Iterator[Iterable[modes.Batch]]:
        options, data = self.options, self.data
        settings = {
            "batch_size": options.batch_size,
            "shuffle": True,
            "num_workers": options.workers,
            "persistent_workers": options.workers > 0,
        }
        if options.task == "links":
            edges = data.edges()
            links = LinkNeighborLoader(
                Data(edge_index=edges, num_nodes=data.nodes),
                options.fanout,
                edge_label_index=edges[:, edges[0] < edges[1]],
                neg_sampling="triplet",
                is_sorted=True,
                **settings,
            )
            while True:
                yield map(self._link_blocks, links)
        stock = options.impl == "stock"
        if stock:
            # No features in the loader: gathering them here is cheaper than shipping them from a worker.
            graph = Data(
                edge_index=self._block(data.indptr, data.indices, data.nodes)[0], num_nodes=data.nodes
            )
            loader = NeighborLoader(
                graph, options.fanout, input_nodes=data.train_idx, is_sorted=True, **settings
            )
        else:
            loader = torch.utils.data.DataLoader(data.train_idx.tolist(), collate_fn=self._sample, **settings)
        while True:
            yield map(self._whole_subgraph, loader) if stock else map(self._blocks_by_layer, loader)

    def inference(self) -> Callable[[], torch.Tensor]:
        data = self.data
        blocks = [self._block(data.indptr, data.indices, data.nodes)] * len(self.options.fanout)
        return lambda: self.model(data.x, blocks)

    def _sample(self, targets: list[int]) -> Sample:
        """Make the call that NeighborLoader makes, without building a Data."""
        rows, sources, ids, edge_ids, hop_nodes, hop_edges = pyg_lib.sampler.neighbor_sample(
            self.data.indptr,
            self.data.indices,
            torch.tensor(targets),
            self.options.fanout,
            return_edge_id=self.edge_features is not None,
        )
        return ids, index2ptr(rows, sum(hop_nodes[:-1])), sources, hop_nodes, hop_edges, edge_ids

    def _block(self, indptr: torch.Tensor, sources: torch.Tensor, source_count: int) -> Block:
        targets = len(indptr) - 1
        shape = (targets, source_count)
        if self.options.impl == "csr":
            ones = torch.ones(len(sources), dtype=self.data.x.dtype)
            return Block(torch.sparse_csr_tensor(indptr, sources, ones, shape), targets)
        if self.options.impl == "sparse":
            edges = SparseTensor(
                rowptr=indptr, col=sources, sparse_sizes=shape, is_sorted=True, trust_data=True
            )
            return Block(edges, targets)
        return Block(torch.stack([sources, torch.repeat_interleave(indptr.diff())]), targets)

    def _blocks_by_layer(self, sample: Sample) -> modes.Batch:
        """Nodes and edges come ordered by hop, so each layer's block is a prefix of both."""
        ids, indptr, sources, hop_nodes, hop_edges, edge_ids = sample
        nodes, edges = list(itertools.accumulate(hop_nodes)), list(itertools.accumulate(hop_edges))
        blocks = [
            self._block(indptr[: nodes[hop] + 1], sources[: edges[hop]], nodes[hop + 1])
            for hop in reversed(range(len(edges)))
        ]
        if self.edge_features is not None and edge_ids is not None:
            features = self.edge_features.index_select(0, edge_ids)
            blocks = [
                block._replace(features=features[:count])
                for block, count in zip(blocks, reversed(edges), strict=True)
            ]
        return modes.Batch(ids, ids[: nodes[0]], blocks, sum(edges))

    def _link_blocks(self, sample: Data) -> modes.Batch:
        sources, rows = sample.edge_index
        hop_nodes = sample.num_sampled_nodes
        indptr = index2ptr(rows, sum(hop_nodes[:-1]))
        hop_edges = sample.num_sampled_edges
        batch = self._blocks_by_layer((sample.n_id, indptr, sources, hop_nodes, hop_edges, None))
        links = torch.stack([sample.src_index, sample.dst_pos_index, sample.dst_neg_index])
        return batch._replace(targets=sample.src_index, links=links)

    def _whole_subgraph(self, sample: Data) -> modes.Batch:
        layers = len(self.options.fanout)
        blocks = [Block(sample.edge_index, sample.num_nodes)] * layers
        return modes.Batch(sample.n_id, sample.n_id[: sample.batch_size], blocks, layers * sample.num_edges)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", message="Sparse CSR tensor support")
    modes.run(parse_options(__doc__, ["csr", "sparse", "edge", "stock"]), Pyg, Dataset)
