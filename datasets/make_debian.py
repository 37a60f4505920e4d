#!/usr/bin/env python3
"""Make the tables of the Debian data set from the package index.

The nodes are the packages of 16 application sections, labelled with their section, and everything that
they need, directly or not, without a label. An edge runs from a package to one that it depends on or
recommends. The same index always gives the same tables.
"""

import argparse
import csv
import gzip
import io
import lzma
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

SECTIONS = frozenset({
    "admin", "database", "editors", "electronics", "fonts", "games", "graphics", "hamradio",
    "mail", "math", "net", "science", "sound", "text", "video", "web",
})  # fmt: skip
INTERFACES = ("commandline", "daemon", "graphical", "text-mode", "web")
APT_HELPER = "/usr/lib/apt/apt-helper"
WORD = re.compile(r"[^\W_]+\+*")  # The pluses keep "c++" apart from "c".
PACKAGE_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]+")


@dataclass(frozen=True)
class Package:
    section: str
    words: frozenset[str]
    needs: frozenset[str]
    size: str
    interfaces: frozenset[str]
    source: str


def installed_indexes() -> list[Path]:
    """Return apt's copies of the index of the release's main component, without updates."""
    command = ["apt-get", "indextargets", "--format", "$(CODENAME) $(FILENAME)"]
    command += ["Created-By: Packages", "Origin: Debian", "Component: main"]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    targets = (line.split(" ", 1) for line in lines)
    return sorted(Path(file) for codename, file in targets if "-" not in codename)


def read_index(path: Path) -> str:
    if path.suffix in (".lz4", ".zst"):
        data = subprocess.run([APT_HELPER, "cat-file", path], check=True, stdout=subprocess.PIPE).stdout
    elif path.suffix == ".xz":
        data = lzma.decompress(path.read_bytes())
    elif path.suffix == ".gz":
        data = gzip.decompress(path.read_bytes())
    else:
        data = path.read_bytes()
    return data.decode()


def parse_index(text: str) -> Iterator[tuple[str, Package]]:
    """Yield each package with its name. Of alternatives such as `a | b`, the first is the one needed."""
    for stanza in text.split("\n\n"):
        fields = dict(re.findall(r"^([\w-]+): *(.*(?:\n[ \t].*)*)", stanza, re.MULTILINE))
        if "Package" not in fields:
            continue
        clauses = f"{fields.get('Depends', '')},{fields.get('Recommends', '')}".split(",")
        needs = frozenset(name[0] for clause in clauses if (name := PACKAGE_NAME.search(clause)))
        summary = fields.get("Description", "").partition("\n")[0]
        section = fields.get("Section", "").rpartition("/")[2]
        words = frozenset(WORD.findall(summary.lower()))
        interfaces = frozenset(re.findall(r"interface::([\w-]+)", fields.get("Tag", "")))
        size = fields.get("Installed-Size", "")
        source = fields.get("Source", fields["Package"]).partition(" ")[0]
        yield fields["Package"], Package(section, words, needs, size, interfaces, source)


def choose_nodes(packages: dict[str, Package]) -> list[str]:
    """Return the applications and all that they need. Virtual packages have no entry and are left out."""
    chosen: set[str] = set()
    found = {name for name, package in packages.items() if package.section in SECTIONS}
    while found:
        chosen |= found
        found = {need for name in found for need in packages[name].needs if need in packages} - chosen
    return sorted(chosen)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    with path.open("wb") as file, gzip.GzipFile(filename="", mode="wb", fileobj=file, mtime=0) as packed:
        packed.write(text.getvalue().encode())


def write_tables(packages: dict[str, Package], folder: Path) -> None:
    names = choose_nodes(packages)
    if not names:
        sys.exit("error: the index has no package of the 16 sections; give Debian's main Packages file")
    nodes, facts = [], []
    for name in names:
        package = packages[name]
        label = package.section if package.section in SECTIONS else ""
        words = "|".join(sorted(package.words))
        flags = [str(int(each in package.interfaces)) if package.interfaces else "" for each in INTERFACES]
        nodes.append((name, label, words))
        facts.append((name, words, package.size, *flags))
    edges = [(name, need) for name in names for need in sorted(packages[name].needs - {name})]
    edges = [(name, need) for name, need in edges if need in packages]
    folder.mkdir(parents=True, exist_ok=True)
    write_table(folder / "nodes.csv.gz", ("name", "section", "words"), nodes)
    write_table(folder / "facts.csv.gz", ("name", "words", "size", *INTERFACES), facts)
    write_table(folder / "edges.csv.gz", ("package", "dependency"), edges)
    write_table(folder / "sources.csv.gz", ("package", "source"), ((n, packages[n].source) for n in names))
    labelled = sum(1 for _, label, _ in nodes if label)
    print(f"{folder}: {len(nodes)} nodes, {labelled} of them labelled, and {len(edges)} edges")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "index", nargs="*", type=Path, help="Packages files, plain or compressed (default: apt's own copy)"
    )
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "debian", help="folder to write")
    args = parser.parse_args()
    try:
        indexes = args.index or installed_indexes()
        if not indexes:
            sys.exit("error: apt has no index of Debian's; run `apt-get update`, or give a Packages file")
        packages = dict(entry for index in indexes for entry in parse_index(read_index(index)))
        write_tables(packages, args.out)
    except (OSError, EOFError, UnicodeDecodeError, lzma.LZMAError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}\n  fix: give a whole Packages file, and an --out that you may write to")


if __name__ == "__main__":
    main()
