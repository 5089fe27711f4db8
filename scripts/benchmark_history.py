"""The parts of the benchmark that are about time passing: long histories, and an idle mount."""

import os
import time
from functools import partial
from pathlib import Path

from harness import Library
from measuring import at_most, medians, middle, report, run, timed, write_note


def size_of_history(library: Library, large: Path) -> None:
    """What small edits of all kinds cost in history, and the time to open any of their versions."""
    package = library.add(large, "large.mindnode")
    with library.mounted() as mount:
        folder = mount.point / package.stem
        nodes = sorted(note.parent for note in folder.glob("*/*/*/note"))
        for edit in range(1, 1001):
            node = nodes[edit * 7 % len(nodes)]
            if edit % 3:
                (node / "note").write_text(f"edit {edit}\n")
            else:
                (node / f"node {edit}").mkdir()
            if limit := {300: 6, 1000: 10}.get(edit):
                files = (library.folder / "state").rglob("*")
                size = sum(file.stat().st_size for file in files) / 1e6
                kept = len(os.listdir(folder / ".mindfs/history"))
                is_met = size <= limit and kept == edit + 1
                report(f"history MB, {edit} edits", size, f"<= {limit}", is_met, f"{kept} versions")
        versions = sorted(os.listdir(folder / ".mindfs/history"))
        opened, loaded = [], []
        for version in versions[::32]:
            copy = library.add(package, f"{version}.mindnode")
            loaded.append(timed(partial(os.listdir, mount.point / copy.stem)))
            time.sleep(0.3)
            past = folder / ".mindfs/history" / version
            opened.append(timed(partial(os.listdir, past)))
    usual, load = middle([list(pair) for pair in zip(opened, loaded, strict=True)])
    at_most("opening a version: / loading the map", usual, load, 3)
    at_most("opening the slowest version: / loading", max(opened), load, 3)


def length_of_history(long: Library, short: Library, small: Path) -> None:
    """Writing, and the latest lines of the log, after 10,000 versions and after 1,000."""
    for library in long, short:
        library.add(small, "small.mindnode")
    with long.mounted() as first, short.mounted() as second:
        writes = [write_note(mount.point / "small") for mount in (first, second)]
        for write, count in zip(writes, (10000, 1000), strict=True):
            for _ in range(count):
                write()
        ours, theirs = medians(128, *writes)
        at_most("10,000 / 1,000 versions, write", ours, theirs, 1.5)
    for name, words in [
        ("log -n 20", ["log", "-n20"]),
        ("log MAP -n 20", ["log", "small", "-n20"]),
    ]:
        ours, theirs = medians(21, partial(long.run, *words), partial(short.run, *words))
        at_most(f"10,000 / 1,000 versions, {name}", ours, theirs, 1.5)


def histories(folder: Path, mindfs: Path, small: Path, large: Path) -> None:
    """The size and the speed of history."""
    size_of_history(Library(mindfs, folder / "large"), large)
    length_of_history(Library(mindfs, folder / "long"), Library(mindfs, folder / "short"), small)


def idle(library: Library, small: Path) -> None:
    """The share of a core that a mount takes once it has visited 1,000 maps."""
    for index in range(1000):
        library.add(small, f"map{index}.mindnode")
    with library.mounted() as mount:
        run("find", mount.point)
        while len(list((library.folder / "state/history").iterdir())) < 1000:
            time.sleep(1)
        time.sleep(10)

        def seconds() -> float:
            threads = Path(f"/proc/{mount.pid}/task").glob("*/schedstat")
            return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

        start = seconds()
        time.sleep(20)
        share = (seconds() - start) / 20 * 100
    report("% of a core, idle after 1,000 maps", share, "<= 0.5", share <= 0.5, "")
    ours, theirs = medians(
        5, partial(library.run, "log"), partial(library.run, "cat", ".mindfs/ready")
    )
    at_most("log of 1,000 maps: / their ready queue", ours, theirs, None)
