"""The tables, examples, metrics and naive baselines that timed_pyg.py and timed_trees.py share.

Tables, columns and examples are those of the configs in ../configs/timed. Times are Unix seconds.
"""

import json
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import mean_absolute_error, roc_auc_score

DAY = 86_400
TOP = 12
SPLITS = ("train", "val", "test")
TASKS = ("retail-churn", "retail-spend", "retail-next", "f1-dnf", "f1-top3", "f1-position")


@dataclass
class Table:
    """A node type. `link` turns each foreign key, named after its table, into row numbers, or -1."""

    rows: pd.DataFrame
    keys: Sequence[str] = ()
    numbers: Sequence[str] = ()
    categories: Sequence[str] = ()
    texts: Sequence[str] = ()

    @property
    def timed(self) -> bool:
        return "time" in self.rows


@dataclass
class Task:
    name: str
    tables: dict[str, Table]
    entity: str
    examples: pd.DataFrame  # node (a row number of the entity's table), time, label, split
    metric: str  # auc, mae or map@12; for the last, a label is a set of the item table's row numbers
    window: int
    source: str  # The table that the labels come from.
    item: str | None = None
    sides: dict[str, pd.DataFrame] = field(init=False)

    def __post_init__(self) -> None:
        self.examples = self.examples.reset_index(drop=True)
        self.sides = {split: self.examples[self.examples["split"] == split] for split in SPLITS}

    def score(self, split: str, predictions: Sequence) -> float:
        labels = self.sides[split]["label"]
        if self.item:
            return statistics.fmean(map(average_precision, labels, predictions))
        return float((roc_auc_score if self.metric == "auc" else mean_absolute_error)(labels, predictions))

    def better(self, score: float, other: float | None) -> bool:
        return other is None or (score < other if self.metric == "mae" else score > other)


def average_precision(truth: set[int], ranking: Sequence[int]) -> float:
    ranks = [rank for rank, item in enumerate(ranking[:TOP], 1) if item in truth]
    return sum(hits / rank for hits, rank in enumerate(ranks, 1)) / min(TOP, len(truth))


def read(path: Path) -> pd.DataFrame:
    rows = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    if "time" in rows:
        rows["time"] = pd.to_datetime(rows["time"]).astype("datetime64[s]").astype("int64")
    return rows


def link(tables: dict[str, Table]) -> dict[str, Table]:
    for table in tables.values():
        for key in table.keys:
            table.rows[key] = pd.Index(tables[key].rows[key]).get_indexer(table.rows[key])
    return tables


def forecast(
    rows: pd.DataFrame,
    entity: str,
    aggregate: str,
    column: str | None,
    window: int,
    active: int | None,
    test_at: int,
) -> pd.DataFrame:
    """The examples of `data.forecast`, with `every` equal to the window."""
    first, val_at = rows["time"].min(), test_at - window
    times = [(t, "train") for t in range(val_at - window, first + (active or window) - 1, -window)][::-1]
    rows, parts = rows[rows[entity] >= 0], []
    for t, split in [*times, (val_at, "val"), (test_at, "test")]:
        nodes = np.unique(rows.loc[rows["time"].between(t - active if active else first, t, "left"), entity])
        future = rows[rows["time"].between(t, t + window, "left")].groupby(entity)
        if aggregate == "none":
            labels = (future.size().reindex(nodes, fill_value=0) == 0).astype(int)
        elif aggregate == "sum":
            labels = future[column].sum().reindex(nodes, fill_value=0)
        else:
            labels = future[column].unique().map(set).reindex(nodes).dropna()
        parts.append(
            pd.DataFrame({"node": labels.index, "time": t, "label": labels.to_numpy(), "split": split})
        )
    return pd.concat(parts)


def retail(name: str, folder: Path) -> Task:
    tables = link(
        {
            "customer": Table(read(folder / "customers.csv"), categories=["country"]),
            "product": Table(read(folder / "products.csv"), texts=["description"]),
            "line": Table(
                read(folder / "lines.parquet"), ["customer", "product"], ["quantity", "price", "amount"]
            ),
        }
    )
    aggregate, column, active, metric = {
        "retail-churn": ("none", None, 90 * DAY, "auc"),
        "retail-spend": ("sum", "amount", None, "mae"),
        "retail-next": ("distinct", "product", None, f"map@{TOP}"),
    }[name]
    test_at = int(pd.Timestamp("2011-11-09").timestamp())
    examples = forecast(tables["line"].rows, "customer", aggregate, column, 30 * DAY, active, test_at)
    return Task(
        name,
        tables,
        "customer",
        examples,
        metric,
        30 * DAY,
        "line",
        column if aggregate == "distinct" else None,
    )


