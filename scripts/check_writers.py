#!/usr/bin/env python3
"""Have three writers edit the map.md of each real document at once, through a real mount.

Each reads before every edit, as agents' tools do. It adds lines, corrects and ticks them, and moves
one of the map's own nodes by cutting its line and pasting it with the next save.
CHECKER is a program that takes `dump MAP` and `lint NEW OLD`.
"""

import argparse
import errno
import json
import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from check_corpus import Json, Subject, expect
from harness import Library

HABITS = ["linux", "macfuse", "nfs"]
WRITERS = 3
LINES_EACH = 4
#: How often an edit is repeated after ESTALE, which tells its writer to read again.
ATTEMPTS = 20


@dataclass
class Writer:
    """One agent. The first saves in place, and the others through a temporary file."""

    number: int
    outline: Path
    #: The short ID of the leaf that it moves, if the map has one for it.
    leaf: str | None
    refusals: int = 0

    def save(self, text: str) -> None:
        """Save as this writer's tool does."""
        if self.number == 0:
            self.outline.write_bytes(text.encode())
            return
        temporary = self.outline.with_name(f"map.md.tmp.{os.getpid()}")
        temporary.write_bytes(text.encode())
        temporary.rename(self.outline)

    def edit(self, pattern: str, replacement: Callable[[re.Match[str]], str]) -> str:
        """Read the outline, replace the one match of a pattern, and save. Give what matched."""
        for _ in range(ATTEMPTS):
            text = self.outline.read_bytes().decode()
            matches = list(re.finditer(pattern, text, re.MULTILINE))
            expect(len(matches) == 1, f"{pattern} is in the outline {len(matches)} times")
            [found] = matches
            try:
                self.save(text[: found.start()] + replacement(found) + text[found.end() :])
                return found[0]
            except OSError as error:
                if error.errno != errno.ESTALE:
                    raise
                self.refusals += 1
        raise AssertionError(f"the edit of {pattern} was refused {ATTEMPTS} times")

    def add_line(self, title: str) -> None:
        """Add a line with a note, correct it, and tick it."""
        line = f"  - [ ] {title} draft\n    > about {title}\n"
        self.edit(rf"^- Desk{self.number}\b.*\n", lambda found: found[0] + line)
        self.edit(f"{title} draft", lambda _: f"{title} final")
        self.edit(rf"\[ \] {title} ", lambda _: f"[x] {title} ")

    def work(self) -> int:
        """Make all of its edits, and give the number of refusals."""
        self.edit("^<!--", lambda _: f"- Desk{self.number}\n<!--")
        for line in range(LINES_EACH):
            self.add_line(f"w{self.number}n{line}")
        if self.leaf:
            cut = self.edit(rf"^ *- .*\[{self.leaf}\]( ¶)?\n( *~ .*\n)*", lambda _: "")
            pasted = re.sub(r"^ *~", "    ~", "  " + cut.lstrip(" "), flags=re.MULTILINE)
            self.edit(rf"^- Desk{self.number}\b.*\n", lambda found: found[0] + pasted)
        return self.refusals


def walk(nodes: list[Json]) -> Iterator[Json]:
    """Each node of a dump."""
    for node in nodes:
        yield node
        yield from walk(node["children"])


def content(dump: Json) -> Counter[str]:
    """What the nodes and the connections of a dump say, wherever they are."""
    keys = ("text", "note", "task", "tags")
    nodes = (str([node[key] for key in keys]) for node in walk(dump["nodes"]))
    links = (str([link[key] for key in ("start", "end", "label")]) for link in dump["connections"])
    return Counter([*nodes, *links])


def leaves(outline: str) -> list[str]:
    """The short IDs of leaves below a main node. Those with a note or a connection come first."""
    lines = re.findall(r"^( *)- .*\[(\w{6,})\]( ¶)?$", outline, re.MULTILINE)
    indents = [len(indent) for indent, _, _ in lines] + [0]
    found = [
        (not note and outline.count(f"[{short}]") == 1, short)
        for (indent, short, note), below in zip(lines, indents[1:], strict=True)
        if indent and below <= len(indent)
    ]
    return [short for _, short in sorted(found)]


def check(subject: Subject) -> int:
    """Run the writers on one document, and give the number of refusals."""
    original = subject.keep("original")
    outline = subject.folder / "map.md"
    own: list[str | None] = [*leaves(outline.read_bytes().decode()), *[None] * WRITERS]
    writers = [Writer(number, outline, own[number]) for number in range(WRITERS)]
    with ProcessPoolExecutor(WRITERS) as pool:
        refusals = sum(pool.map(Writer.work, writers))
    before = content(json.loads(subject.ask("dump", original)))
    after = content(json.loads(subject.ask("dump", subject.package)))
    added = Counter[str]()
    for number in range(WRITERS):
        added[str([f"Desk{number}", "", None, []])] += 1
        for title in (f"w{number}n{line}" for line in range(LINES_EACH)):
            added[str([f"{title} final", f"about {title}", "done", []])] += 1
    # A map without nodes is stored with a blank one, which the first new node replaces.
    lost = before + added - after - Counter([str(["", "", None, []])])
    expect(not lost, f"lost: {list(lost)[:3]}")
    doubled = after - before - added
    expect(not doubled, f"doubled or changed: {list(doubled)[:3]}")
    lint = subject.ask("lint", subject.package, original)
    expect(not lint, lint)
    return refusals


def main() -> int:
    """Check every writable document under one of the habits in turn, and give the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("checker", type=Path)
    parser.add_argument("--mindfs", type=Path, default=Path("target/release/mindfs"))
    arguments = parser.parse_args()
    packages = sorted(arguments.corpus.rglob("*.mindnode"))
    passed = failed = refusals = 0
    for turn, habits in enumerate(HABITS):
        os.environ["MINDFS_HABITS"] = habits
        with tempfile.TemporaryDirectory(prefix="mindfs-writers-") as temporary:
            library = Library(arguments.mindfs.resolve(), Path(temporary))
            copies = [
                library.add(package, f"{index} {package.name}")
                for index, package in enumerate(packages[turn :: len(HABITS)])
            ]
            with library.mounted() as mount:
                for copy in copies:
                    folder = mount.point / copy.stem
                    if json.loads((folder / ".mindfs/map.json").read_bytes())["version"] < 5:
                        continue
                    try:
                        checker = arguments.checker.resolve()
                        refusals += check(Subject(checker, copy, folder, library.folder))
                        passed += 1
                    except (AssertionError, OSError) as error:
                        said = (folder / ".mindfs/errors").read_text()[-400:]
                        print(f"FAILED {copy.name} under {habits}: {error}\n{said}")
                        failed += 1
    print(f"three writers: {passed} maps passed, {failed} failed; {refusals} saves were repeated")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
