#!/usr/bin/env python3
"""Check mindfs, through a real mount, against real documents and an independent reader.

CHECKER is a program that takes `dump MAP`, `lint NEW OLD` and `diff OLD NEW`.
The documents are copied first, and each writable one is also tried as the other kind of package.
"""

import argparse
import base64
import hashlib
import json
import os
import plistlib
import re
import shutil
import subprocess
import sys
import tempfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from harness import Library

Json = dict[str, Any]

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
HARD_TEXT = "\"q\" 'a' <b>&amp;\n\n    indented  twice\n漢字 🎄\n"


def expect(holds: object, message: str) -> None:
    """Fail the check that is under way unless the condition holds."""
    if not holds:
        raise AssertionError(message)


def fingerprint(folder: Path) -> dict[Path, tuple[str, int]]:
    """The content and the time of every file below a folder."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {p: (hashlib.sha256(p.read_bytes()).hexdigest(), p.stat().st_mtime_ns) for p in files}


def read(path: Path) -> str:
    """The text of a file, whose size must be what is read."""
    size, data = path.stat().st_size, path.read_bytes()
    expect(size == len(data), f"{path} has size {size} but reads {len(data)} bytes")
    return data.decode()


def folders(parent: Path) -> list[Path]:
    """The nodes in a folder, in the order of the listing."""
    return [Path(entry) for entry in os.scandir(parent) if entry.is_dir(follow_symlinks=False)]


def summed_task(node: Json) -> str:
    """What `task` should read."""
    if not node["children"]:
        return str(node["task"] or "")
    below = {summed_task(child) for child in node["children"]}
    return "todo" if "todo" in below else "done" if "done" in below else ""


def repacked(package: Path, target: Path) -> None:
    """Write the same map as a zip if it is a folder, and the reverse."""
    if package.is_dir():
        files = (path for path in package.rglob("*") if path.is_file())
        members = {str(path.relative_to(package)): path.read_bytes() for path in files}
    else:
        with zipfile.ZipFile(package) as old:
            members = {name: old.read(name) for name in old.namelist() if not name.endswith("/")}
    document = plistlib.loads(members["contents.xml"]) | {"typeOptions": 2 * package.is_dir()}
    members["contents.xml"] = plistlib.dumps(document, fmt=plistlib.FMT_BINARY)
    if package.is_dir():
        with zipfile.ZipFile(target, "w") as new:
            for name, data in members.items():
                new.writestr(name, data)
        return
    for name, data in members.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes(data)


@dataclass
class Subject:
    """One document, on disk and in the mount."""

    checker: Path
    package: Path
    folder: Path
    scratch: Path

    def ask(self, *arguments: str | Path) -> str:
        """What the checker prints."""
        done = subprocess.run(
            [sys.executable, self.checker, *arguments], capture_output=True, check=False
        )
        expect(not done.stderr, done.stderr.decode())
        return done.stdout.decode()

    def keep(self, name: str) -> Path:
        """A copy of the package as it is now."""
        shutil.rmtree(self.scratch / name, ignore_errors=True)
        (self.scratch / name).mkdir()
        copy = self.scratch / name / self.package.name
        (shutil.copytree if self.package.is_dir() else shutil.copy)(self.package, copy)
        return copy

    def pairs(self, parent: Path, nodes: list[Json]) -> Iterator[tuple[Path, Json]]:
        """Each folder with the node that it should show."""
        for folder, node in zip(folders(parent), nodes, strict=True):
            yield folder, node
            yield from self.pairs(folder, node["children"])

    def check_reading(self) -> None:
        """Every field, order and connection equals the dump, and the views are well formed."""
        dump = json.loads(self.ask("dump", self.package))
        pairs = list(self.pairs(self.folder, dump["nodes"]))
        ids = {folder: node["id"] for folder, node in pairs}
        links = []
        for folder, node in pairs:
            values = node | {"task": summed_task(node), "tags": "\n".join(node["tags"])}
            for field in ("text", "note", "task", "tags"):
                wanted = values[field] + "\n" if values[field] else ""
                expect(read(folder / field) == wanted, f"{folder / field} is not {wanted!r}")
            for path in folder.iterdir():
                if path.is_symlink():
                    label = path.name.removesuffix(f"@{path.resolve().name}")
                    links.append((node["id"], ids[path.resolve()], label))
                elif path.name.startswith("image.") and path.is_file():
                    expect(len(path.read_bytes()) == path.stat().st_size > 0, f"{path} is wrong")

        def named(label: str) -> str:
            return (
                unicodedata.normalize("NFC", label)
                .replace("\n", " ")
                .strip()
                .replace("/", "\u2215")
            )

        stored = [
            (link["start"], link["end"], named(link["label"])) for link in dump["connections"]
        ]
        expect(sorted(links) == sorted(stored), "the connections differ")
        ElementTree.fromstring(read(self.folder / "map.svg"))
        json.loads(read(self.folder / ".mindfs/map.json"))
        expect(
            len(read(self.folder / ".mindfs/overview.md").encode()) <= 8000, "overview.md is long"
        )

    def step(self, script: str, *allowed: str) -> list[str]:
        """Run a script in the first main node. The diff must have each pattern, and no more."""
        old = self.keep("old")
        environment = os.environ | {"HARD": HARD_TEXT, "PNG": str(self.scratch / "a.png")}
        subprocess.run(
            ["bash", "-ec", script], cwd=folders(self.folder)[0], env=environment, check=True
        )
        lint = self.ask("lint", self.package, old)
        expect(not lint, f"after `{script}`: {lint}")
        lines = self.ask("diff", old, self.package).splitlines()
        strays = [line for line in lines if not any(re.search(p, line) for p in allowed)]
        expect(not strays, f"`{script}` also changed {strays[:3]}")
        missing = [p for p in allowed if not any(re.search(p, line) for line in lines)]
        expect(not missing, f"`{script}` did not change {missing}")
        return lines

    def check_writing(self) -> None:
        """Each kind of write changes only what it asks for, and leaves what the app would write."""
        original, main = self.keep("original"), folders(self.folder)[0]
        version = json.loads(self.ask("dump", self.package))["version"]
        self.step(
            "cat ../map.md > $PNG.md; cat $PNG.md > ../map.md; cat text > $PNG.md; cp $PNG.md text"
        )
        self.step("mkdir Za Za/Zc Zb", r": \(absent\) => |\.subnodes: \[\] => ")
        self.step('printf %s "$HARD" > Za/text', r"\.title\.text: ")
        self.step('printf %s "$HARD" > Za/note; echo more >> Za/note', r"\.note")
        stored = json.loads(self.ask("dump", self.package))["nodes"][0]["children"][-2]
        expect(
            (stored["text"], stored["note"]) == (HARD_TEXT[:-1], HARD_TEXT + "more"), "text changed"
        )
        self.step("echo done > Zb/task", r"\.task\.")
        self.step("if echo finished > Zb/task; then exit 1; fi 2> /dev/null")
        expect("todo, doing, done" in read(main / ".mindfs/errors"), "errors lacks the valid words")
        self.step("ln -s ../Zb Za/calls", r"^connection |crossConnections: \[\] => ")
        self.step("mv Za/calls@Zb Za/uses", r"^connection \S+\.title\.text")
        self.step('cp "$PNG" Zb/; cmp "$PNG" Zb/image.png', r"\.attachment\.")
        if version >= 7:
            self.step("echo '@ana, due:2027/1/5' > Zb/tags", r"^doc\.canvas\.tags", r"\.tags\[")
        self.step("mv Zb Zd", r"\.title\.text: ")
        self.step("mv Za/Zc .", r"\.subnodes", r"\.location: ")
        self.step("rm Za/note", r"\.note")
        self.step("rm -r Za Zc Zd", r" => \(absent\)$|: \(absent\) => \[\]$")
        left = self.ask("diff", original, self.package)
        expect(not left, f"adding and removing left {left[:300]}")
        self.step("echo x > text", r"\.title\.")
        # The last line of a node is the one before the closing comment, or before its connections.
        lines = read(self.folder / "map.md").split("\n")
        last = max(index for index, line in enumerate(lines) if line.lstrip().startswith("- "))
        lines[last] = re.sub(r"- (\[.\] )?", r"\g<0>Z", lines[last], count=1)
        (self.scratch / "a.png.md").write_bytes("\n".join(lines).encode())
        changed = self.step("cat $PNG.md > ../map.md", r"\.title\.")
        expect(len({line.split(".")[0] for line in changed}) == 1, "one line changed several nodes")


def check_retention(subject: Subject, library: Library) -> None:
    """A thousand quick edits leave at most 10 MB of history, and the original is still there."""
    original, note = subject.keep("original"), folders(subject.folder)[0] / "note"
    for edit in range(1000):
        note.write_text(f"edit {edit}\n")
    du = subprocess.run(["du", "-sb", library.folder / "state"], capture_output=True, check=False)
    megabytes = int(du.stdout.split()[0]) / 1e6
    print(f"history after 1,000 edits of {subject.package.name}: {megabytes:.1f} MB")
    expect(megabytes <= 10, "that is too much")
    first = min((subject.folder / ".mindfs/history").iterdir())
    library.run("restore", str(subject.folder), first.name)
    expect(not subject.ask("diff", original, subject.package), "the original is gone")


def main() -> int:
    """Run every check on every document, and give the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("checker", type=Path)
    parser.add_argument("--mindfs", type=Path, default=Path("target/release/mindfs"))
    arguments = parser.parse_args()
    checker = arguments.checker.resolve()
    outcomes: list[bool] = []

    def attempt(name: str, check: Callable[[], None]) -> None:
        try:
            check()
            outcomes.append(True)
        except (AssertionError, OSError, ValueError, subprocess.CalledProcessError) as error:
            print(f"FAILED {name}: {error}")
            outcomes.append(False)

    with tempfile.TemporaryDirectory(prefix="mindfs-corpus-") as temporary:
        library = Library(arguments.mindfs.resolve(), Path(temporary))
        (library.folder / "a.png").write_bytes(PNG)
        corpus = library.add(arguments.corpus, "corpus")
        for package in list(corpus.rglob("*.mindnode")):
            repacked(package, package.with_name(f"repacked {package.name}"))
        before = fingerprint(corpus)
        with library.mounted() as mount:
            subjects = []
            for package in sorted(corpus.rglob("*.mindnode")):
                folder = mount.point / package.relative_to(library.maps).with_suffix("")
                subjects.append(Subject(checker, package, folder, library.folder))
                attempt(f"reading {package}", subjects[-1].check_reading)
            attempt(
                "reading changes nothing", partial(expect, fingerprint(corpus) == before, "it did")
            )
            for subject in subjects:
                if json.loads(read(subject.folder / ".mindfs/map.json"))["version"] >= 5:
                    attempt(f"writing {subject.package}", subject.check_writing)
        # The largest plist of a folder package, in a library of its own.
        largest = max(arguments.corpus.rglob("*.mindnode/contents.xml"), key=os.path.getsize).parent
        alone = Library(library.mindfs, library.folder / "alone")
        package = alone.add(largest, largest.name)
        with alone.mounted() as mount:
            subject = Subject(checker, package, mount.point / package.stem, alone.folder)
            attempt("retention", partial(check_retention, subject, alone))
    print(f"corpus: {sum(outcomes)} passed, {outcomes.count(False)} failed")
    return 0 if all(outcomes) and len(outcomes) > 1 else 1


if __name__ == "__main__":
    sys.exit(main())
