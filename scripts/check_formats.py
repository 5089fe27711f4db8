#!/usr/bin/env python3
"""Edit XMind and Freeplane maps at random through a mount, and have the apps' own code read them.

It uses the project's samples, maps that mindfs makes, and any real files below the folders that are
named. Every map must read whole, stay as it is when its outline is saved unchanged, and be what it
was after an undo. judges/install.sh fetches XMind's loader, which NODE_PATH must lead to.
"""

import argparse
import base64
import errno
import json
import random
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from format_judges import Case, Json, faults, walk
from harness import Library
from measuring import outline

SAMPLES = Path(__file__).parent.parent / "tests/formats"
ENDINGS = (".xmind", ".mm", ".opml", ".monkeymap", ".monkeymap.json")
MARKUP = ["=1+1", "<html>=2+2", "<html><b>x</b>", "'tis", "\\latex x", "=> on", "&amp;"]
TEXTS = [*MARKUP, "a & b < c", "two\n  lines", "\U0001f600 漢 é", "\"'"]
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
#: How mindfs may refuse an edit that was chosen blindly.
REFUSALS = {errno.EPERM, errno.EINVAL, errno.EEXIST, errno.ENOTEMPTY}
ROUNDS, EDITS = 3, 15


def add_own_maps(library: Library) -> None:
    """The project's samples, and a map of each writable format from each way of making one."""
    for name in "trip.mm", "trip.opml", "trip.monkeymap.json":
        library.add(SAMPLES / name, name)
    manifests = {
        "content.json": ("manifest.json", '{"file-entries":{"content.json":{}}}'),
        "content.xml": ("META-INF/manifest.xml", "<manifest></manifest>"),
    }
    for main, manifest in manifests.items():
        with zipfile.ZipFile(library.maps / f"trip-{main[8:]}.xmind", "w") as archive:
            archive.write(SAMPLES / main, main)
            archive.writestr(*manifest)
    for suffix in ".xmind", ".mm":
        library.run("new", f"new{suffix}")
        library.run("write", f"new{suffix}/map.md", stdin=outline(60))
        for source in "trip.mm", "trip-json.xmind", "trip.opml":
            target = f"from-{source.replace('.', '-')}{suffix}"
            subprocess.run(
                library.command("cp", "--lossy", source, target), capture_output=True, check=True
            )


def contents(path: Path) -> dict[str, bytes]:
    """The bytes of a map, by member."""
    if path.is_dir():
        return {str(file): file.read_bytes() for file in path.rglob("*") if file.is_file()}
    if path.suffix != ".xmind":
        return {"": path.read_bytes()}
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def shown(folder: Path) -> Json:
    """What a mounted map holds."""
    found: Json = json.loads((folder / ".mindfs/map.json").read_bytes())
    return found


def edit(folder: Path, chance: random.Random, library: Library) -> str:
    """Make one random edit, and say which, or that it was refused."""
    nodes = [node for _, node in walk(shown(folder)["nodes"])]
    one, other = (folder / chance.choice(nodes)["path"] for _ in range(2))
    name, text = f"n{chance.randrange(10**6)}", chance.choice(TEXTS)
    leaf = folder / chance.choice([node for node in nodes if not node["children"]])["path"]
    edits: dict[str, Callable[[], object]] = {
        "add": (one / name).mkdir,
        "add a main node": (folder / name).mkdir,
        "move": lambda: one.rename(other / name),
        "move to the top": lambda: leaf.rename(folder / name),
        "remove": leaf.rmdir if len(nodes) > 3 else (one / name).mkdir,
        "title": lambda: (one / "text").write_text(text),
        "note": lambda: (one / "note").write_text(text),
        "task": lambda: (leaf / "task").write_text(chance.choice(["todo", "doing @a", "done"])),
        "tags": lambda: (one / "tags").write_text("x\ndue:2027-01-15\n"),
        "connect": lambda: (one / name).symlink_to(other),
        "image": lambda: (one / "image.png").write_bytes(PIXEL + name.encode()),
        "link": lambda: (one / ".mindfs/text.md").write_text("[a](https://example.org/?a&b)"),
        "colour": lambda: (one / ".mindfs/color").write_text("#336699"),
        "copy": lambda: subprocess.run(
            library.command("cp", str(leaf.parent), str(other / name)),
            capture_output=True,
            check=True,
        ),
    }
    kind = chance.choice([*edits, "move", "remove", "remove"])
    # As mv does, look first: the kernel cannot follow a retitled parent in the middle of a rename.
    for path in one, other, leaf:
        path.stat()
    try:
        edits[kind]()
    except subprocess.CalledProcessError as failure:
        if b"has no home" not in failure.stderr and b"would drop" not in failure.stderr:
            raise
        return "refused"
    except OSError as error:
        if error.errno not in REFUSALS:
            raise
        return "refused"
    return kind


