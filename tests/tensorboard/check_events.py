"""Checks that the real TensorBoard returns the numbers of metrics.jsonl. tests/tensorboard/run starts it.

A run is read in four ways: record by record, by the EventAccumulator, and through two servers, one with
each of TensorBoard's loaders. The servers run throughout, on this machine's loopback.
"""

import contextlib
import json
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

import numpy
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

Scalars = dict[str, list[tuple[int, float]]]  # For each tag, its steps and values.

# Open MPI does not free all that it allocates.
MPIRUN = (
    "env LSAN_OPTIONS=detect_leaks=0 "
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader"
)
CONFIG = """
data: {path: graph, cache: false}
model: {hidden: 8}
train: {epochs: 4, batch_size: 1000}
runtime: {device: cpu, threads: 1}
output: {tensorboard: true}
"""


def wait_until(holds, what):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline, what
        time.sleep(0.05)


def leaves(value, path=""):
    if isinstance(value, dict):
        for key, each in value.items():
            yield from leaves(each, f"{path}/{key}")
    elif value is not None:
        yield path[1:], float(numpy.float32(value))


def in_metrics(run):
    scalars: Scalars = {}
    for line in map(json.loads, (run / "metrics.jsonl").read_text().splitlines()):
        epoch = line.pop("epoch")
        for tag, value in leaves(line):
            scalars.setdefault(tag, []).append((epoch, value))
    return scalars


def in_records(run):
    """Nothing is dropped here, as other readers drop steps that are written again."""
    scalars: Scalars = {}
    for file in sorted(run.glob("*tfevents*")):
        for event in LegacyEventFileLoader(str(file)).Load():
            for each in event.summary.value:
                scalars.setdefault(each.tag, []).append((event.step, each.simple_value))
    return scalars


def in_accumulator(run):
    events = EventAccumulator(str(run), size_guidance={"scalars": 0}).Reload()
    return {
        tag: [(each.step, each.value) for each in events.Scalars(tag)] for tag in events.Tags()["scalars"]
    }


class Server:
    def __init__(self, folder, is_fast, stack):
        self.folder = folder
        log = folder.parent / f"server-{is_fast}.log"
        words = f"--host 127.0.0.1 --port 0 --reload_interval 1 --load_fast {str(is_fast).lower()}"
        words += " --samples_per_plugin scalars=1000000"
        command = [sys.executable, "-m", "tensorboard.main", "--logdir", folder, *words.split()]
        process = stack.enter_context(subprocess.Popen(command, stderr=stack.enter_context(log.open("w"))))
        stack.callback(process.terminate)
        pattern = r"http://127\.0\.0\.1:\d+"
        wait_until(lambda: re.search(pattern, log.read_text()), "TensorBoard did not start")
        self.address = re.findall(pattern, log.read_text())[0]
        self.name = f"--load_fast {is_fast}"

    def get(self, route, **query):
        address = f"{self.address}/data/plugin/scalars/{route}?{urllib.parse.urlencode(query)}"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as reply:
            return json.load(reply)

    def scalars(self, run):
        name = str(run.relative_to(self.folder))
        try:
            series = {tag: self.get("scalars", run=name, tag=tag) for tag in self.get("tags").get(name, [])}
        except urllib.error.HTTPError:  # It is in the middle of a reload.
            return None
        return {tag: [(step, value) for _, step, value in each] for tag, each in series.items()}


