#!/usr/bin/env python3
"""Measure mindfs through real mounts on Linux, and print ratios from this one run.

Each figure is the median of several rounds, and the sides of a ratio take turns.
docs/performance.md explains the method. It needs rg, and takes a few minutes.
"""

import argparse
import itertools
import os
import plistlib
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from harness import Library

Work = Callable[[], object]

WORDS = ["plan", "draft", "review", "budget", "launch", "design", "market", "survey", "vendor"]
VIEWS = ["map.md", "map.svg", "map.json", "export.md", "overview.md", "ready", "blocked"]
VIEWS += ["suggestions", "search/vendor"]
COUNTER = itertools.count()


def outline(nodes: int) -> str:
    """A seeded outline, shaped like real maps, with some notes, tasks and dependencies."""
    chance = random.Random(nodes)
    children: list[list[int]] = [[] for _ in range(nodes)]
    for node in range(1, nodes):
        children[chance.randrange(node // 4 + 1)].append(node)
    titles = [f"{' '.join(chance.sample(WORDS, 3))} {node}" for node in range(nodes)]
    lines: list[str] = []
    tasks: list[int] = []

    def add(node: int, indent: str) -> None:
        is_task = not children[node] and node % 5 == 0
        lines.append(f"{indent}- {'[ ] ' if is_task else ''}{titles[node] if node else 'Root'}")
        if node % 10 == 3:
            lines.append(f"{indent}  > {' '.join(chance.choices(WORDS, k=20))}")
        if is_task and tasks and node % 25 == 0:
            lines.append(f"{indent}  ~ depends_on -> {titles[tasks[-1]]}")
        if is_task:
            tasks.append(node)
        for child in children[node]:
            add(child, indent + "  ")

    add(0, "")
    return "\n".join(lines) + "\n"


def generate(library: Library, nodes: int) -> Path:
    """Make a map of this size, and give its package."""
    library.run("new", f"n{nodes}")
    library.run("write", f"n{nodes}/map.md", stdin=outline(nodes))
    return library.maps / f"n{nodes}.mindnode"


def timed(work: Work) -> float:
    """How long it takes, in milliseconds."""
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def medians(rounds: int, *works: Work) -> list[float]:
    """The median time of each, after one round to warm up."""
    times = [[timed(work) for work in works] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def report(what: str, figure: float, target: str, is_met: bool | None, detail: str) -> None:
    """Print one line of the result."""
    verdict = {None: "", True: "met", False: "MISSED"}[is_met]
    print(f"{what:<46}{figure:>8.2f}  {target:<8}{verdict:<8}{detail}", flush=True)


def at_most(what: str, ours: float, theirs: float, limit: float | None, unit: str = "ms") -> None:
    """Report a ratio that should be small."""
    ratio, detail = ours / theirs, f"{ours:.2f} / {theirs:.2f} {unit}"
    report(what, ratio, f"<= {limit}" if limit else "", ratio <= limit if limit else None, detail)


def run(*command: str | Path) -> None:
    """Run a program and read its output: grep stops early if that goes to /dev/null."""
    subprocess.run(command, stdout=subprocess.PIPE, check=True)


def write_note(map_folder: Path) -> Work:
    """One durable write to a map."""
    note = next(path for path in map_folder.iterdir() if path.is_dir()) / "note"
    return lambda: note.write_text(f"edit {next(COUNTER)}\n")


def baseline(contents: Path) -> None:
    """How existing tools write: load, back up, dump and rename, with no sync."""
    document = plistlib.loads(contents.read_bytes())
    shutil.copy(contents, contents.with_suffix(".backup"))
    contents.with_suffix(".new").write_bytes(plistlib.dumps(document, fmt=plistlib.FMT_BINARY))
    contents.with_suffix(".new").rename(contents)


def floor(path: Path, data: bytes) -> None:
    """The least that a durable write takes: write, sync, rename, and sync the folder."""
    with path.with_suffix(".new").open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    path.with_suffix(".new").rename(path)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)


def writes(library: Library, small: Path, large: Path) -> None:
    """Single writes against the baseline and the floor, and an outline against single writes."""
    with library.mounted() as mount:
        for package, label, rounds in [(large, "large map", 15), (small, "43 nodes", 300)]:
            copy = Path(shutil.copy(package / "contents.xml", library.folder / "copy.xml"))
            write = write_note(mount.point / package.stem)
            least = partial(floor, library.folder / "floor.xml", copy.read_bytes())
            if package == large:
                ours, theirs = medians(7, write, partial(baseline, copy))
                ratio, detail = theirs / ours, f"{theirs:.2f} / {ours:.2f} ms"
                report("write, large map: baseline / mindfs", ratio, ">= 8", ratio >= 8, detail)
            ours, theirs = medians(rounds, write, least)
            at_most(f"write, {label}: / floor", ours, theirs, 3 if package == small else None)
        text, bulk, single = outline(1000), [], []
        for index in range(7):
            folder = mount.point / f"bulk{index}"
            folder.mkdir()
            bulk.append(timed(partial((folder / "map.md").write_text, text)))
            single.append(medians(3, write_note(folder))[0])
        times = statistics.median(bulk), statistics.median(single)
        at_most("1,000 nodes by map.md: / one write", *times, 4)


@contextmanager
def on_one_core(pid: int) -> Iterator[None]:
    """Keep mindfs and what this script starts on one core, so that neither has to wake another."""
    cores = os.sched_getaffinity(0)

    def pin(allowed: set[int]) -> None:
        for thread in ["0", *os.listdir(f"/proc/{pid}/task")]:
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), allowed)

    pin({min(cores)})
    try:
        yield
    finally:
        pin(cores)


