"""Time R-GCN on a typed graph with pyg-lib's sampler and torch.sparse blocks, and print one line of JSON."""

import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import modes
import pyg_lib  # type: ignore[import-not-found]
import torch
from mag import FANOUT, NODES, RELATIONS, Relation
from options import parse_options
from torch_geometric.index import index2ptr
from typed import Block, Model, TypedDataset, typed_batch


class Pyg:
    def __init__(self, options: Namespace, data: TypedDataset) -> None:
        self.options, self.data = options, data
        self.model = Model(options)
        self.versions = {"pyg_lib": pyg_lib.__version__}

    def epochs(self) -> Iterator[Iterable[modes.Batch]]:
        workers = self.options.workers
        loader = torch.utils.data.DataLoader(
            self.data.train_idx.tolist(),
            collate_fn=self._sample,
            batch_size=self.options.batch_size,
            shuffle=True,
            num_workers=workers,
            persistent_workers=workers > 0,
        )
        while True:
            yield map(self._batch, loader)

    def inference(self) -> Callable[[], torch.Tensor]:
        raise NotImplementedError("only training is timed on typed graphs")

    def _sample(self, targets: list[int]) -> tuple[Any, ...]:
        return pyg_lib.sampler.hetero_neighbor_sample(
            self.data.indptrs,
            self.data.sources,
            {"paper": torch.tensor(targets)},
            dict.fromkeys(RELATIONS, FANOUT),
            csc=True,
            return_edge_id=False,
        )

    def _batch(self, sample: tuple[Any, ...]) -> modes.Batch:
        """Nodes and edges come ordered by hop, so each layer's block is a prefix of both."""
        sources, rows, ids, _, hop_nodes, hop_edges = sample

        def block(hops: int) -> Block:
            reads, computes = (
                {name: sum(hop_nodes[name][:end]) for name in NODES} for end in (hops + 1, hops)
            )
            edges = {each: sum(hop_edges[each][:hops]) for each in RELATIONS}
            indptr = {each: index2ptr(rows[each][: edges[each]], computes[each[2]]) for each in RELATIONS}

            def mean(relation: Relation, x: torch.Tensor) -> torch.Tensor:
                count, shape = edges[relation], (computes[relation[2]], len(x))
                ones = torch.ones(count, dtype=x.dtype)
                matrix = torch.sparse_csr_tensor(indptr[relation], sources[relation][:count], ones, shape)
                return torch.sparse.mm(matrix, x, "mean")

            return Block(reads, computes, mean, lambda relation: indptr[relation].diff())

        edges = sum(2 * counts[0] + counts[1] for counts in hop_edges.values())
        return typed_batch(ids, [block(2), block(1)], edges)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", message="Sparse CSR tensor support")
    modes.run(parse_options(__doc__, ["csr"]), Pyg, TypedDataset)
