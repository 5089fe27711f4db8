"""The benchmark's part on names and drafts."""

import re
import subprocess
from functools import partial
from pathlib import Path

from harness import Library
from measuring import COUNTER, at_most, medians, middle, timed, write_note

CHANGES = 500


def team(folder: Path, mindfs: Path, small: Path, large: Path) -> None:
    """Writes below a name and in a draft, beginning a draft, and accepting one."""
    for package, label, rounds in [(large, "large map", 81), (small, "43 nodes", 300)]:
        writes(Library(mindfs, folder / label), package, label, rounds)
    beginning(Library(mindfs, folder / "few"), Library(mindfs, folder / "many"), small)
    accepting(Library(mindfs, folder / "accept"), large)


def writes(library: Library, package: Path, label: str, rounds: int) -> None:
    """Each tree writes to a copy of its own, so that none has to take in another's changes."""
    trees = {"plain": "", "below a name": ".mindfs/as/ana", "in a draft": ".mindfs/drafts/tidy"}
    for name in trees:
        library.add(package, f"{name}.mindnode")
    with library.mounted() as mount:
        (mount.point / trees["in a draft"]).mkdir()
        works = [write_note(mount.point / tree / name) for name, tree in trees.items()]
        plain, *others = medians(rounds, *works)
    for name, time in zip(list(trees)[1:], others, strict=True):
        at_most(f"a note {name}, {label}: / plain", time, plain, 1.3)


def beginning(few: Library, many: Library, small: Path) -> None:
    """Beginning a draft of 1,000 maps against one of 10."""
    for library, count in [(few, 10), (many, 1000)]:
        for index in range(count):
            library.add(small, f"map{index}.mindnode")

    def begin(point: Path) -> None:
        (point / f".mindfs/drafts/d{next(COUNTER)}").mkdir()

    with many.mounted() as first, few.mounted() as second:
        ours, theirs = medians(41, partial(begin, first.point), partial(begin, second.point))
    at_most("a new draft: 1,000 / 10 maps", ours, theirs, None)


def accepting(library: Library, large: Path) -> None:
    """The same changes in two copies: one command accepts a draft, and one saves an outline."""

    def edited(name: str) -> str:
        read = library.command("cat", f"{name}/map.md")
        text = subprocess.run(read, capture_output=True, check=True, text=True).stdout
        return re.sub(r"(?m)^( +- )(?=\w)", r"\1new ", text, count=CHANGES)

    rounds = []
    for index in range(15):
        accepted, saved = f"accepted{index}", f"saved{index}"
        for name in accepted, saved:
            library.add(large, f"{name}.mindnode")
        library.run("write", "--draft", "tidy", f"{accepted}/map.md", stdin=edited(accepted))
        save = partial(library.run, "write", f"{saved}/map.md", stdin=edited(saved))
        rounds.append([timed(partial(library.run, "draft", "accept", "tidy")), timed(save)])
    at_most(f"accepting {CHANGES} changes: / one outline", *middle(rounds), 1)
