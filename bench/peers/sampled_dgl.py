"""Time DGL on nodes or links with sampled neighbours, and print one line of JSON.

--impl:
  fused      dgl.dataloading.DataLoader with the fused neighbour sampler
  graphbolt  the GraphBolt pipeline
"""

import itertools
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator

import dgl
import modes
import torch
from dgl.nn import GATConv, SAGEConv
from dropout import relu_dropout
from options import GAT_HEADS, parse_options

from dataset import Dataset

Sample = tuple[torch.Tensor, torch.Tensor, list[dgl.DGLGraph]]  # Inputs, targets and blocks.


class Model(torch.nn.Module):
    def __init__(self, options: Namespace, widths: list[int]) -> None:
        super().__init__()
        self.options = options
        self.convs = torch.nn.ModuleList()
        for layer, (inputs, outputs) in enumerate(itertools.pairwise(widths)):
            if options.model == "sage":
                conv = SAGEConv(inputs, outputs, "mean")
                # PyG's initial scale. With DGL's own, about three times larger, the first epochs on these
                # graphs learn almost nothing.
                conv.fc_self.reset_parameters()
                conv.fc_neigh.reset_parameters()
            else:
                heads = GAT_HEADS if layer < len(widths) - 2 else 1
                conv = GATConv(inputs, outputs // heads, heads, allow_zero_in_degree=True)
                if options.bf16:  # Autocast leaves the scores in float32, and DGL refuses the mixture.
                    for vector in (conv.attn_l, conv.attn_r):
                        vector.data = vector.data.bfloat16()
            self.convs.append(conv)

    def forward(self, x: torch.Tensor, blocks: list[dgl.DGLGraph]) -> torch.Tensor:
        for layer, (conv, block) in enumerate(zip(self.convs, blocks, strict=True)):
            x = conv(block, x)
            if layer < len(self.convs) - 1:
                x = relu_dropout(x, self.options, self.training)
            x = x.flatten(1)
        return x


def link_batch(
    inputs: torch.Tensor, positives: dgl.DGLGraph, negatives: dgl.DGLGraph, blocks: list[dgl.DGLGraph]
) -> modes.Batch:
    links = torch.stack([*positives.edges(), negatives.edges()[1]])
    return modes.Batch(inputs, links[0], blocks, sum(block.num_edges() for block in blocks), links)


class Dgl:
    def __init__(self, options: Namespace, data: Dataset) -> None:
        dgl.seed(options.seed)
        dgl.utils.set_num_threads(options.threads)
        self.options, self.data = options, data
        self.model = Model(options, data.widths(options))
        self.versions = {"dgl": dgl.__version__}
        self.fanouts = options.fanout[::-1]  # DGL lists the input layer first.

    def epochs(self) -> Iterator[Iterable[modes.Batch]]:
        if self.options.task == "links":
            yield from self._link_epochs()
        for samples in self._graphbolt_epochs() if self.options.impl == "graphbolt" else self._fused_epochs():
            yield (
                modes.Batch(inputs, targets, blocks, sum(block.num_edges() for block in blocks))
                for inputs, targets, blocks in samples
            )

    def inference(self) -> Callable[[], torch.Tensor]:
        blocks = [self._graph()] * len(self.fanouts)
        return lambda: self.model(self.data.x, blocks)

    def _graph(self) -> dgl.DGLGraph:
        return dgl.graph(("csc", (self.data.indptr, self.data.indices, [])), num_nodes=self.data.nodes)

    def _fused_epochs(self) -> Iterator[Iterable[Sample]]:
        workers = self.options.workers
        loader = dgl.dataloading.DataLoader(
            self._graph().formats("csc") if workers else self._graph(),
            self.data.train_idx,
            dgl.dataloading.NeighborSampler(self.fanouts, fused=True),
            batch_size=self.options.batch_size,
            shuffle=True,
            num_workers=workers,
            persistent_workers=workers > 0,
        )
        return itertools.repeat(loader)

    def _link_epochs(self) -> Iterator[Iterable[modes.Batch]]:
        options = self.options
        sources, targets = self.data.edges()
        sampler = dgl.dataloading.as_edge_prediction_sampler(
            dgl.dataloading.NeighborSampler(self.fanouts, fused=True),
            exclude=None if options.show_links else "reverse_id",
            reverse_eids=torch.argsort(sources * self.data.nodes + targets),
            negative_sampler=dgl.dataloading.negative_sampler.Uniform(1),
        )
        graph = dgl.graph((sources, targets), num_nodes=self.data.nodes)
        graph.create_formats_()
        loader = dgl.dataloading.DataLoader(
            graph,
            (sources < targets).nonzero().flatten(),
            sampler,
            batch_size=options.batch_size,
            shuffle=True,
            num_workers=options.workers,
            persistent_workers=options.workers > 0,
        )
        while True:
            yield itertools.starmap(link_batch, loader)

    def _graphbolt_epochs(self) -> Iterator[Iterable[Sample]]:
        from dgl import graphbolt  # Slow to import, so the other sampler does not pay for it.

        options, data = self.options, self.data
        graphbolt.seed(options.seed)
        data.indptr, data.indices = data.indptr.int(), data.indices.int()
        graph = graphbolt.fused_csc_sampling_graph(data.indptr, data.indices)
        targets = graphbolt.ItemSet(data.train_idx.int(), names="seeds")
        pipe = graphbolt.ItemSampler(targets, batch_size=options.batch_size, shuffle=True)
        loader = graphbolt.DataLoader(pipe.sample_neighbor(graph, self.fanouts), num_workers=options.workers)
        while True:
            yield ((batch.input_nodes, batch.seeds, batch.blocks) for batch in loader)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", message="Dataloader CPU affinity")
    modes.run(parse_options(__doc__, ["fused", "graphbolt"]), Dgl, Dataset)