def formula1(name: str, folder: Path) -> Task:
    entry, standing = ["race", "driver", "constructor"], ["points", "position", "wins"]
    tables = link(
        {
            "driver": Table(read(folder / "drivers.csv"), numbers=["born"], categories=["nationality"]),
            "constructor": Table(read(folder / "constructors.csv"), categories=["nationality"]),
            "circuit": Table(read(folder / "circuits.csv"), categories=["country"]),
            "race": Table(read(folder / "races.csv"), ["circuit"], ["year", "round"]),
            "result": Table(
                read(folder / "results.csv.gz"),
                entry,
                ["grid", "position", "order", "points", "laps"],
                ["status"],
            ),
            "qualifying": Table(read(folder / "qualifying.csv.gz"), entry, ["position"]),
            "standing": Table(read(folder / "standings.csv.gz"), ["race", "driver"], standing),
            "constructor_result": Table(
                read(folder / "constructor_results.csv.gz"), ["race", "constructor"], ["points"]
            ),
            "constructor_standing": Table(
                read(folder / "constructor_standings.csv.gz"), ["race", "constructor"], standing
            ),
        }
    )
    label = name.removeprefix("f1-")
    examples = read(folder / f"driver-{label}.csv").rename(columns={label: "label"})
    examples["node"] = pd.Index(tables["driver"].rows["driver"]).get_indexer(examples.pop("driver"))
    metric, days = ("mae", 60) if label == "position" else ("auc", 30)
    return Task(
        name, tables, "driver", examples, metric, days * DAY, "qualifying" if label == "top3" else "result"
    )


def load(name: str, datasets: Path) -> Task:
    return (
        retail(name, datasets / "online-retail")
        if name.startswith("retail")
        else formula1(name, datasets / "f1")
    )


def popular(task: Task, t: int, since: int) -> list[int]:
    """Items, by how many distinct nodes had them in [since, t)."""
    rows = task.tables[task.source].rows
    rows = rows[rows["time"].between(since, t, "left") & (rows[task.entity] >= 0)]
    return (
        rows.groupby(task.item)[task.entity]
        .nunique()
        .sort_values(ascending=False, kind="stable")
        .index.tolist()
    )


def naive(task: Task) -> dict[str, float]:
    """Test scores that need no model."""
    train, test = task.sides["train"], task.sides["test"]
    if task.item:
        rows, t = task.tables[task.source].rows, test["time"].min()
        recent = popular(task, t, t - task.window)[:TOP]
        past = (
            rows[rows["time"] < t]
            .groupby([task.entity, task.item])["time"]
            .agg(["nunique", "max"])
            .reset_index()
        )
        own = past.sort_values(["nunique", "max"], ascending=False).groupby(task.entity)[task.item].agg(list)
        return {
            "popular_ever": task.score("test", [popular(task, t, rows["time"].min())] * len(test)),
            "popular_last_window": task.score("test", [recent] * len(test)),
            "own_past": task.score(
                "test", [list(dict.fromkeys(own[node] + recent)) for node in test["node"]]
            ),
        }
    constant = train["label"].median() if task.metric == "mae" else train["label"].mean()
    known = task.examples.assign(time=task.examples["time"] + task.window).sort_values("time")
    last = pd.merge_asof(test[["node", "time"]], known, on="time", by="node")["label"].fillna(constant)
    return {"constant": task.score("test", [constant] * len(test)), "last_label": task.score("test", last)}


def report(
    task: Task, peer: str, seeds: Iterable[int], fit: Callable[[int], dict[str, float]], **extra: object
) -> None:
    """Run `fit`, which returns at least `val` and `test`, for each seed, and print one line of JSON."""
    setup_s = time.process_time()
    runs = [fit(seed) for seed in seeds]
    fit_s, tests = (time.process_time() - setup_s) / len(runs), [run["test"] for run in runs]
    print(
        json.dumps(
            {
                "task": task.name,
                "peer": peer,
                "metric": task.metric,
                "test": round(statistics.mean(tests), 4),
                "test_sd": round(statistics.stdev(tests), 4) if len(runs) > 1 else None,
                "val": round(statistics.mean(run["val"] for run in runs), 4),
                "setup_cpu_s": round(setup_s, 1),
                "fit_cpu_s": round(fit_s, 1),
                "examples": {split: len(side) for split, side in task.sides.items()},
                "naive": {name: round(score, 4) for name, score in naive(task).items()},
                "runs": [{key: round(value, 4) for key, value in run.items()} for run in runs],
                **extra,
            }
        )
    )
