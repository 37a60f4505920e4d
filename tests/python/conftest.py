"""Each test works in an empty folder, with a cache and a folder for temporary files of its own."""

import tempfile

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    yield
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.fixture
def tables():
    """300 people of three kinds, each of whom knows two others of the same kind."""
    place = np.arange(300)
    ids = 1000 + 7 * place
    size = np.random.default_rng(0).normal(place % 3, 0.7).round(3)
    return {
        "nodes": pd.DataFrame({"person": ids, "size": size, "kind": np.array(["a", "b", "c"])[place % 3]}),
        "edges": pd.DataFrame(
            {"who": np.tile(ids, 2), "knows": np.append(np.roll(ids, 3), np.roll(ids, 12))}
        ),
    }


@pytest.fixture
def config():
    return {
        "data": {"nodes": {"path": "nodes", "label": "kind"}, "edges": "edges", "undirected": True},
        "model": {"hidden": 16},
        "train": {"epochs": 3, "batch_size": 32, "lr": 1e-2},
    }


@pytest.fixture
def shop():
    """Customers and their orders of 120 days. Customers' ids are numbers, and products' only look so."""
    random = np.random.default_rng(1)
    minutes = np.sort(random.integers(0, 120 * 24 * 60, 1500))
    return {
        "customers": pd.DataFrame({"customer_id": np.arange(100), "age": random.integers(18, 80, 100)}),
        "products": pd.DataFrame({"product_id": np.arange(150).astype(str), "price": random.random(150)}),
        "orders": pd.DataFrame(
            {
                "customer_id": random.integers(0, 100, 1500),
                "product_id": random.integers(0, 150, 1500).astype(str),
                "placed": pd.Timestamp("2024-02-01", tz="UTC") + pd.to_timedelta(minutes, "min"),
            }
        ),
    }
