"""Where the user's tables lie while the program reads them: beside the run, or in a private folder."""

import contextlib
import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from gnntrain._errors import ConfigError

_DIGEST = re.compile("[0-9a-f]{16}")


def write(tables: Mapping[str, object], folder: Path) -> dict[str, Path]:
    files = {}
    for name, table in tables.items():
        from gnntrain import _frames

        if not re.fullmatch(r"[^\W_][\w-]*", name):
            raise ConfigError(
                f"tables: error: {name!r} cannot be the name of a table\n"
                "  fix: use letters, digits, - and _, with no folder and no ending such as .csv"
            )
        files[name] = folder / f"{name}.arrow"
        _frames.write(name, table, files[name])
    return files


@contextlib.contextmanager
def scratch(parent: Path | None = None) -> Iterator[Path]:
    """A folder that only its owner can read."""
    with tempfile.TemporaryDirectory(prefix="gnntrain-", dir=parent) as folder:
        yield Path(folder).resolve()


def _digest(file: Path) -> str:
    digest = hashlib.sha256(file.name.encode())
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()[:16]


@contextlib.contextmanager
def kept(tables: Mapping[str, object], run: Path) -> Iterator[dict[str, Path]]:
    """Keeps each table as RUN/tables/DIGEST/NAME.arrow, for as long as a config in the run folder names it.

    The digest is of the content. So a run that is refused, or that fails, leaves the earlier run its tables.
    """
    store = run / "tables"
    new_folders = [folder for folder in (store, run) if not folder.exists()]
    files: dict[str, Path] = {}
    doubtful: list[Path] = []
    try:
        if tables:
            store.mkdir(parents=True, exist_ok=True)
            with scratch(store) as drafts:
                for name, draft in write(tables, drafts).items():
                    files[name] = store / _digest(draft) / draft.name
                    if not files[name].exists():
                        files[name].parent.mkdir(mode=0o700, exist_ok=True)
                        doubtful.append(draft.rename(files[name]))
        yield files
        # The run is this call's now. After a failure, other tables may be those of a process that holds it.
        doubtful = [file for file in store.glob("*/*.arrow") if _DIGEST.fullmatch(file.parent.name)]
    finally:
        configs = [run / "config.yaml", run / "previous-run/config.yaml"]
        named = "".join(config.read_text(errors="replace") for config in configs if config.is_file())
        for file in doubtful:
            if file.parent.name not in named and file.parent.name == _digest(file):
                shutil.rmtree(file.parent)
        for folder in new_folders:
            with contextlib.suppress(OSError):  # It is not empty.
                folder.rmdir()
