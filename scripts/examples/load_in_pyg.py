#!/usr/bin/env python3
"""Load a run's weights into PyG's model of the same kind, and compare its outputs with gnntrain's.

    gnntrain generate --nodes 5000 --edges 50000 --features 32 --classes 7 --out graph
    echo 'data: {path: graph}' | gnntrain - model.type=sage output.dir=run
    gnntrain predict run --out scores.npy
    load_in_pyg.py run graph scores.npy

It needs torch, torch_geometric, safetensors and PyYAML.
"""

import json
import sys
from pathlib import Path

import numpy
import torch
import yaml
from safetensors.torch import load_file
from torch_geometric.nn.models import GCN, GraphSAGE

run, graph, predicted = map(Path, sys.argv[1:])
config = yaml.safe_load((run / "config.yaml").read_text())["model"]
classes = json.loads((run / "encoding.json").read_text())["classes"]
x, edge_index = (torch.from_numpy(numpy.load(graph / name)) for name in ("x.npy", "edge_index.npy"))

kind = {"sage": GraphSAGE, "gcn": GCN}[config["type"]]
model = kind(x.shape[1], config["hidden"], config["layers"], len(classes), act=config["activation"])
model.load_state_dict(load_file(run / "model.safetensors"))
with torch.no_grad():
    scores = model.eval()(x, edge_index.long()).softmax(dim=1)

difference = numpy.abs(scores.numpy() - numpy.load(predicted)).max()
print(f"The probabilities differ by at most {difference:.1e}.")
sys.exit(0 if difference < 1e-4 else 1)
