"""A cheap dropout. torch's own draws its CPU mask one element at a time in some builds, and then takes
longer than all the matrix products."""

import functools
from argparse import Namespace
from collections.abc import Callable

import torch


@functools.cache
def compiled_dropout() -> Callable[[torch.Tensor, torch.Tensor, int], torch.Tensor]:
    return torch.compile(
        lambda x, noise, cut: torch.where((noise >= cut) & (x > 0), x * (256 / (256 - cut)), 0), dynamic=True
    )


def relu_dropout(x: torch.Tensor, options: Namespace, training: bool) -> torch.Tensor:
    if not (training and options.dropout):
        return x.relu_()
    if options.torch_dropout:
        return torch.nn.functional.dropout(x.relu_(), options.dropout)
    cut, count = round(256 * options.dropout), x.numel()
    noise = torch.empty((count + 7) // 8, dtype=torch.int64).random_(-(2**63), None).view(torch.uint8)
    if options.compile:
        return compiled_dropout()(x, noise[:count].view(x.shape), cut)
    return x.mul_(noise[:count].view(x.shape).ge_(cut).to(x.dtype).mul_(256 / (256 - cut))).relu_()
