"""The benchmark's part on the stored index. Each search is a new process."""

import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

from harness import Library
from measuring import at_most, generate, medians, outline, report, run, timed

NODES = 200


def peak_megabytes(command: list[str]) -> float:
    """The most memory that a command takes. The figure of a child starts at its parent's."""
    return (
        os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)[2].ru_maxrss
        * 1024
        / 1e6
    )


def one_library(library: Library, maps: int) -> list[float]:
    """Build the index, and time its three uses against rg over the same text."""
    first, texts = generate(library, NODES), library.folder / "texts"
    texts.mkdir()
    text = outline(NODES)
    for index in range(maps):
        (texts / f"{index}.md").write_text(text)
    for index in range(1, maps):
        shutil.copytree(first, library.maps / f"map{index}.mindnode")
    commands = {
        "search": library.command("search", "vendor", "42"),
        "search, many hits": library.command("search", "vendor"),
        "ready": library.command("cat", ".mindfs/ready"),
    }
    building = timed(partial(run, *commands["search"]))
    report(f"{maps:,} maps, first build: ms a map", building / maps, "", None, "")
    works = [partial(run, *command) for command in commands.values()]
    floor, *times = medians(11, partial(run, "rg", "-i", "vendor.*42", texts), *works)
    for name, time in zip(commands, times, strict=True):
        at_most(f"{maps:,} maps, {name}: / rg", time, floor, 3 if maps == 1000 else None)
    shutil.rmtree(library.folder / "state/index")
    peak = max(map(peak_megabytes, commands.values()))
    report(f"{maps:,} maps, peak MB, with the build", peak, "<= 150", peak <= 150, "")
    return times


def search(folder: Path, mindfs: Path) -> None:
    """Libraries of 1,000 and of 10,000 maps."""
    few, many = (one_library(Library(mindfs, folder / str(maps)), maps) for maps in (1000, 10000))
    for name, ours, theirs in zip(["search", "many hits", "ready"], many, few, strict=True):
        at_most(f"10,000 / 1,000 maps, {name}", ours, theirs, 10)
