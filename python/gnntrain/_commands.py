"""A function for each of the program's commands. Its options are keyword arguments."""

import contextlib
import datetime
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from gnntrain import _config, _program, _table_files
from gnntrain._errors import Error

StrPath = str | os.PathLike[str]
Tables = Mapping[str, object]
Overrides = Mapping[str, object]
Time = str | int | float | datetime.date


@dataclass(frozen=True)
class Run:
    """A finished run. It serves as the path of its folder, and that path serves wherever a run is wanted."""

    folder: Path
    result: dict[str, Any] = field(repr=False, compare=False)
    """The scores, sizes and times of result.json."""

    def __fspath__(self) -> str:
        return str(self.folder)


def _absolute(path: StrPath) -> str:
    return str(Path(path).expanduser().absolute())


def _options(**options: object) -> list[str]:
    """top_k=3 as --top-k=3, and resume=True as --resume."""
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
        if value is not None and value is not False
    ]


def _resolved(source: str, overrides: Overrides, text: str = "") -> Any:
    words = ["train", source, *_config.override_words(overrides), "--print-config", "--json"]
    return json.loads(_program.run(words, text))


def _saved_config(run: StrPath) -> Any:
    return _resolved(_absolute(Path(run, "config.yaml")), {})


@contextlib.contextmanager
def _opened(
    run: StrPath, tables: Tables | None, overrides: Overrides | None
) -> Iterator[tuple[list[str], Any]]:
    """The words that name a run and its new data; with tables, also its config as they leave it."""
    if not tables:
        yield [_absolute(run), *_config.override_words(overrides or {})], None
        return
    config = _saved_config(run)
    with _table_files.scratch() as folder:
        # The cache would keep a copy of tables that are about to go.
        changed = {"data.cache": False, **(overrides or {})}
        _config.set_paths(config["data"], changed)
        changed |= _config.use_files(config["data"], _table_files.write(tables, folder))
        yield [_absolute(run), *_config.override_words(changed)], config


def train(
    config: StrPath | Mapping[str, Any],
    tables: Tables | None = None,
    *,
    out: StrPath | None = None,
    overrides: Overrides | None = None,
    resume: bool = False,
    overwrite: bool = False,
    warm_start: StrPath | None = None,
    baseline: bool = False,
    report_utilization: bool = False,
    quiet: bool = False,
) -> Run:
    """Trains a model, and prints its progress and scores.

    `config` is a dict, the path of a YAML file, or several lines of YAML. Each of `tables` takes the place of
    the config's file of that name, and is kept in the run folder `out`. `overrides` has dotted keys, as in
    {"train.epochs": 5}. An interrupt saves a checkpoint, from which `resume=True` goes on.
    """
    if isinstance(config, Mapping):
        source, text = "-", _config.to_yaml(config, indent="").lstrip()
    elif isinstance(config, str) and "\n" in config:
        source, text = "-", config
    else:
        source, text = _absolute(config), ""
    overrides = {**(overrides or {}), **({} if out is None else {"output.dir": Path(out)})}
    resolved = _resolved(source, overrides, text)
    folder = _config.to_path(resolved["output"]["dir"])
    options = _options(
        resume=resume,
        overwrite=overwrite,
        warm_start=warm_start and _absolute(warm_start),
        baseline=baseline,
        report_utilization=report_utilization,
        quiet=quiet,
    )
    with _table_files.kept(tables or {}, folder) as files:
        words = _config.override_words(overrides | _config.use_files(resolved["data"], files))
        summary = _program.run(["train", source, *words, *options], text)
    if not quiet:
        print(summary, end="")
    return Run(folder, json.loads((folder / "result.json").read_bytes()))


def predict(
    run: StrPath,
    tables: Tables | None = None,
    *,
    overrides: Overrides | None = None,
    ids: object = None,
    pairs: object = None,
    at: Time | None = None,
    top_k: int | None = None,
    scores: bool = False,
    embeddings: bool = False,
    output: Literal["pandas", "polars", "arrow"] | None = None,
    quiet: bool = False,
) -> Any:
    """Returns a table of the run's predictions for its own data, or with `tables` in the place of some.

    `ids` is a list, a column or a table of those to score, and `pairs` a table of links. The result is from
    the library of the run's tables, or from Arrow if it had only files, unless `output` names one.
    """
    from gnntrain import _frames, _ids

    if output not in (None, "pandas", "polars", "arrow"):
        raise ValueError(f"output must be 'pandas', 'polars' or 'arrow', but is {output!r}")
    asked = {"ids": None if ids is None else _frames.id_table(ids), "pairs": pairs}
    with _opened(run, tables, overrides) as (words, config), _table_files.scratch() as folder:
        files = _table_files.write({name: each for name, each in asked.items() if each is not None}, folder)
        out = folder / "predictions.parquet"
        options = _options(**files, at=at, top_k=top_k, scores=scores, embeddings=embeddings, quiet=quiet)
        _program.run(["predict", *words, *options, *_options(out=out, exact=True)])

        config = config or _saved_config(run)
        sections = _config.table_sections(config["data"])
        paths = [path for _, section in sections for path in _config.files_of(section)] + [*files.values()]
        # The tables of this call go before those that the run was trained on.
        paths.sort(key=lambda path: path.stem not in {*(tables or {}), "pairs"})
        result = _ids.with_given_types(_frames.read_result(out), config)
        return _frames.convert(result, output or _frames.first_library(paths))


def evaluate(
    run: StrPath,
    tables: Tables | None = None,
    *,
    overrides: Overrides | None = None,
    against: StrPath | None = None,
    probe: bool = False,
    quiet: bool = False,
) -> dict[str, Any]:
    """Returns the run's scores on validation and test, beside those of a naive rule or of another run."""
    options = _options(json=True, against=against and _absolute(against), probe=probe, quiet=quiet)
    with _opened(run, tables, overrides) as (words, _):
        return dict(json.loads(_program.run(["eval", *words, *options])))


def explain(
    run: StrPath,
    tables: Tables | None = None,
    *,
    overrides: Overrides | None = None,
    id: str | int | None = None,
    target: str | int | None = None,
    top: int | None = None,
    at: Time | None = None,
    quiet: bool = False,
) -> dict[str, Any]:
    """Returns what each column and edge type is worth; or, with `id`, what moves that example's score."""
    options = _options(json=True, id=id, target=target, top=top, at=at, quiet=quiet)
    with _opened(run, tables, overrides) as (words, _):
        return dict(json.loads(_program.run(["explain", *words, *options])))


def init(
    tables: Tables | StrPath,
    *,
    label: str | None = None,
    forecast: str | None = None,
    window: str | int | None = None,
    links: bool = False,
    rows: bool = False,
    graphs: bool = False,
    quiet: bool = False,
) -> str:
    """Returns a commented YAML config for the tables, or for the files at a path. Read its warnings.

    `train` takes it with the same tables.
    """
    options = _options(
        label=label, forecast=forecast, window=window, links=links, rows=rows, graphs=graphs, quiet=quiet
    )
    if not isinstance(tables, Mapping):
        return _program.run(["init", _absolute(tables), *options])
    with _table_files.scratch() as folder:
        # Tables that are read as one may be named after their folder.
        (folder / "tables").mkdir()
        files = _table_files.write(tables, folder / "tables")
        try:
            words = ["init", *map(str, files.values()), *options]
            return _config.with_names(_program.run(words, cache=str(folder / "cache")), files)
        except Error as error:
            error.output = _config.with_names(error.output, files)
            raise
