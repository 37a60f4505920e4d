"""The wheel at $WHEEL, and the module as pip has installed it from there. tests/wheel/run runs these."""

import json
import lzma
import os
import sys
import zipfile
from pathlib import Path

from jupyter_client.manager import start_new_kernel

import gnntrain

CELL = """
import gnntrain, pandas as pd
data = "{prefix}/share/gnntrain/"
tables = {{name: pd.read_csv(f"{{data}}datasets/debian/{{name}}.csv.gz", keep_default_na=False, na_values="")
          for name in ("nodes", "edges")}}
run = gnntrain.train(data + "configs/quickstart.yaml", tables, out="run", resume=True,
                     overrides={{"train.epochs": 30}})
print(len(gnntrain.predict(run)) == len(tables["nodes"]))
"""


def test_each_carried_library_has_its_licence():
    with zipfile.ZipFile(os.environ["WHEEL"]) as wheel:
        names = wheel.namelist()
        (listing,) = (name for name in names if name.endswith("auditwheel.cdx.json"))
        packages = {each["name"] for each in json.loads(wheel.read(listing))["components"]} - {"gnntrain"}
    licensed = {Path(name).parent.name for name in names if "/licenses/" in name and not name.endswith("/")}
    assert len(packages) > 10
    assert packages | {"apache-arrow", "nvidia-cuda-runtime"} <= licensed


def test_the_linked_in_libraries_read_graphml_and_archives(tmp_path):
    nodes = "".join(f'<node id="n{i}"><data key="k">c{i % 2}</data></node>' for i in range(40))
    edges = "".join(f'<edge source="n{i}" target="n{(i + 2) % 40}"/>' for i in range(40))
    key = '<key id="k" for="node" attr.name="kind" attr.type="string"/>'
    graph = (
        f'<?xml version="1.0"?><graphml>{key}<graph edgedefault="directed">{nodes}{edges}</graph></graphml>'
    )
    (tmp_path / "graph.graphml.xz").write_bytes(lzma.compress(graph.encode()))
    with zipfile.ZipFile(tmp_path / "graph.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("graph.graphml", graph)
    data = {
        "nodes": {"path": tmp_path / "graph.graphml.xz", "label": "kind"},
        "edges": tmp_path / "graph.zip",
        "cache": False,
    }
    counts = gnntrain.train({"data": data, "train": {"epochs": 1}}, out=tmp_path / "run").result["data"]
    assert (counts["nodes"], counts["edges"]) == (40, 40)


def test_a_real_notebook_shows_progress_and_its_stop_button_leaves_a_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    kernel, client = start_new_kernel(cwd=str(tmp_path))
    shown: list[str] = []
    stops = [kernel.interrupt_kernel]

    def watch(message):
        shown.append(message["content"].get("text", ""))
        if "%  epoch " in shown[-1] and stops:
            stops.pop()()

    try:
        cell = CELL.format(prefix=sys.prefix)
        reply = client.execute_interactive(cell, output_hook=watch, stop_on_error=False, timeout=600)[
            "content"
        ]
        assert reply["ename"] == "KeyboardInterrupt"
        assert "--resume" in reply["evalue"]
        assert list((tmp_path / "run/checkpoint").iterdir())
        assert client.execute_interactive(cell, output_hook=watch, timeout=600)["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        kernel.shutdown_kernel()
    assert "resuming after step" in "".join(shown)
    assert "True\n" in "".join(shown)
