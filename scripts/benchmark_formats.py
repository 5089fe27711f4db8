"""The part of the benchmark that loads and writes XMind and Freeplane maps."""

import json
import time
import zipfile
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from harness import Library
from measuring import at_most, floor, medians, middle, outline, timed, write_note

SIZES = 25000, 2500


def parse(file: Path) -> object:
    """The least that a load takes: reading the file into a tree, with Python's parsers in C."""
    if file.suffix == ".mm":
        return ElementTree.parse(file)
    with zipfile.ZipFile(file) as archive:
        return json.loads(archive.read("content.json"))


def one_format(folder: Path, mindfs: Path, suffix: str) -> None:
    """A load and a write against their floors, and at ten times the nodes."""
    name = f"map{suffix}"
    libraries = [Library(mindfs, folder / f"{nodes}{suffix}") for nodes in SIZES]
    for library, nodes in zip(libraries, SIZES, strict=True):
        library.run("new", name)
        library.run("write", f"{name}/map.md", stdin=outline(nodes))
    files = [library.maps / name for library in libraries]
    loads, parses, writes, peaks = [], [], [], []
    for _ in range(5):
        with libraries[0].mounted() as whole, libraries[1].mounted() as tenth:
            maps = whole.point / name, tenth.point / name
            loads.append([timed((folder / "Root/text").read_bytes) for folder in maps])
            parses.append([timed(partial(parse, file)) for file in files])
            # The backup of what was loaded is made meanwhile.
            time.sleep(0.5)
            floors = (partial(floor, folder / "floor", file.read_bytes()) for file in files)
            writes.append(medians(9, *map(write_note, maps), *floors))
            peaks.append([whole.megabytes("VmHWM"), tenth.megabytes("VmHWM")])
    load, parsed = middle(loads), middle(parses)
    write, least = middle([row[:2] for row in writes]), middle([row[2:] for row in writes])
    for index, nodes in enumerate(SIZES):
        at_most(
            f"{suffix}, {nodes:,} nodes, load: / parsing alone", load[index], parsed[index], None
        )
        at_most(f"{suffix}, {nodes:,} nodes, a note: / floor", write[index], least[index], None)
    at_most(f"{suffix}, 25,000 / 2,500 nodes, load: time", *load, 12)
    at_most(f"{suffix}, 25,000 / 2,500 nodes, write: time", *write, 12)
    at_most(f"{suffix}, 25,000 / 2,500 nodes: memory", *middle(peaks), 12, "MB")


def formats(folder: Path, mindfs: Path) -> None:
    """Each format that can be written, other than MindNode's."""
    for suffix in ".xmind", ".mm":
        one_format(folder, mindfs, suffix)