def walks(library: Library, large: Path) -> None:
    """Walking the large map against the same tree on disk, and the memory that it takes."""
    with library.mounted() as mount:
        tree, disk = mount.point / large.stem, library.folder / "tree"
        run("cp", "-R", tree, disk)
        for name, command, limit in [("find", ["find"], 2.5), ("grep -r", ["grep", "-r", "zq"], 5)]:
            walk = [
                partial(subprocess.run, [*command, at], capture_output=True) for at in (tree, disk)
            ]
            ours, theirs = medians(9, *walk)
            at_most(f"warm {name}: / disk", ours, theirs, limit)
        with on_one_core(mount.pid):
            ours, theirs = medians(9, *walk)
        at_most("warm grep -r, both on one core: / disk", ours, theirs, None)
        medians(20, write_note(tree))
        peak = mount.megabytes("VmHWM")
        report("peak MB, large map walked and written", peak, "<= 60", peak <= 60, "")


def mount_and_list(library: Library) -> float:
    """The time from starting mindfs to the end of `ls`."""
    start = time.perf_counter()
    with library.mounted() as mount:
        run("ls", mount.point)
        return (time.perf_counter() - start) * 1000


def many_maps(few: Library, many: Library, small: Path) -> None:
    """Mounting, searching and walking a library of 1,000 maps."""
    for library, count in [(few, 10), (many, 1000)]:
        for index in range(count):
            library.add(small, f"map{index}.mindnode")
    ours, theirs = middle([[mount_and_list(many), mount_and_list(few)] for _ in range(7)])
    at_most("mount and ls, 1,000 maps: / (2 x 10 + 50 ms)", ours, 2 * theirs + 50, 1)
    with many.mounted() as mount:
        disk = many.folder / "tree"
        run("cp", "-R", mount.point, disk)
        # Each search is for other words, so none is answered from the cache of views.
        spellings = (f"vendor 4{' ' * spaces}" for spaces in itertools.count())
        ours, theirs = medians(
            9,
            lambda: run("cat", mount.point / ".mindfs/search" / next(spellings)),
            partial(run, "rg", "-i", "vendor.*4", disk),
        )
        at_most("warm library search: / rg on disk", ours, theirs, 1)


def bounded_memory(folder: Path, mindfs: Path, large: Path) -> None:
    """The memory left after `grep -r` of libraries that are past the budget for idle maps."""
    left = []
    for count in (25, 100):
        library = Library(mindfs, folder / str(count))
        for index in range(count):
            library.add(large, f"map{index}.mindnode")
        with library.mounted() as mount:
            subprocess.run(["grep", "-r", "zq", mount.point], capture_output=True, check=False)
            time.sleep(2)
            left.append(mount.megabytes("VmRSS"))
    at_most("memory after grep -r: 100 / 25 large maps", left[1], left[0], None, "MB")


def cost(folder: Path, name: str) -> float:
    """The time of one kind of work on a map, begun when the backups of earlier work are done."""
    write = write_note(folder)
    if name != "write":
        # This keeps the view from coming out of the cache.
        write()
    time.sleep(0.5)
    return timed(write if name == "write" else (folder / ".mindfs" / name).read_bytes)


def scaling(whole: Library, tenth: Library) -> None:
    """Ten times the nodes: the time of each kind of work, and the peak memory for it."""
    stems = generate(whole, 25000).stem, generate(tenth, 2500).stem
    loads = []
    for name in ["load", "write", *VIEWS]:
        with whole.mounted() as first, tenth.mounted() as second:
            folders = first.point / stems[0], second.point / stems[1]
            loads.append([timed((folder / "Root/text").read_bytes) for folder in folders])
            if name != "load":
                rounds = [[cost(folder, name) for folder in folders] for _ in range(5)]
                at_most(f"25,000 / 2,500 nodes, {name}: time", *middle(rounds), 12)
            peaks = first.megabytes("VmHWM"), second.megabytes("VmHWM")
            at_most(f"25,000 / 2,500 nodes, {name}: memory", *peaks, 12, "MB")
    at_most("25,000 / 2,500 nodes, load: time", *middle(loads), 12)


def middle(rounds: list[list[float]]) -> tuple[float, float]:
    """The medians of the two sides of a ratio."""
    ours, theirs = (statistics.median(column) for column in zip(*rounds, strict=True))
    return ours, theirs


def main() -> None:
    """Run the parts that were asked for."""
    parts = ["writes", "walks", "library", "memory", "scaling"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mindfs", type=Path, default=Path("target/release/mindfs"))
    parser.add_argument(
        "--large", type=Path, help="a folder package (default: 2,582 generated nodes)"
    )
    parser.add_argument("--only", choices=parts, action="append")
    arguments = parser.parse_args()
    mindfs = arguments.mindfs.resolve()
    with tempfile.TemporaryDirectory(prefix="mindfs-benchmark-") as temporary:
        folder = Path(temporary)
        library = Library(mindfs, folder / "main")
        small = generate(library, 43)
        given: Path | None = arguments.large
        large = library.add(given, "large.mindnode") if given else generate(library, 2582)
        work: list[Work] = [
            partial(writes, library, small, large),
            partial(walks, library, large),
            partial(
                many_maps, Library(mindfs, folder / "few"), Library(mindfs, folder / "many"), small
            ),
            partial(bounded_memory, folder / "memory", mindfs, large),
            partial(scaling, Library(mindfs, folder / "whole"), Library(mindfs, folder / "tenth")),
        ]
        for name, part in zip(parts, work, strict=True):
            if name in (arguments.only or parts):
                part()


if __name__ == "__main__":
    main()
