"""Takes each model's weights to the real PyG and back, and compares the outputs. tests/pyg/run starts it.

Out: gnntrain trains, and PyG loads the file strictly. Back: PyG trains a model of its own, and gnntrain takes
its state dict with --warm-start. PyG's ready-made models are built by the very code that docs/pyg.md shows.
"""

import json
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import graphs
import load_in_pyg
import numpy
import torch
import torch_geometric
import yaml
from safetensors.torch import load_file, save_file

TOLERANCE = 2e-5  # Of 1 + |expected|, as for tests/golden.
HIDDEN = 12
PAGE = (Path(__file__).parents[2] / "docs/pyg.md").read_text()
LAYERS = ("sage", "gcn", "gat", "gatv2", "gin", "rgcn", "mlp")


def shown(start):
    (block,) = (each for each in re.findall(r"```python\n(.*?)```", PAGE, re.S) if start in each)
    return block


def run_code(code, **names):
    sizes = {"inputs": graphs.INPUTS, "hidden": HIDDEN, "classes": graphs.CLASSES}
    scope = vars(torch_geometric.nn) | {"torch": torch} | sizes | names
    exec(code, scope)
    return scope["model"]


class Case:
    """A config, and the matching model as load_in_pyg.py builds it."""

    def __init__(self, name, data, model, task=None):
        self.name = f"{name} {json.dumps(model)}".replace('"', "")
        self.config = {
            "data": data | {"cache": False},
            "model": {"hidden": HIDDEN, "layers": 3} | model,
            "task": {"type": task} if task else {},
            "train": {"epochs": 6, "lr": 0.005, "batch_size": 32, "eval_every": "end"},
            "runtime": {"device": "cpu", "threads": 1},
        }
        self.is_links = task == "link_prediction"

    def build(self, run, data):
        is_typed = self.is_links and "node_types" in self.config["data"]
        return load_in_pyg.Model(run, data, *[("user", "item")] * is_typed)

    def load(self, run, data):
        model = self.build(run, data)
        model.load_state_dict(load_file(run / "model.safetensors"))
        return model

    def outputs(self, model, data):
        out = model(data)
        return torch.cat([out[name] for name in sorted(out, reverse=True)]) if self.is_links else out

    def as_predicted(self, outputs, run):
        labels = json.loads((run / "encoding.json").read_text()).get("labels", {})
        if labels.get("type") == "number":
            return outputs * labels["deviation"] + labels["mean"]
        return outputs if self.is_links else outputs.softmax(dim=1)


class ReadyMade(Case):
    def __init__(self, model, code, edge_features=False):
        super().__init__(
            "PyG's class, edge features" if edge_features else "PyG's class",
            graphs.arrays(edge_features),
            model,
        )
        self.code = code

    def build(self, run, data):
        return run_code(self.code, layers=self.config["model"]["layers"], edge_attr=data.edge_attr)

    def outputs(self, model, data):
        if self.config["model"]["type"] == "mlp":
            return model(data.x)
        return model(data.x, data.edge_index, edge_attr=data.edge_attr)


class LightGcn(Case):
    def __init__(self):
        super().__init__("PyG's class", graphs.links([]), {"type": "lightgcn"}, "link_prediction")

    def build(self, run, data):
        return torch_geometric.nn.LightGCN(data.num_nodes, HIDDEN, 3)

    def load(self, run, data):
        return run_code(shown("LightGCN("), layers=3, weights=load_file(run / "model.safetensors"))

    def outputs(self, model, data):
        pairs = data["watched"].edge_index + torch.tensor([[0], [data["user"].num_nodes]])
        return model.get_embedding(torch.cat([pairs, pairs.flip(0)], dim=1))


def ready_made_cases():
    rows = re.findall(r"^\| `(type: .*?)` \| `(.*?)` \|$", PAGE, re.M)
    models = [(yaml.safe_load(f"{{{keys}}}"), f"model = {code}") for keys, code in rows]
    options = re.findall(r"^\| `((?!type)\w+: \w+)` \| `(.*?=.*?)` \|$", PAGE, re.M)
    (edge_argument,) = re.findall(r"`(edge_dim=.*?)`", PAGE)
    assert (len(models), len(options)) == (8, 4), "the tables of docs/pyg.md were not all found"

    def with_argument(code, argument):
        if "norm=" in argument:
            code = code.replace(", norm=None", "")
        return re.sub(r"^(model = .*)\)$", rf"\1, {argument})", code, flags=re.M)

    for model, code in models:
        yield ReadyMade(model, code)
        yield ReadyMade(model | {"layers": 1}, code)
        for key, argument in options:
            if "loops" not in key or model["type"] in ("gcn", "gat", "gatv2"):
                yield ReadyMade(model | yaml.safe_load(key), with_argument(code, argument))
        if model["type"].startswith("gat"):
            yield ReadyMade(model, with_argument(code, edge_argument), edge_features=True)
    gat, gin = shown("model.convs[-1]"), shown("conv.nn = ")
    for model, code in [
        ({"type": "gat"}, gat),
        ({"type": "gatv2"}, with_argument(gat, "v2=True").replace("GATConv", "GATv2Conv")),
        ({"type": "gin"}, gin),
    ]:
        yield ReadyMade(model, code)
        for key, argument in options[:3]:
            yield ReadyMade(model | yaml.safe_load(key), with_argument(code, argument))
    yield LightGcn()


