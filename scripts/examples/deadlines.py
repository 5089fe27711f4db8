#!/usr/bin/env python3
"""List what is still open and has a deadline, soonest first.

Usage: deadlines.py ~/MindMaps/Plan ~/MindMaps/Work/Roadmap
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def deadlines(nodes: list[dict[str, Any]]) -> Iterator[tuple[str, str, str]]:
    """The date, assignees and path of each open node that has a deadline."""
    for node in nodes:
        if node["due"] and node["task"] in ("todo", "doing"):
            yield node["due"], " ".join(node["assignees"]) or "-", node["path"]
        yield from deadlines(node["children"])


def main(folders: list[str]) -> None:
    """Print one line for each deadline in these maps."""
    rows: list[tuple[str, str, str]] = []
    for folder in map(Path, folders):
        nodes = json.loads((folder / ".mindfs/map.json").read_bytes())["nodes"]
        rows += [(due, who, f"{folder.name}/{path}") for due, who, path in deadlines(nodes)]
    for row in sorted(rows):
        print(*row, sep="\t")


if __name__ == "__main__":
    main(sys.argv[1:] or ["."])
