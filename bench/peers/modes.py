"""What is timed, in the same way for each peer."""

import itertools
import json
import statistics
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import torch
from usage import CoreWatch, peak_memory_mb, process_age

from dataset import Dataset

WARMUP_BATCHES = 3

Report = dict[str, object]
Data = TypeVar("Data", bound=Dataset)


class Batch(NamedTuple):
    inputs: torch.Tensor
    targets: torch.Tensor
    blocks: Any  # Whatever the peer's model takes.
    edges: int  # Aggregated, over all layers.
    links: torch.Tensor | None = None  # Rows of the output: the sources, their targets and the negatives.


class Peer(Protocol):
    model: torch.nn.Module
    versions: dict[str, str]

    def epochs(self) -> Iterator[Iterable[Batch]]:
        """Yield one shuffled pass over the training nodes after another."""

    def inference(self) -> Callable[[], torch.Tensor]:
        """Return what computes every node's output from all of its neighbours."""


def autocast(data: Dataset) -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=data.x.dtype == torch.bfloat16)


def train_step(peer: Peer, optimizer: torch.optim.Optimizer, data: Dataset, batch: Batch) -> None:
    with autocast(data):
        output = peer.model(data.x.index_select(0, batch.inputs), batch.blocks).float()
    if batch.links is None:
        loss = torch.nn.functional.cross_entropy(output[: len(batch.targets)], data.y[batch.targets])
    else:
        vectors = output.index_select(0, batch.links.flatten()).view(3, -1, output.shape[1])
        scores = (vectors[0] * vectors[1:]).sum(-1)
        truth = torch.tensor([[1.0], [0.0]]).expand_as(scores)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(scores, truth)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()


def time_batches(options: Namespace, data: Dataset, peer: Peer) -> Report:
    """Time whole steps, or in the mode `sample` the sampler alone, without gathering features."""
    optimizer = torch.optim.Adam(peer.model.parameters(), lr=options.lr)
    batches = itertools.chain.from_iterable(peer.epochs())

    def advance(count: int) -> tuple[int, int]:
        targets = edges = 0
        for batch in itertools.islice(batches, count):
            if options.mode == "train":
                train_step(peer, optimizer, data, batch)
            targets += len(batch.targets)
            edges += batch.edges
        return targets, edges

    advance(WARMUP_BATCHES)
    watch, start = CoreWatch(), time.perf_counter()
    targets, edges = advance(options.batches)
    seconds = time.perf_counter() - start
    full_batches = targets / options.batch_size
    return {
        "seconds": seconds / full_batches,
        "edges": round(edges / full_batches),
        **watch.cores(),
        "peak_memory_mb": peak_memory_mb(),
    }


@torch.no_grad()
def time_inference(options: Namespace, data: Dataset, peer: Peer) -> Report:
    """Time the median pass, after one to warm up."""
    peer.model.eval()
    infer = autocast(data)(peer.inference())
    infer()
    watch, times = CoreWatch(), []
    for _ in range(options.passes):
        start = time.perf_counter()
        infer()
        times.append(time.perf_counter() - start)
    return {"seconds": statistics.median(times), **watch.cores()}


def time_to_accuracy(options: Namespace, data: Dataset, peer: Peer) -> Report:
    """Time from the start of the process to the first epoch whose validation accuracy is enough."""
    optimizer = torch.optim.Adam(peer.model.parameters(), lr=options.lr)
    infer = autocast(data)(peer.inference())
    watch, evaluating, accuracy = CoreWatch(), 0.0, 0.0
    for epoch, batches in enumerate(itertools.islice(peer.epochs(), options.epochs), start=1):
        peer.model.train()
        for batch in batches:
            train_step(peer, optimizer, data, batch)
        start = time.perf_counter()
        peer.model.eval()
        with torch.no_grad():
            accuracy = (infer()[data.val_idx].argmax(1) == data.y[data.val_idx]).float().mean().item()
        evaluating += time.perf_counter() - start
        if accuracy >= options.accuracy:
            progress = {"epochs": epoch, "accuracy": accuracy, "eval_seconds": evaluating}
            return {"seconds": process_age(), **progress, **watch.cores()}
    sys.exit(
        f"error: validation accuracy is {accuracy:.3f} after {options.epochs} epochs\n  fix: raise --epochs"
    )


MODES = {"train": time_batches, "sample": time_batches, "infer": time_inference, "accuracy": time_to_accuracy}


def run(
    options: Namespace, make_peer: Callable[[Namespace, Data], Peer], load: Callable[[Path], Data]
) -> None:
    """Print the mode's report as one line of JSON."""
    torch.set_num_threads(options.threads)
    torch.manual_seed(options.seed)
    data = load(options.data)
    if options.bf16:
        data.x = data.x.bfloat16()
    peer = make_peer(options, data)
    report = MODES[options.mode](options, data, peer)
    print(json.dumps({**report, "versions": {**peer.versions, "torch": torch.__version__}}))
