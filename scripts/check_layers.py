#!/usr/bin/env python3
"""Check that each layer uses only those above it, and that no files of vfs import in a circle."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "src"
LAYERS = ["document", "formats", "views", "store", "library", "vfs"]
LAYERS += ["transport", "fuse", "nfs", "web", "cli"]
#: What a layer must not know of, although it is above it.
HIDDEN = {
    "views": {"formats"},
    "store": {"document", "formats", "views"},
    "vfs": {"formats"},
    "transport": {"document", "formats", "views"},
    "fuse": {"document", "formats", "views"},
    "nfs": {"document", "formats", "views", "fuse"},
    "web": {"formats", "store", "vfs", "transport", "fuse", "nfs"},
    "cli": {"formats"},
}
#: What a format stores, which only these layers may look at.
SLOTS, NATIVE = re.compile(r"\.(slots|envelope|frame)\b|::slots\b"), {"document", "formats"}
#: The layers that may use a crate.
CRATES = {"fuser": {"fuse"}, "nfs3_types": {"nfs"}, "plist": {"formats", "views"}}

Module = tuple[str, ...]


def expand(tree: str) -> Iterator[Module]:
    """The paths in a use tree such as `a::{b, c::d}`."""
    prefix, brace, rest = tree.partition("{")
    start = tuple(part for part in prefix.strip().split("::") if part)
    if not brace:
        yield start
        return
    for item in re.findall(r"(?:[^,{}]|\{(?:[^{}]|\{[^{}]*\})*\})+", rest[: rest.rindex("}")]):
        yield from (start + below for below in expand(item) if below)


def module_of(path: Path) -> Module:
    """The module that a file is."""
    parts = path.relative_to(SOURCE).with_suffix("").parts
    return parts[:-1] if parts[-1] == "mod" else parts


def paths_in(path: Path) -> Iterator[Module]:
    """Each path that a file's code names, from the crate's root or as another crate's."""
    code = re.sub(r"//.*", "", path.read_text().partition("#[cfg(test)]\n#[test]")[0])
    uses = re.compile(r"^ *(?:pub )?use ([^;]+);", re.MULTILINE)
    trees = uses.findall(code) + re.findall(r"\b\w+(?:::\w+)+", uses.sub("", code))
    for named in (named for tree in trees for named in expand(tree)):
        above = named.count("super")
        if above:
            yield module_of(path)[:-above] + named[above:]
        else:
            yield named[1:] if named[0] == "crate" else ("extern", *named)


def faults() -> Iterator[str]:
    """A line for each use that is not allowed."""
    files = [path for path in SOURCE.glob("*/**/*.rs") if "tests" not in module_of(path)]
    modules = {module_of(path) for path in files}
    imports: dict[Module, set[Module]] = {}
    for path in files:
        own, layer = module_of(path), module_of(path)[0]
        barred = set(LAYERS[LAYERS.index(layer) + 1 :]) | HIDDEN.get(layer, set())
        if layer not in NATIVE and SLOTS.search(path.read_text()):
            yield f"{path} looks at a format's slots"
        for named in paths_in(path):
            is_format = named[0] == "formats" and len(named) > 2 and named[:2] in modules
            if is_format and named[1] != "shared" and own[:2] not in (named[:1], named[:2]):
                yield f"{path} uses the format {named[1]}"
            is_crate = named[0] == "extern" and len(named) > 2 and named[1] in CRATES
            if named[0] in barred or (is_crate and layer not in CRATES[named[1]]):
                yield f"{path} uses {'::'.join(named)}"
            within = [named[:end] for end in range(len(named), 1, -1) if named[:end] in modules]
            if layer == named[0] == "vfs" and within and within[0] != own:
                imports.setdefault(own, set()).add(within[0])
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        yield "a circle of imports: " + " <- ".join("/".join(part) for part in error.args[1])


if __name__ == "__main__":
    found = sorted(set(faults()))
    print("\n".join(found) or "The layers hold.")
    sys.exit(bool(found))
