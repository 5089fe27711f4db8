"""The benchmark's part on the page. benchmark_page.js does what needs a browser."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import MOUNT_LIMIT, Library
from measuring import at_most, generate, report

Figures = dict[str, float]


@contextmanager
def serving(library: Library, name: str) -> Iterator[tuple[str, int]]:
    """The address of a map's page, and the process that serves it."""
    command = ["timeout", str(MOUNT_LIMIT), *library.command("open", "--no-browser", name)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout
            address = process.stdout.readline().decode().strip()
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
            yield address, int(children.read_text())
        finally:
            process.terminate()


def measure(library: Library, name: str) -> Figures:
    """Open one map in a browser, beside a mount."""
    script = Path(__file__).with_suffix(".js")
    with library.mounted() as mount, serving(library, name) as (address, pid):
        command = ["node", str(script), address, str(mount.point / name), str(pid)]
        figures: Figures = json.loads(subprocess.check_output(command))
    return figures


def page(folder: Path, mindfs: Path, large: Path) -> None:
    """Opening, panning, following a change, and doing nothing."""
    library = Library(mindfs, folder)
    real = measure(library, library.add(large, "large.mindnode").stem)
    huge = measure(library, generate(library, 25000).stem)
    first = real["firstOpening"]
    report("page, large map: ms to first use", first, "<= 1000", first <= 1000, "")
    at_most("page, large map: opening / markmap", real["opening"], real["markmap"], 1)
    for label, figures in [("large map", real), ("25,000 nodes", huge)]:
        frames, delay = figures["frames"], figures["delay"]
        report(f"page, {label}: frames a second", frames, ">= 50", frames >= 50, "unfolded")
        report(f"page, {label}: ms to show a change", delay, "<= 300", delay <= 300, "the slowest")
        detail = f"{figures['redrawn']:.0f} cards redrawn"
        report(f"page, {label}: bytes for a change", figures["bytes"], "", None, detail)
        detail = f"the server takes {figures['idleServer']:.2f}%"
        report(f"page, {label}: % of a core, idle", figures["idlePage"], "", None, detail)
