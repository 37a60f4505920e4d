"""Python values as the program's YAML, and the places where a config names its tables."""

import datetime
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
        return "".join(f"\n{indent}{to_yaml(key)}: {to_yaml(each, indent + '  ')}" for key, each in value.items())
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(to_yaml, value)) + "]"
    if isinstance(value, os.PathLike):
        return to_yaml(os.fspath(value).replace("${", "$${"))
    if isinstance(value, datetime.date):
        return to_yaml(value.isoformat())
    # In quotes, `none` and `auto` would be the names of columns.
    if isinstance(value, str) and re.fullmatch("(?!null$|true$|false$)[a-z_]+", value):
        return value
    if value is None or isinstance(value, str | int | float):
        return json.dumps(value, ensure_ascii=False)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays, and the columns of a DataFrame.
        return to_yaml(value.tolist())
    raise TypeError(f"a config cannot hold a {type(value).__name__}; name a table there, and pass it in `tables`")


def override_words(overrides: Mapping[str, object]) -> list[str]:
    return [f"{key}={to_yaml(value)}" for key, value in overrides.items()]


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


def use_files(data: Section, overrides: Mapping[str, object], files: Mapping[str, Path]) -> dict[str, object]:
    """Puts each file in the place of the one whose name, without folder and ending, is its key.

    Changes the resolved `data` section, and returns `overrides` with those that make the same change.
    """

    def replace(section: Section, key: str) -> bool:
        before = section.get(key, [])
        section[key] = [
            str(files[name]).replace("${", "$${") if (name := _name_of(to_path(text))) in files else text
            for text in before
        ]
        return any(_name_of(to_path(text)) in files for text in before)

    for dotted, section in table_sections(data):
        for key in _FILE_KEYS:
            if isinstance(given := overrides.get(f"{dotted}.{key}"), str | os.PathLike):
                section[key] = [os.fspath(given)]
    _check_names(data, files)
    changed = dict(overrides)
    for dotted, section in table_sections(data):
        for key in _FILE_KEYS:
            if replace(section, key):
                changed[f"{dotted}.{key}"] = section[key]
        if [joined for joined in section.get("join", []) if replace(joined, "path")]:
            changed[f"{dotted}.join"] = section["join"]
    return changed
