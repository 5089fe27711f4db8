#!/usr/bin/env python3
"""Write real READMEs to map.md through a mount, and check that they arrive whole.

Another parser, markdown-it-py, says which headings, words and links each one has.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Library
from markdown_it import MarkdownIt
from markdown_it.token import Token

#: How many READMEs it takes for a verdict, and the share of them that must arrive whole.
FEWEST, SHARE = 100, 0.95


def words(text: str) -> list[str]:
    """The runs of letters and digits."""
    return re.findall(r"[^\W_]+", text)


def shown(token: Token) -> str:
    """The text of a token and of those in it, without markup and comments."""
    if token.children is not None:
        return " ".join(shown(child) for child in token.children)
    if token.type.startswith("html"):
        return re.sub(r"<!--.*?-->|<br\s*/?>", " ", token.content, flags=re.DOTALL)
    return token.content


def nodes_in(nodes: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The nodes of map.json, in document order."""
    for node in nodes:
        yield node
        yield from nodes_in(node["children"])


def faults(markdown: str, folder: Path) -> Iterator[str]:
    """What the map lacks of the text, once that is written to it."""
    try:
        (folder / "map.md").write_text(markdown)
    except OSError:
        yield "refused: " + (folder / ".mindfs/errors").read_text().split("\t")[2]
        return
    nodes = list(nodes_in(json.loads((folder / ".mindfs/map.json").read_text())["nodes"]))
    parser = MarkdownIt("commonmark").enable("table")
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    tokens = parser.parse(markdown)
    titles = iter(Counter(words(" ".join([node["text"], *node["tags"]]))) for node in nodes)
    for opening, inside in zip(tokens, tokens[1:], strict=False):
        heading = Counter(words(shown(inside)))
        is_heading = opening.type == "heading_open" and opening.level == 0
        if is_heading and not any(heading <= title for title in titles):
            yield f"no node for the heading {inside.content!r}"
    held = " ".join(
        part
        for node in nodes
        for part in [node["text"], node["note"], *node["tags"], *node["urls"]]
    )
    wanted = Counter(word for token in tokens for word in words(shown(token)))
    # A box becomes a task.
    lost = wanted - Counter(words(held) + ["x", "X"] * sum(bool(node["task"]) for node in nodes))
    if lost:
        yield f"lost the words {list(lost)[:10]}"
    for child in (child for token in tokens for child in token.children or []):
        if child.type == "link_open" and str(child.attrs["href"]) not in held:
            yield f"lost the link {child.attrs['href']}"


def readmes_of_dependencies() -> list[Path]:
    """Those of every crate in Cargo.lock, which cargo fetches if it must."""
    command = ["cargo", "metadata", "--locked", "--all-features", "--format-version", "1"]
    listed = subprocess.run(command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, check=True)
    crates = [crate for crate in json.loads(listed.stdout)["packages"] if crate["source"]]
    paths = (Path(crate["manifest_path"]).with_name("README.md") for crate in crates)
    return [path for path in paths if path.exists()]


def main() -> int:
    """Check each README, and say how many were whole."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="(default: our dependencies')")
    parser.add_argument("--mindfs", type=Path, default=Path("target/release/mindfs"))
    arguments = parser.parse_args()
    paths: list[Path] = arguments.files or readmes_of_dependencies()
    texts = {path.read_text(): path for path in paths}
    whole = 0
    with (
        tempfile.TemporaryDirectory(prefix="mindfs-readmes-") as temporary,
        Library(arguments.mindfs.resolve(), Path(temporary)).mounted() as mount,
    ):
        for index, (text, path) in enumerate(texts.items()):
            (mount.point / str(index)).mkdir()
            found = list(faults(text, mount.point / str(index)))
            whole += not found
            if found:
                print(f"{path}: {'; '.join(found[:3])}")
    print(f"{whole} of {len(texts)} different READMEs arrive whole")
    return 0 if len(texts) >= FEWEST and whole >= SHARE * len(texts) else 1


if __name__ == "__main__":
    sys.exit(main())