def composed_cases():
    pygs_gin = {"type": "gin", "gin_mlp": "pyg"}
    for kind in LAYERS:
        model = {"type": kind}
        yield Case("tables, learned vectors", graphs.tables(embedding=3), model | {"activation": "elu"})
        yield Case("tables", graphs.tables(), model | {"residual": True, "norm": "layer"})
        yield Case("whole graphs", graphs.molecules(kind != "mlp"), model, "graph_classification")
        if kind != "mlp":
            yield Case("edge features", graphs.arrays(True), model)
            yield Case("tables, edge features", graphs.tables(True), model | {"norm": "batch"})
        if kind != "gcn":
            yield Case("typed", graphs.typed(), model)
            yield Case("typed, edge features", graphs.typed(True), model | {"norm": "batch", "layers": 2})
            yield Case("typed", graphs.typed(), model | {"residual": True, "norm": "layer"})
            yield Case("one node type", graphs.one_node_type(), model)
            yield Case("typed links", graphs.links(), model, "link_prediction")
    for how in ("sum", "max"):
        yield Case("edge features", graphs.arrays(True), {"type": "sage", "aggregator": how})
    for pool in ("mean", "max"):
        yield Case(
            "whole graphs", graphs.molecules(), {"residual": False, "pool": pool}, "graph_classification"
        )
    yield Case("edge features", graphs.arrays(True), {"type": "gcn", "self_loops": False})
    yield Case("edge features", graphs.arrays(True), pygs_gin | {"norm": "batch"})
    yield Case("edge weights", graphs.tables(weight="weight"), {"type": "gcn"})
    yield Case("regression", graphs.tables(label="price"), {"type": "sage"}, "node_regression")
    yield Case("typed", graphs.typed(), {"type": "rgcn", "bases": 2})
    yield Case("typed", graphs.typed(), {"type": "gat", "self_loops": False, "output_heads": 2})
    yield Case("typed", graphs.typed(), pygs_gin | {"norm": "batch"})
    yield Case("typed links", graphs.links(), {"type": "sage", "residual": True}, "link_prediction")


class Workplace:
    def __init__(self, program, folder):
        self.program, self.folder = program, folder
        graphs.write_all(folder)

    def gnntrain(self, *words, status=0):
        reply = subprocess.run([self.program, *words], cwd=self.folder, capture_output=True, text=True)
        assert reply.returncode == status, reply.stderr
        return reply.stderr

    def train(self, case, name, *words, status=0):
        (self.folder / "case.yaml").write_text(json.dumps(case.config))
        return self.gnntrain("case.yaml", "--overwrite", f"output.dir={name}", *words, status=status)

    def difference(self, case, name, model, data):
        self.gnntrain("predict", name, "--out", f"{name}.npy", *["--embeddings"] * case.is_links)
        ours = numpy.load(self.folder / f"{name}.npy")
        with torch.no_grad():
            theirs = case.as_predicted(case.outputs(model.eval(), data), self.folder / name).numpy()
        assert theirs.std(axis=0).max() > 50 * TOLERANCE, "all examples have the same outputs"
        return float((numpy.abs(ours.reshape(theirs.shape) - theirs) / (1 + numpy.abs(theirs))).max())

    def take_back(self, case, weights, status=0):
        save_file(
            {name: tensor.contiguous().clone() for name, tensor in weights.items()},
            self.folder / "pyg.safetensors",
        )
        return self.train(case, "back", "--warm-start", "pyg.safetensors", "train.epochs=0", status=status)

    def trained_in_pyg(self, case):
        """Every weight and statistic has moved from where it started."""
        self.train(case, "out")
        data = graphs.pyg_data(self.folder, case.config["data"], self.folder / "out")
        torch.manual_seed(0)
        model = case.build(self.folder / "out", data)
        optimizer = torch.optim.Adam(model.parameters(), lr=0.005)
        for _ in range(8):
            optimizer.zero_grad()
            out = case.outputs(model, data)
            (out - torch.arange(out.numel()).reshape(out.shape).sin()).square().mean().backward()
            optimizer.step()
        return model, data

    def there_and_back(self, case):
        model, data = self.trained_in_pyg(case)
        out = self.difference(case, "out", case.load(self.folder / "out", data), data)
        self.take_back(case, model.state_dict())
        return out, self.difference(case, "back", model, data)