class Workplace:
    def __init__(self, program, folder, stack):
        self.program, self.folder, self.runs = program, folder, folder / "runs"
        self.runs.mkdir()
        (folder / "a.yaml").write_text(CONFIG)
        self.run("generate --nodes 300 --edges 2000 --features 8 --classes 3 --out graph")
        self.servers = [Server(self.runs, is_fast, stack) for is_fast in (True, False)]
        self.count = 0

    def run(self, words, status=0, before=""):
        command = [*before.split(), self.program, *words.split()]
        reply = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert reply.returncode == status, reply.stderr

    def check(self, what, name, epochs, servers=None):
        run = self.runs / name
        expected = in_metrics(run)
        assert [step for step, _ in expected["train/loss"]] == list(range(1, epochs + 1)), what
        assert in_records(run) == expected, what
        assert in_accumulator(run) == expected, what
        for server in self.servers if servers is None else servers:
            wait_until(lambda server=server: server.scalars(run) == expected, f"{what}: {server.name}")
        count = sum(map(len, expected.values()))
        self.count += count
        print(f"{what}: {count} scalars under {len(expected)} tags", flush=True)


def check_live_and_resumed(place):
    """An epoch is one step, and train.max_time=0s stops a run after one."""
    words = "a.yaml output.dir=runs/long train.epochs=1000000 --resume"
    run = place.runs / "long"
    for _ in range(2):
        place.run(f"{words} train.max_time=0s", status=75)
    place.check("stopped twice", "long", 2)

    def epochs():
        return (run / "metrics.jsonl").read_text().count("\n")

    def is_frozen_between_epochs():
        process.send_signal(signal.SIGCONT)
        time.sleep(0.002)
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.05)
        return epochs() >= 8 and len(in_records(run)["lr"]) == epochs()

    command = [place.program, *words.split(), "output.checkpoint_every=never"]
    with subprocess.Popen(command, cwd=place.folder, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(is_frozen_between_epochs, "the run made no progress")
            place.check("while it runs", "long", epochs())
        finally:
            process.kill()
    place.run(f"{words} train.max_time=0s", status=75)
    place.check("killed, and resumed from an earlier epoch", "long", 3)

    with max(run.glob("*tfevents*")).open("ab") as file:
        file.write(b"\x40\0\0\0\0")
    place.run(f"{words} train.max_time=0s output.tensorboard=false", status=75)
    place.run(f"{words} train.max_time=0s", status=75)
    place.check("resumed after a torn record, and once without events", "long", 5)


def check_kinds_of_run(place):
    place.run("a.yaml output.dir=runs/plain train.eval_every=2")
    place.check("validated every second epoch", "plain", 4)
    place.run("a.yaml output.dir=runs/plain train.epochs=2 seed=1 --overwrite")
    # The slow loader waits for ever on a file that has been removed, as docs/tracking.md says.
    place.check("replaced by a shorter run", "plain", 2, servers=place.servers[:1])

    place.run("a.yaml output.dir=runs/late output.tensorboard=false")
    place.run("a.yaml output.dir=runs/late --resume")
    place.check("asked for once the run was complete", "late", 4)

    place.run("a.yaml output.dir=runs/both train.refit=true --baseline")
    place.check("refitted", "both", 4)
    place.check("its baseline", "both/no-graph", 4)

    place.run("a.yaml output.dir=runs/links task.type=link_prediction model.type=sage")
    place.check("links", "links", 4)

    place.run("sweep a.yaml --grid train.lr=0.1,0.01 --seeds 2 --out runs/sweep")
    folders = sorted(path.parent for path in place.runs.glob("sweep/*/*/metrics.jsonl"))
    assert len(folders) == 4
    for folder in folders:
        place.check(f"sweep, {folder.parent.name} {folder.name}", folder, 4)

    if shutil.which("mpirun"):
        place.run("a.yaml output.dir=runs/ranks", before=f"{MPIRUN} --mca oob_tcp_if_include lo -n 2")
        place.check("two ranks", "ranks", 4)
    else:
        print("Several ranks were not checked: there is no mpirun.")


def main(program):
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        place = Workplace(Path(program).resolve(), Path(folder), stack)
        check_live_and_resumed(place)
        check_kinds_of_run(place)
    print(f"TensorBoard returned all {place.count} scalars, equal as float32.")


if __name__ == "__main__":
    main(*sys.argv[1:])
