"""The part of the benchmark that loads and writes maps of the other formats."""

import json
import re
import time
import zipfile
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from harness import Library
from measuring import COUNTER, Work, at_most, floor, medians, middle, outline, timed, write_note

SIZES = 25000, 2500


def parse(file: Path) -> object:
    """The least that a load takes: reading the file into a tree, with Python's parsers in C."""
    if file.suffix in (".mm", ".opml"):
        return ElementTree.parse(file)
    if file.suffix == ".json":
        return json.loads(file.read_bytes())
    if file.suffix == ".mindgraph":
        return [node.read_bytes() for node in file.glob("nodes/*")]
    with zipfile.ZipFile(file) as archive:
        return json.loads(archive.read("content.json"))


def main_file(library: Library, name: str) -> Path:
    """The file that holds the nodes, or the folder of a vault."""
    (path,) = library.maps.glob(f"*{name}")
    return path / "manifest.json" if path.suffix == ".monkeymap" else path


def text_for(suffix: str, nodes: int) -> str:
    """A vault has no tree, so all of its nodes are main nodes. OPML has no connections."""
    text = outline(nodes)
    if suffix == ".opml":
        return re.sub(r"(?m)^ *~.*\n", "", text)
    return re.sub(r"(?m)^ *(?=-)|^ *(  )(?=[>~])", r"\1", text) if suffix == ".mindgraph" else text


def bytes_of(file: Path) -> bytes:
    """What the floor writes. For a vault, that is as much as all of its nodes."""
    return b"".join(map(Path.read_bytes, file.glob("nodes/*") if file.is_dir() else [file]))


def add_node(map_folder: Path) -> Work:
    """One new node: a main node in a vault, and a child of the root in any other map."""
    parent = map_folder if map_folder.suffix == ".mindgraph" else map_folder / "Root"
    return lambda: (parent / f"New {next(COUNTER)}").mkdir()


def one_format(folder: Path, mindfs: Path, suffix: str) -> None:
    """A load and a write against their floors, and at ten times the nodes."""
    name = f"map{suffix}"
    libraries = [Library(mindfs, folder / f"{nodes}{suffix}") for nodes in SIZES]
    for library, nodes in zip(libraries, SIZES, strict=True):
        library.run("new", name)
        library.run("write", f"{name}/map.md", stdin=text_for(suffix, nodes))
    files = [main_file(library, name) for library in libraries]
    loads, parses, writes, additions, peaks = [], [], [], [], []
    for _ in range(3):
        with libraries[0].mounted() as whole, libraries[1].mounted() as tenth:
            maps = whole.point / name, tenth.point / name
            loads.append([timed((folder / "Root/text").read_bytes) for folder in maps])
            parses.append([timed(partial(parse, file)) for file in files])
            # The backup of what was loaded is made meanwhile.
            time.sleep(0.5)
            floors = [partial(floor, folder / "floor", bytes_of(file)) for file in files]
            writes.append(medians(9, *map(write_note, maps), *floors))
            additions.append(medians(5, add_node(maps[0]), floors[0]))
            peaks.append([whole.megabytes("VmHWM"), tenth.megabytes("VmHWM")])
    load, parsed = middle(loads), middle(parses)
    write, least = middle([row[:2] for row in writes]), middle([row[2:] for row in writes])
    for index, nodes in enumerate(SIZES):
        at_most(
            f"{suffix}, {nodes:,} nodes, load: / parsing alone", load[index], parsed[index], None
        )
        limit = 3 if nodes == SIZES[0] else None
        at_most(f"{suffix}, {nodes:,} nodes, a note: / floor", write[index], least[index], limit)
    at_most(f"{suffix}, 25,000 nodes, a new node: / floor", *middle(additions), 3)
    at_most(f"{suffix}, 25,000 / 2,500 nodes, load: time", *load, 12)
    at_most(f"{suffix}, 25,000 / 2,500 nodes, write: time", *write, 12)
    at_most(f"{suffix}, 25,000 / 2,500 nodes: memory", *middle(peaks), 12, "MB")


def formats(folder: Path, mindfs: Path) -> None:
    """Each format that can be written, other than MindNode's."""
    for suffix in ".xmind", ".mm", ".opml", ".monkeymap", ".mindgraph":
        one_format(folder, mindfs, suffix)
