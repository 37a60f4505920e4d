"""Check that the peers can use the device that is named, `cuda` or `cpu`, and print their versions."""

import sys

import pyarrow
import torch
import torch_geometric

device = sys.argv[1]
if device == "cuda" and not torch.cuda.is_available():
    sys.exit("error: PyTorch cannot use the GPU\n  fix: set PYTHON to an interpreter whose PyTorch has CUDA")
weights = torch.ones(64, 64, device=device, requires_grad=True)
(weights @ weights).sum().backward()
torch.optim.Adam([weights], fused=True).step()
name = torch.cuda.get_device_name() if device == "cuda" else "the CPU"
versions = ", ".join(f"{each.__name__} {each.__version__}" for each in (torch, torch_geometric, pyarrow))
print(f"{versions}, on {name}")
