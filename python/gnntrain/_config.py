"""Python values as the program's YAML, and the places where a config names its tables."""

import datetime
import fnmatch
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gnntrain._errors import ConfigError

Section = dict[str, Any]

_FILE_KEYS = ("path", "train", "val", "test")


def to_yaml(value: object, indent: str | None = None) -> str:
    """With an `indent`, a map has a line for each key, so that an error can quote just that line."""
    if isinstance(value, Mapping):
        if indent is None or not value:
            return "{" + ", ".join(f"{to_yaml(key)}: {to_yaml(each)}" for key, each in value.items()) + "}"
        return "".join(
            f"\n{indent}{to_yaml(key)}: {to_yaml(each, indent + '  ')}" for key, each in value.items()
        )
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(to_yaml, value)) + "]"
    if isinstance(value, os.PathLike):
        return to_yaml(from_path(value))
    if isinstance(value, datetime.date):
        return to_yaml(value.isoformat())
    # In quotes, `none` and `auto` would be the names of columns.
    if isinstance(value, str) and re.fullmatch("(?!(null|true|false)$)[a-z_][a-z0-9_-]*", value, re.I | re.A):
        return value
    if value is None or isinstance(value, str | int | float):
        return json.dumps(value, ensure_ascii=False)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays, and the columns of a DataFrame.
        return to_yaml(value.tolist())
    raise TypeError(
        f"a config cannot hold a {type(value).__name__}; name a table there, and pass it in `tables`"
    )


def override_words(overrides: Mapping[str, object]) -> list[str]:
    return [f"{key}={to_yaml(value)}" for key, value in overrides.items()]


def from_path(path: os.PathLike[str]) -> str:
    """The path as a config's text, in which ${ would start a variable."""
    return os.fspath(path).replace("${", "$${")


def to_path(text: str) -> Path:
    """The path that the program has printed in a config."""
    return Path(text.replace("$${", "${"))


def table_sections(section: object, key: str = "data") -> Iterator[tuple[str, Section]]:
    """Each part of a resolved `data` section that describes a table, with its dotted key, but for joins."""
    if not isinstance(section, dict):
        return
    if isinstance(section.get("path"), list):
        yield key, section
        return
    for name, inner in section.items():
        yield from table_sections(inner, f"{key}.{name if re.fullmatch('[^.=]+', name) else to_yaml(name)}")


def files_of(section: Section) -> list[Path]:
    return [to_path(text) for key in _FILE_KEYS for text in section.get(key, [])]


def _name_of(file: Path) -> str:
    return file.name.partition(".")[0]


def _check_names(data: Section, names: Mapping[str, object]) -> None:
    sections = [each for _, section in table_sections(data) for each in (section, *section.get("join", []))]
    files = {file for section in sections for file in files_of(section)}
    for name in names:
        matches = sorted(str(file) for file in files if _name_of(file) == name)
        if not matches:
            known = ", ".join(sorted({_name_of(file) for file in files})) or "none"
            raise ConfigError(
                f"tables: error: the config has no table called {name}; it has {known}\n"
                f"  fix: give the table one of those names, or write `path: {name}` in the config"
            )
        if len(matches) > 1:
            raise ConfigError(
                f"tables: error: {name} could stand for any of {', '.join(matches)}\n"
                "  fix: give each table a name of its own in the config"
            )


def set_paths(data: Section, overrides: Mapping[str, Any]) -> None:
    """Gives the resolved `data` section the files that the overrides name."""
    for dotted, section in table_sections(data):
        for key in _FILE_KEYS:
            if f"{dotted}.{key}" in overrides:
                given = overrides[f"{dotted}.{key}"] or []
                paths = given if isinstance(given, list | tuple) else [given]
                section[key] = [path if isinstance(path, str) else from_path(path) for path in paths]


def use_files(data: Section, files: Mapping[str, Path]) -> dict[str, object]:
    """Puts each file in the place of the one whose name, without folder and ending, is its key.

    Changes the resolved `data` section, and returns the overrides that make the same change.
    """

    def replace(section: Section, key: str) -> bool:
        names = [_name_of(to_path(text)) for text in section.get(key, [])]
        for position, name in enumerate(names):
            if name in files:
                section[key][position] = from_path(files[name])
        return not files.keys().isdisjoint(names)

    _check_names(data, files)
    overrides: dict[str, object] = {}
    for dotted, section in table_sections(data):
        for key in _FILE_KEYS:
            if replace(section, key):
                overrides[f"{dotted}.{key}"] = section[key]
        for joined in section.get("join", []):
            if replace(joined, "path"):
                overrides[f"{dotted}.join"] = section["join"]
    return overrides


def with_names(config: str, files: Mapping[str, Path]) -> str:
    """The config that `init` has printed for these files, with each one's name in the place of its path."""

    def names(match: re.Match[str]) -> str:
        # Many numbered parts of one table are written as a glob.
        return to_yaml(fnmatch.filter(files, match[2]) if "*" in match[2] else match[2])

    folders = "|".join({re.escape(str(file.parent)) for file in files.values()})
    return re.sub(rf'("?)(?:{folders})/([\w*-]+)\.arrow\1', names, config)
