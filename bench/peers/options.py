"""The command line that the peers share. Its defaults are the standard workload."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

GAT_HEADS = 4


def parse_options(description: str | None, implementations: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--data", type=Path, required=True, help="a folder written by `gnntrain generate`")
    add("--mode", choices=["train", "sample", "infer", "accuracy"], default="train")
    add("--impl", choices=implementations, default=implementations[0])
    add("--task", choices=["nodes", "links"], default="nodes", help="links: only in the mode train")
    add("--show-links", action="store_true", help="do not hide a batch's links from it, which PyG never does")
    add("--model", choices=["sage", "gat", "gine"], default="sage", help="gine: only for PyG")
    add("--hidden", type=int, default=256, help="for gat, the width of all heads together")
    add(
        "--fanout",
        default="15,10,5",
        type=lambda text: [int(count) for count in text.split(",")],
        help="neighbours at each hop, the targets' hop first",
    )
    add("--batch-size", type=int, default=1024)
    add("--lr", type=float, default=0.003)
    add("--dropout", type=float, default=0.5)
    add("--torch-dropout", action="store_true", help="use torch's dropout, not a random byte an element")
    add("--bf16", action="store_true", help="autocast to bfloat16, and keep the features in it")
    add(
        "--compile",
        action="store_true",
        help="torch.compile: all layers for --impl edge, else ReLU and dropout",
    )
    add("--batches", type=int, default=20, help="train, sample: how many to time")
    add("--passes", type=int, default=3, help="infer: how many to time")
    add("--accuracy", type=float, default=0.8, help="accuracy: the validation accuracy to reach")
    add("--epochs", type=int, default=20, help="accuracy: when to give up")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--workers", type=int, default=0, help="sampler processes")
    add("--seed", type=int, default=0)
    return parser.parse_args()
