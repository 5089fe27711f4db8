#!/usr/bin/env python3
"""Measure mindfs through real mounts on Linux, and print ratios from this one run.

Each figure is the median of several rounds, and the sides of a ratio take turns.
docs/contributing/performance.md explains the method. It needs rg, and takes a few minutes.
"""

import argparse
import itertools
import os
import plistlib
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from benchmark_formats import formats
from benchmark_history import histories, idle
from benchmark_nfs import over_nfs
from benchmark_page import page
from benchmark_search import search
from benchmark_team import team
from harness import Library
from measuring import (
    COUNTER,
    Work,
    at_most,
    floor,
    generate,
    markdown,
    medians,
    middle,
    outline,
    report,
    run,
    timed,
    write_note,
)

VIEWS = ["map.md", "map.svg", "map.json", "export.md", "overview.md", "ready", "blocked"]
VIEWS += ["suggestions", "search/vendor", "full.md", "map.html", "doing"]


def baseline(contents: Path) -> None:
    """How existing tools write: load, back up, dump and rename, with no sync."""
    document = plistlib.loads(contents.read_bytes())
    shutil.copy(contents, contents.with_suffix(".backup"))
    contents.with_suffix(".new").write_bytes(plistlib.dumps(document, fmt=plistlib.FMT_BINARY))
    contents.with_suffix(".new").rename(contents)


def reshapes(map_folder: Path) -> dict[str, Work]:
    """Adding a node, and moving one to and fro."""
    main = next(path for path in map_folder.iterdir() if path.is_dir())
    places = [main / "Here/Mover", main / "There/Mover"]
    places[0].mkdir(parents=True)
    places[1].parent.mkdir()

    def move() -> None:
        places[0].rename(places[1])
        places.reverse()

    return {"a new node": lambda: (main / f"New {next(COUNTER)}").mkdir(), "a move": move}


def whole_branches(map_folder: Path, scratch: Path, least: Work) -> None:
    """`cp -R` and `rm -r` of 500 nodes, for each change that they make."""
    for index in range(499):
        (scratch / f"Branch/part {index // 20}/{index if index % 20 else ''}").mkdir(parents=True)
    copy = next(path for path in map_folder.iterdir() if path.is_dir()) / "Branch"
    for command in ["cp", "-R", scratch / "Branch", copy], ["rm", "-r", copy]:
        each = timed(partial(run, *map(str, command))) / 500
        what = f"{command[0]} {command[1]}, 500 nodes: each / floor"
        at_most(what, each, medians(41, least)[0], 2.5)


def writes(library: Library, small: Path, large: Path) -> None:
    """Single writes against the baseline and the floor, and an outline against single writes."""
    sizes = [(large, "large map", 41), (generate(library, 25000), "25,000 nodes", 15)]
    # It gains hundreds of nodes here, and other parts make a library of the original.
    small = library.add(small, "small.mindnode")
    with library.mounted() as mount:
        for package, label, rounds in [*sizes, (small, "43 nodes", 300)]:
            copy = Path(shutil.copy(package / "contents.xml", library.folder / "copy.xml"))
            write = write_note(mount.point / package.stem)
            least = partial(floor, library.folder / "floor.xml", copy.read_bytes())
            if package == large:
                ours, theirs = medians(7, write, partial(baseline, copy))
                ratio, detail = theirs / ours, f"{theirs:.2f} / {ours:.2f} ms"
                report("write, large map: baseline / mindfs", ratio, ">= 8", ratio >= 8, detail)
            for kind, work in {"a note": write, **reshapes(mount.point / package.stem)}.items():
                ours, theirs = medians(rounds, work, least)
                at_most(f"{kind}, {label}: / floor", ours, theirs, 3 if package == small else 2.5)
            if package == large:
                whole_branches(mount.point / package.stem, library.folder, least)
        text, bulk, single = outline(1000), [], []
        for index in range(7):
            folder = mount.point / f"bulk{index}"
            folder.mkdir()
            bulk.append(timed(partial((folder / "map.md").write_text, text)))
            single.append(medians(3, write_note(folder))[0])
        times = statistics.median(bulk), statistics.median(single)
        at_most("1,000 nodes by map.md: / one write", *times, None)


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
    markdown_scaling(whole, tenth)


def markdown_scaling(whole: Library, tenth: Library) -> None:
    """The same for writing a Markdown document to a new map."""
    texts = markdown(25000), markdown(2500)

    def write(point: Path, text: str) -> float:
        folder = point / f"markdown{next(COUNTER)}"
        folder.mkdir()
        time.sleep(0.5)
        return timed(partial((folder / "map.md").write_text, text))

    rounds, peaks = [], []
    for _ in range(5):
        with whole.mounted() as first, tenth.mounted() as second:
            rounds.append([write(first.point, texts[0]), write(second.point, texts[1])])
            peaks.append([first.megabytes("VmHWM"), second.megabytes("VmHWM")])
    at_most("25,000 / 2,500 nodes, Markdown in: time", *middle(rounds), 12)
    at_most("25,000 / 2,500 nodes, Markdown in: memory", *middle(peaks), 12, "MB")


def main() -> None:
    """Run the parts that were asked for."""
    parts = ["writes", "walks", "library", "memory", "scaling", "history", "idle"]
    parts += ["formats", "nfs", "team", "page", "search"]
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
            partial(histories, folder / "history", mindfs, small, large),
            partial(idle, Library(mindfs, folder / "idle"), small),
            partial(formats, folder / "formats", mindfs),
            partial(over_nfs, folder / "nfs", mindfs, large),
            partial(team, folder / "team", mindfs, small, large),
            partial(page, folder / "page", mindfs, large),
            partial(search, folder / "search", mindfs),
        ]
        for name, part in zip(parts, work, strict=True):
            if name in (arguments.only or parts):
                part()


if __name__ == "__main__":
    main()
