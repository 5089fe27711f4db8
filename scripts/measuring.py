"""What the parts of the benchmark share: generated maps, timing, and the lines of the result."""

import itertools
import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from harness import Library

Work = Callable[[], object]

WORDS = ["plan", "draft", "review", "budget", "launch", "design", "market", "survey", "vendor"]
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


def markdown(nodes: int) -> str:
    """A seeded document of that many headings and items, with paragraphs, links and code."""
    chance = random.Random(nodes)
    lines = ["# Root"]
    for node in range(1, nodes):
        words = " ".join(chance.sample(WORDS, 3))
        if node % 10 == 1:
            lines += ["", f"{'##' if node % 100 == 1 else '###'} {words} {node}", ""]
            lines += [f"See [{words}][{node}], *{' '.join(chance.choices(WORDS, k=15))}*.", ""]
            lines += [f"[{node}]: https://example.org/{node}", "", "```sh", "# make", "```", ""]
        else:
            lines += [f"- `{node}` [{words}](https://example.org/)", "  and more"]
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


def middle(rounds: list[list[float]]) -> tuple[float, float]:
    """The medians of the two sides of a ratio."""
    ours, theirs = (statistics.median(column) for column in zip(*rounds, strict=True))
    return ours, theirs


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
    with os.scandir(map_folder) as entries:
        note = Path(next(entry.path for entry in entries if entry.is_dir())) / "note"
    return lambda: note.write_text(f"edit {next(COUNTER)}\n")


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
