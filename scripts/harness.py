"""Scratch libraries and mounts for the benchmark and the corpus check."""

import os
import shutil
import stat
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

#: How long a mount may live, in seconds, whatever becomes of the script.
MOUNT_LIMIT = 1500


@dataclass(frozen=True)
class Mount:
    """A running mount."""

    point: Path
    pid: int

    def megabytes(self, key: str) -> float:
        """A figure of the serving process from /proc, such as VmRSS."""
        for line in Path(f"/proc/{self.pid}/status").read_text().splitlines():
            if line.startswith(f"{key}:"):
                return int(line.split()[1]) * 1024 / 1e6
        raise KeyError(key)


@dataclass(frozen=True)
class Library:
    """A library with its own state folder and mount point."""

    mindfs: Path
    folder: Path

    @property
    def maps(self) -> Path:
        """The folder that holds the maps."""
        path = self.folder / "library"
        path.mkdir(parents=True, exist_ok=True)
        return path

    def command(self, *arguments: str) -> list[str]:
        """The command line for a subcommand on this library."""
        options = ["--library", str(self.maps), "--state", str(self.folder / "state")]
        return [str(self.mindfs), *options, *arguments]

    def run(self, *arguments: str, stdin: str = "") -> None:
        """Run a subcommand that must succeed."""
        command = self.command(*arguments)
        subprocess.run(command, input=stdin.encode(), stdout=subprocess.DEVNULL, check=True)

    def add(self, source: Path, name: str) -> Path:
        """Copy a package, or a folder of them, into the library and make it writable."""
        target = self.maps / name
        if source.is_dir():
            shutil.copytree(source, target)
        else:
            shutil.copy(source, target)
        for path in [target, *target.rglob("*")]:
            path.chmod(path.stat().st_mode | stat.S_IWUSR)
        return target

    @contextmanager
    def mounted(self) -> Iterator[Mount]:
        """Mount it, and unmount it however the block ends."""
        point = self.folder / "mount"
        limited = ["timeout", str(MOUNT_LIMIT), *self.command("mount", str(point))]
        with subprocess.Popen(limited, stdout=subprocess.DEVNULL) as process:
            try:
                while not os.path.ismount(point):
                    if process.poll() is not None:
                        raise RuntimeError("mindfs did not mount")
                    time.sleep(0.001)
                children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
                yield Mount(point, int(children.read_text()))
            finally:
                process.terminate()
