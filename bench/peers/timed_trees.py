"""Window aggregates and scikit-learn's boosted trees on a timed task. Prints one line of JSON."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits
from timed_tasks import DAY, SPLITS, TASKS, TOP, Table, Task, load, popular, report

WINDOWS = (7, 30, 90, 365)  # Days.
LATEST = (1, 3, 10)  # Occasions: a node's rows that share a time.
POPULAR = 50  # Items that are candidates for everyone.


def history(table: Table, entity: str, examples: pd.DataFrame) -> dict[str, np.ndarray]:
    """Aggregates of each example's rows before its time, as differences of running sums."""
    rows = table.rows[table.rows[entity] >= 0]
    values = rows[list(table.numbers)].astype(float).assign(rows=1.0)
    for column in table.categories:
        for value in rows.loc[rows["time"] < examples["time"].max(), column].value_counts().index[:3]:
            values[f"{column}={value}"] = rows[column] == value
    occasions = values.groupby([rows[entity], rows["time"]]).sum(min_count=1).astype(float)
    nodes, times = (occasions.index.get_level_values(level).to_numpy() for level in (0, 1))
    node, t = examples["node"].to_numpy(), examples["time"].to_numpy()

    def place(at: np.ndarray | int) -> np.ndarray:
        return np.searchsorted((nodes.astype(np.int64) << 36) + times, (node.astype(np.int64) << 36) + at)

    begin, end = place(-(1 << 34)), place(t)
    first, last = (
        np.where(end > begin, (t - times.take(at, mode="clip")) / DAY, np.nan) for at in (begin, end - 1)
    )
    gap = (first - last) / np.where(end - begin > 1, end - begin - 1, np.nan)
    features = {
        "first_age": first,
        "last_age": last,
        "gap": gap,
        "overdue": last / gap,
        "rate": (end - begin) / (first + 30),
    }
    sums, counts = (
        np.vstack([np.zeros(part.shape[1]), part.cumsum()])
        for part in (occasions.fillna(0), occasions.notna())
    )
    starts = {"ever": begin} | {f"{days}d": place(t - days * DAY) for days in WINDOWS}
    for span, start in (starts | {f"latest{k}": np.maximum(begin, end - k) for k in LATEST}).items():
        total, count = sums[end] - sums[start], counts[end] - counts[start]
        features[f"{span}.occasions"] = end - start
        for i, column in enumerate(occasions):
            features[f"{span}.mean.{column}"] = total[:, i] / np.where(count[:, i], count[:, i], np.nan)
            if span in starts:
                features[f"{span}.sum.{column}"] = total[:, i]
    return {name: values.round(5) for name, values in features.items()}


def node_features(task: Task) -> pd.DataFrame:
    own = task.tables[task.entity]
    rows = own.rows.iloc[task.examples["node"]]
    features = {column: rows[column].to_numpy(float) for column in own.numbers}
    features |= {column: pd.Categorical(rows[column]) for column in own.categories}
    for name, table in task.tables.items():
        if task.entity in table.keys and table.timed:
            features |= {
                f"{name}.{key}": values for key, values in history(table, task.entity, task.examples).items()
            }
    frame = pd.DataFrame(features)
    return frame.loc[:, frame.loc[task.sides["train"].index].nunique() > 1]


def pair_features(task: Task) -> pd.DataFrame:
    """A row for each example and candidate: the items that its node had before, and the most popular ones."""
    rows, pair, parts = task.tables[task.source].rows, [task.entity, task.item], []
    rows = rows.loc[rows[task.entity] >= 0, [*pair, "time"]].drop_duplicates()
    for t, examples in task.examples.groupby("time"):
        past = rows[rows["time"] < t]
        past = past.assign(age=(t - past["time"]) / DAY)
        past = past.assign(month=past["age"] <= 30, quarter=past["age"] <= 90, again=past.duplicated(pair))
        own = past.groupby(pair).agg(
            times=("age", "size"),
            last_age=("age", "min"),
            first_age=("age", "max"),
            month=("month", "sum"),
            quarter=("quarter", "sum"),
        )
        nodes = past.groupby(task.entity)["age"].agg(["size", "nunique", "min", "max"]).add_prefix("node_")
        items = (
            past.assign(week=past["age"] <= 7)
            .groupby(task.item)
            .agg(
                size=("age", "size"),
                last_age=("age", "min"),
                week=("week", "sum"),
                month=("month", "sum"),
                again=("again", "mean"),
            )
        )
        everyone = pd.MultiIndex.from_product(
            [examples["node"], popular(task, t, t - task.window)[:POPULAR]], names=pair
        )
        frame = own.reindex(
            own.index[own.index.isin(examples["node"], level=0)].union(everyone)
        ).reset_index()
        frame = frame.join(nodes, on=task.entity).join(items.add_prefix("item_"), on=task.item)
        frame["share"] = frame["times"] / frame["node_nunique"]
        frame["trend"] = frame["item_week"] / (frame["item_month"] + 5)
        frame["example"] = frame.pop(task.entity).map(pd.Series(examples.index, examples["node"]))
        parts.append(frame.rename(columns={task.item: "item"}))
    return pd.concat(parts).set_index(["example", "item"])


def fit(task: Task, features: pd.DataFrame, seed: int) -> dict[str, float]:
    """Fit on the training examples, and keep the number of trees that is best on validation."""
    x = {split: features[features.index.isin(task.sides[split].index, level=0)] for split in SPLITS}
    labels = task.examples["label"].to_dict()
    y = (
        [item in labels[example] for example, item in x["train"].index]
        if task.item
        else task.sides["train"]["label"]
    )
    settings = {
        "learning_rate": 0.05,
        "max_iter": 800 if task.metric == "mae" else 200,
        "min_samples_leaf": 30,
        "max_leaf_nodes": 31 if task.item else 15,
        "max_features": 0.3,
        "early_stopping": False,
        "random_state": seed,
    }
    if task.metric == "mae":
        stages = (
            HistGradientBoostingRegressor(loss="absolute_error", **settings).fit(x["train"], y).staged_predict
        )
    else:
        stages = HistGradientBoostingClassifier(**settings).fit(x["train"], y).staged_decision_function

    def score(split: str, values: np.ndarray) -> float:
        if not task.item:
            return task.score(split, values.ravel())
        ranked = x[split].index[np.argsort(-values.ravel(), kind="stable")].to_frame(index=False)
        return task.score(split, ranked.groupby("example").head(TOP).groupby("example")["item"].agg(list))

    best: dict[str, float] = {}
    for trees, (val, test) in enumerate(zip(stages(x["val"]), stages(x["test"]), strict=True), 1):
        if trees % 20 == 0 and task.better(found := score("val", val), best.get("val")):
            best = {"val": found, "test": score("test", test), "trees": trees}
    return best


def run(task: Task, seeds: int) -> None:
    with threadpool_limits(1):
        features = pair_features(task) if task.item else node_features(task)
        report(
            task, "trees", range(seeds), lambda seed: fit(task, features, seed), features=features.shape[1]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--data", type=Path, required=True, help="the folder of online-retail and f1")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    run(load(args.task, args.data), args.seeds)


if __name__ == "__main__":
    main()
