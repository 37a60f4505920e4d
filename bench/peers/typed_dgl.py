"""Time R-GCN on a typed graph with DGL's fused sampler and its blocks, and print one line of JSON."""

import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator

import dgl
import modes
import torch
from mag import FANOUT, NODES, RELATIONS
from options import parse_options
from typed import Block, Model, TypedDataset, typed_batch


def as_block(block: dgl.DGLGraph) -> Block:
    return Block(
        {name: block.num_src_nodes(name) for name in NODES},
        {name: block.num_dst_nodes(name) for name in NODES},
        lambda relation, x: dgl.ops.copy_u_mean(block[relation], x),
        lambda relation: block.in_degrees(etype=relation),
    )


class Dgl:
    def __init__(self, options: Namespace, data: TypedDataset) -> None:
        dgl.seed(options.seed)
        dgl.utils.set_num_threads(options.threads)
        self.options, self.data = options, data
        self.model = Model(options)
        self.versions = {"dgl": dgl.__version__}

    def epochs(self) -> Iterator[Iterable[modes.Batch]]:
        data = self.data
        no_ids: list[int] = []
        edges = {each: ("csc", (data.indptrs[each], data.sources[each], no_ids)) for each in RELATIONS}
        loader = dgl.dataloading.DataLoader(
            dgl.heterograph(edges, NODES),
            {"paper": data.train_idx},
            dgl.dataloading.NeighborSampler(FANOUT[::-1], fused=True),
            batch_size=self.options.batch_size,
            shuffle=True,
        )
        while True:
            yield (
                typed_batch(
                    ids, [as_block(each) for each in blocks], sum(each.num_edges() for each in blocks)
                )
                for ids, _, blocks in loader
            )

    def inference(self) -> Callable[[], torch.Tensor]:
        raise NotImplementedError("only training is timed on typed graphs")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", message="Dataloader CPU affinity")
    modes.run(parse_options(__doc__, ["fused"]), Dgl, TypedDataset)