def check_other_files(place):
    """Files as people have them: each is taken rightly, or refused with what to do."""
    case = ReadyMade(
        {"type": "sage", "norm": "batch"},
        "model = GraphSAGE(inputs, hidden, layers, classes, norm='batch_norm')",
    )
    model, data = place.trained_in_pyg(case)
    for dtype in (torch.float64, torch.float16, torch.bfloat16):
        place.take_back(case, model.to(dtype).state_dict())
        assert place.difference(case, "back", model.float(), data) < TOLERANCE, dtype
    place.take_back(case, torch.nn.DataParallel(model).state_dict())
    assert place.difference(case, "back", model, data) < TOLERANCE
    model.norms = torch.nn.ModuleList(getattr(norm, "module", norm) for norm in model.norms)
    model.supports_norm_batch = False
    place.take_back(case, model.state_dict())
    assert place.difference(case, "back", model, data) < TOLERANCE

    for is_zip in (True, False):
        torch.save(model.state_dict(), place.folder / "model.pt", _use_new_zipfile_serialization=is_zip)
        said = place.train(case, "back", "--warm-start", "model.pt", status=3)
        code = "import torch, safetensors.torch; " + said.split("convert it in Python: ")[1]
        subprocess.run([sys.executable, "-c", code], cwd=place.folder, check=True)
        place.train(case, "back", "--warm-start", "weights.safetensors", "train.epochs=0")
        assert place.difference(case, "back", model, data) < TOLERANCE

    for code in (
        "GAT(inputs, 16, 2, classes, heads=8)",
        "GAT(inputs, 16, 4, classes, heads=2, v2=True, norm='batch_norm')",
        "GIN(inputs, 20, 2, classes)",
        "GCN(inputs, 9, 1, classes)",
        "MLP([inputs, 7, classes])",
    ):
        other = ReadyMade({"type": "sage"}, f"model = {code}")
        model = other.build(None, data)
        overrides = (
            place.take_back(other, model.state_dict(), status=3).split("the file points to ")[1].split()
        )
        place.train(other, "back", "--warm-start", "pyg.safetensors", "train.epochs=0", *overrides)
        other.config["model"]["type"] = code[:3].lower()
        assert place.difference(other, "back", model, data) < TOLERANCE, code
    # The comparison does see a setting that leaves no trace in the file.
    other = ReadyMade(
        {"type": "gcn", "norm": "layer"}, "model = GCN(inputs, hidden, layers, classes, norm='layer_norm')"
    )
    model = other.build(None, data)
    assert 'mode="node"' in place.take_back(other, model.state_dict())
    assert place.difference(other, "back", model, data) > 100 * TOLERANCE
    jumping = run_code("model = GraphSAGE(inputs, hidden, 3, hidden, jk='last')")
    assert "the model has no lin.bias, lin.weight" in place.take_back(case, jumping.state_dict(), status=3)


def check_idle_edge_types(place):
    """A HeteroConv usually has a layer for every edge type, whether or not it can reach the outputs."""
    case = Case("typed", graphs.typed(), {"type": "sage"})
    model, data = place.trained_in_pyg(case)
    for layer in model.convs:
        for each in set(data.edge_types) - set(layer.convs.keys()):
            layer.convs[each] = torch_geometric.nn.SAGEConv(HIDDEN, HIDDEN)
    assert "cannot affect the predictions" in place.take_back(case, model.state_dict())
    assert place.difference(case, "back", model, data) < TOLERANCE


def check_example(place):
    for words in (
        ["data.normalize=standard", "data.undirected=true"],
        ["data.normalize=row", "data.edge_features=true"],
    ):
        place.train(Case("", graphs.arrays(), {"type": "gat"}), "out", *words)
        place.gnntrain("predict", "out", "--out", "out.npy")
        assert load_in_pyg.main(*(place.folder / name for name in ("out", "arrays", "out.npy"))) == 0


def check_times_are_refused(place):
    rows = [row | {"time": index} for index, row in enumerate(graphs.read_table(place.folder / "movie.csv"))]
    graphs.write_table(place.folder / "dated.csv", rows)
    data = graphs.tables()
    data["nodes"] |= {"path": "dated.csv", "time": "time"}
    case = Case("", data, {"type": "sage"})
    place.train(case, "out")
    try:
        case.build(place.folder / "out", None)
    except NotImplementedError as error:
        assert "times" in str(error)
    else:
        raise AssertionError("load_in_pyg.py took a model with times")


def main(program, wanted=""):
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "There exist node types")  # As HeteroConv says of the studios.
    print(f"PyG {torch_geometric.__version__}, PyTorch {torch.__version__}\n   out    back")
    differences = []
    with tempfile.TemporaryDirectory() as folder:
        place = Workplace(Path(program).resolve(), Path(folder))
        for case in (*ready_made_cases(), *composed_cases()):
            if wanted not in case.name:
                continue
            try:
                out, back = place.there_and_back(case)
            except Exception as error:
                print(f"{type(error).__name__}: {error}")
                out = back = numpy.inf
            differences.append(numpy.maximum(out, back))
            print(
                f"{out:.1e} {back:.1e}  {case.name}{'' if differences[-1] < TOLERANCE else '  FAILED'}",
                flush=True,
            )
        if wanted in "files":
            check_other_files(place)
            check_idle_edge_types(place)
            check_example(place)
            check_times_are_refused(place)
            print("Other types, wrappers and .pt files are taken rightly, and other models are refused.")
    failed = sum(not each < TOLERANCE for each in differences)
    largest = max(differences, default=0)
    print(f"{len(differences)} models, {failed} failed; the largest difference is {largest:.1e}.")
    return 1 if failed or not (differences or wanted in "files") else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
