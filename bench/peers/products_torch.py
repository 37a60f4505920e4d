"""Time PyTorch's matrix products on some shapes, and print one line of JSON.

In bfloat16 they are oneDNN's kernels.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from functools import partial

import torch


def median_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(8):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="+", help="each as ROWSxINxOUT")
    parser.add_argument("--bf16", action="store_true")
    options = parser.parse_args()
    dtype = torch.bfloat16 if options.bf16 else torch.float32
    report = {}
    for shape in options.shapes:
        rows, inner, out = map(int, shape.split("x"))
        x, weight, y = (torch.rand(size, dtype=dtype) for size in ((rows, inner), (inner, out), (rows, out)))
        report[f"{shape} product"] = median_seconds(partial(torch.mm, x, weight, out=y))
        report[f"{shape} weight gradient"] = median_seconds(partial(torch.mm, x.T, y))
    print(json.dumps(report))


if __name__ == "__main__":
    main()
