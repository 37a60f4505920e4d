"""Small made-up graphs, each as gnntrain's files and as PyG's data."""

import csv
import json
import random
from pathlib import Path

import numpy
import torch
from load_in_pyg import features
from torch_geometric.data import Data, HeteroData

NODES = 90
CLASSES = 5
INPUTS = 11
TYPED_EDGES = {
    "stars": ("movie", "actor"),
    "stars_in": ("actor", "movie"),
    "sequel": ("movie", "movie"),
    "made": ("studio", "movie"),  # No edge ends at a studio,
    "won": ("movie", "prize"),  # and none starts at a prize.
}
TYPED_NODES = {"movie": NODES, "actor": 40, "studio": 7, "prize": 5}


def write_table(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def read_table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def node_rows(draw, count):
    """The ids are not in order, and the classes sort otherwise as text."""
    return [
        {
            "id": f"n{count - index}",
            "label": draw.choice([1, 2, 10]),
            "colour": draw.choice(["red", "green", "blue", ""]),
            "size": round(draw.gauss(300, 50), 2) if index % 9 else "",
            "price": round(draw.expovariate(0.01), 2),
            "is_new": index % 2,
            "tags": "|".join(draw.sample("abcde", 2)),
        }
        for index in range(count)
    ]


def edge_rows(draw, pairs):
    return [
        {"source": source, "target": target, "weight": round(draw.uniform(0.2, 3), 3)}
        | {"amount": round(draw.gauss(5, 2), 3), "kind": draw.choice("uvw")}
        for source, target in pairs
    ]


def random_pairs(draw, sources, targets, count):
    """The last of each side has no edge, and the first pair is there twice."""
    pairs = [(draw.choice(sources[:-1])["id"], draw.choice(targets[:-1])["id"]) for _ in range(count)]
    return [*pairs, pairs[0]]


def write_all(folder: Path):
    draw = random.Random(0)
    numbers = numpy.random.default_rng(0)
    edge_index = numbers.integers(NODES - 1, size=(2, 400))
    edge_index[:, :3] = [[5, 3, 3], [5, 7, 7]]  # A self loop, and a repeated edge.
    arrays = {
        "x": numbers.normal(size=(NODES, INPUTS)).astype("f"),
        "edge_index": edge_index,
        "edge_attr": numbers.normal(size=(400, 3)).astype("f"),
        "y": numpy.arange(NODES) % CLASSES,
    }
    (folder / "arrays").mkdir()
    for name, array in arrays.items():
        numpy.save(folder / "arrays" / name, array)

    tables = {name: node_rows(draw, count) for name, count in TYPED_NODES.items()}
    for name, (source, target) in TYPED_EDGES.items():
        tables[name] = edge_rows(draw, random_pairs(draw, tables[source], tables[target], 3 * NODES))
    watched = random_pairs(draw, tables["actor"], tables["movie"], 500)
    tables["watched"] = edge_rows(draw, dict.fromkeys(watched))

    tables["molecules"] = [{"id": f"m{index}", "label": index % 3} for index in range(30)]
    tables["atoms"] = [row | {"molecule": f"m{index % 30}"} for index, row in enumerate(node_rows(draw, 170))]
    groups = [tables["atoms"][index::30] for index in range(30)]
    tables["bonds"] = edge_rows(draw, [pair for each in groups for pair in random_pairs(draw, each, each, 7)])
    for name, rows in tables.items():
        write_table(folder / f"{name}.csv", rows)


COLUMNS = {
    "colour": "category",
    "size": {"type": "number", "missing": "mean"},
    "price": {"type": "number", "transform": "log"},
    "is_new": "auto",
    "tags": "set",
}
EDGE_COLUMNS = {"amount": "number", "kind": "category"}


def node_table(name, **keys):
    return {"path": f"{name}.csv", "features": COLUMNS} | keys


def edge_table(name, has_features, **keys):
    return {"path": f"{name}.csv", "features": EDGE_COLUMNS if has_features else []} | keys


def arrays(edge_features=False):
    return {"path": "arrays", "edge_features": edge_features}


def tables(edge_features=False, label="label", embedding=0, **edge_keys):
    columns = {name: kind for name, kind in COLUMNS.items() if name != label}
    return {
        "nodes": node_table("movie", label=label, embedding=embedding, features=columns),
        "edges": edge_table("sequel", edge_features, **edge_keys),
    }


def typed(edge_features=False):
    return {
        "node_types": {
            "movie": node_table("movie", label="label"),
            "actor": node_table("actor", embedding=3),
            "studio": node_table("studio", features=[], embedding=4),
            "prize": node_table("prize"),
        },
        "edge_types": {
            name: edge_table(name, edge_features and name != "made", source_type=source, target_type=target)
            for name, (source, target) in TYPED_EDGES.items()
        },
    }


def one_node_type():
    ends = {"source_type": "movie", "target_type": "movie"}
    return {
        "node_types": {"movie": node_table("movie", label="label")},
        "edge_types": {"sequel": edge_table("sequel", False, reverse="prequel", **ends)},
    }


def links(columns=COLUMNS):
    """The items come first, so that an order of the types is not taken for that of the links' ends."""
    ends = {"source_type": "user", "target_type": "item"}
    return {
        "node_types": {
            "item": node_table("movie", features=columns),
            "user": node_table("actor", features=[]),
        },
        "edge_types": {"watched": edge_table("watched", False, reverse="rev_watched", **ends)},
    }


def molecules(edge_features=False):
    return {
        "graphs": {"path": "molecules.csv", "label": "label"},
        "nodes": node_table("atoms", graph="molecule"),
        "edges": edge_table("bonds", edge_features),
    }


def edges_of(rows, sources, targets, encoding):
    numbers = [{row["id"]: index for index, row in enumerate(side)} for side in (sources, targets)]
    pairs = [[numbers[0][row["source"]], numbers[1][row["target"]]] for row in rows]
    edges = {"edge_index": torch.tensor(pairs).T}
    return edges | ({"edge_attr": features(encoding["features"], rows)} if encoding else {})


def pyg_data(folder, config, run):
    """What a config's `data` describe, encoded as the run says."""
    encoding = json.loads((run / "encoding.json").read_text())
    edge_encodings = encoding.get("edges", {})
    if "path" in config:
        names = ["x", "edge_index"] + ["edge_attr"] * config["edge_features"]
        return Data(
            **{name: torch.from_numpy(numpy.load(folder / "arrays" / f"{name}.npy")) for name in names}
        )
    if "nodes" in config:
        nodes, edges = (read_table(folder / config[name]["path"]) for name in ("nodes", "edges"))
        data = Data(
            x=features(encoding["features"], nodes),
            **edges_of(edges, nodes, nodes, edge_encodings.get("edge")),
        )
        if "weight" in config["edges"]:
            data.edge_weight = torch.tensor([float(row["weight"]) for row in edges])
        if "graphs" in config:
            data.batch = torch.tensor([int(row["molecule"][1:]) for row in nodes])
            data.num_graphs = 30
        return data
    data = HeteroData()
    nodes = {name: read_table(folder / table["path"]) for name, table in config["node_types"].items()}
    for name, rows in nodes.items():
        data[name].x = features(encoding["node_types"][name]["features"], rows)
    for name, table in config["edge_types"].items():
        source, target = table["source_type"], table["target_type"]
        edges = edges_of(
            read_table(folder / table["path"]), nodes[source], nodes[target], edge_encodings.get(name)
        )
        data[source, name, target].update(edges)
        if "reverse" in table:
            data[target, table["reverse"], source].edge_index = edges["edge_index"].flip(0)
    return data