def exercise(
    library: Library, point: Path, file: Path, cases: list[Case], tally: Counter[str]
) -> Iterator[str]:
    """Read, edit and restore one map, keep copies for the judges, and give what went wrong."""
    folder, before = point / file.name, contents(file)

    def keep(label: str, original: Case | None) -> Case:
        copy = Path(shutil.copy(file, library.folder / f"{file.stem}.{label}{file.suffix}"))
        cases.append(Case(copy, shown(folder), original))
        return cases[-1]

    for _, node in walk(shown(folder)["nodes"]):
        if (folder / node["path"] / "text").read_text().rstrip("\n") != node["text"].rstrip("\n"):
            yield f"{node['path']}/text differs from map.json"
        tally["nodes"] += 1
    if file.suffix not in (".xmind", ".mm"):
        return
    for name in "map.md", ".mindfs/full.md":
        (folder / name).write_bytes((folder / name).read_bytes())
    if contents(file) != before:
        yield "saving its outline unchanged has changed it"
    original, start = keep("0", None), datetime.now(UTC)
    chance = random.Random(file.name)
    for index in range(ROUNDS):
        tally.update(edit(folder, chance, library) for _ in range(EDITS))
        keep(str(index + 1), original)
    library.run("undo", str(folder), "--since", start.isoformat())
    if changed := [name for name, data in contents(file).items() if before.get(name) != data]:
        yield f"an undo has not brought back {changed}"


def main() -> None:
    """Check every map, and fail if anything is wrong."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, nargs="*")
    parser.add_argument("--mindfs", type=Path, default=Path("target/release/mindfs"))
    arguments = parser.parse_args()
    found: list[str] = []
    cases: list[Case] = []
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(prefix="mindfs-formats-") as temporary:
        library = Library(arguments.mindfs.resolve(), Path(temporary))
        add_own_maps(library)
        real = (path for top in arguments.corpus for path in sorted(top.rglob("*")))
        for index, path in enumerate(path for path in real if path.name.endswith(ENDINGS)):
            library.add(path, f"{index}-{path.name.lstrip('.')}")
        files = sorted(library.maps.iterdir())
        with library.mounted() as mount:
            for file in files:
                try:
                    found += (
                        f"{file.name}: {fault}"
                        for fault in exercise(library, mount.point, file, cases, tally)
                    )
                except (OSError, subprocess.CalledProcessError) as error:
                    said = (mount.point / ".mindfs/errors").read_text().splitlines()[-1:]
                    found.append(f"{file.name}: {said} {error} {getattr(error, 'stderr', '')}")
        found += faults(cases, set(TEXTS))
    nodes, refused = tally.pop("nodes"), tally.pop("refused", 0)
    print(
        f"{len(files)} maps with {nodes} nodes; {tally.total()} edits made and {refused} refused;"
    )
    print(f"{len(cases)} files judged; {len(found)} faults", *found, sep="\n")
    sys.exit(bool(found) or refused > tally.total())


if __name__ == "__main__":
    main()
