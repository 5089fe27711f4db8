#!/usr/bin/env python3
"""The part of the benchmark that goes through Linux's NFSv3 client, in a user-mode Linux.

Both servers run in that guest, behind the same relay and with the same options. It needs rclone.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from harness import Library
from measuring import at_most, floor, generate, medians, run, write_note

RIG = Path(__file__).parent / "nfs_rig"
#: The host's folder, as the guest sees it.
WORK = Path("/run/work")
WALKS = {"find": ["find"], "ls -lR": ["ls", "-lR"], "grep -r": ["grep", "-r", "vendor"]}


def over_nfs(folder: Path, mindfs: Path, large: Path) -> None:
    """Prepare the maps and a copy of one as a tree, and measure in the guest."""
    library = Library(mindfs, folder)
    library.add(large, "large.mindnode")
    walked = generate(library, 200).stem
    with library.mounted() as mount:
        run("cp", "-R", mount.point / walked, folder / "tree")
    rclone = shutil.which("rclone") or sys.exit("this part needs rclone on the PATH")
    script = Path(__file__).resolve()
    command: list[str | Path] = [RIG / "boot.sh", folder, sys.executable, script, mindfs, rclone]
    said = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    lines = [line for line in said.splitlines() if line.startswith("over NFS")]
    print(*lines, sep="\n")
    if len(lines) < len(WALKS) + 1:
        sys.exit(said)


@contextmanager
def served(command: list[str], address: str, port: int) -> Iterator[Path]:
    """Start a server, and give the folder where it is mounted. `address` is as socat names it."""
    point = Path(f"/run/mount-{port}")
    point.mkdir()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            run("socat", "/dev/null", f"{address},retry=300,interval=0.1")
            settings = {"CLIENT": "kernel", "PORT": str(port), "RELAY": "/run/relay"}
            mount = [str(RIG / "mount.sh"), address, str(point)]
            subprocess.run(mount, env={**os.environ, **settings}, check=True)
            yield point
        finally:
            subprocess.run(["umount", "-f", point], check=False)
            server.kill()


def in_the_guest(mindfs: Path, rclone: str) -> None:
    """A write against the floor, and walks against rclone's server."""
    run("busybox", "ip", "link", "set", "lo", "up")
    ours = Library(mindfs, WORK).command("nfs-server", "/run/closed/socket")
    theirs = [rclone, "serve", "nfs", "--config=", "--addr=127.0.0.1:3000", "--links", "--quiet"]
    theirs += ["--cache-dir=/run/cache", str(WORK / "tree")]
    with (
        served(ours, "UNIX-CONNECT:/run/closed/socket", 2049) as point,
        served(theirs, "TCP:127.0.0.1:3000,nodelay", 2050) as copy,
    ):
        contents = (WORK / "library/large.mindnode/contents.xml").read_bytes()
        times = medians(21, write_note(point / "large"), partial(floor, WORK / "floor", contents))
        at_most("over NFS, a note, large map: / floor", times[0], times[1], 3)
        for name, command in WALKS.items():
            times = medians(3, *(partial(run, *command, top) for top in (point / "n200", copy)))
            at_most(f"over NFS, {name}: / rclone", times[0], times[1], 1)


if __name__ == "__main__":
    in_the_guest(Path(sys.argv[1]), sys.argv[2])
