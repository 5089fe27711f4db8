#!/usr/bin/env python3
"""List the versions in one map's history, or write one of them out, with only Python's library.

It changes nothing in the history. docs/contributing/storage.md gives the format.
"""

import argparse
import base64
import gzip
import json
import os
import struct
import sys
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def records(history: Path) -> Iterator[Record]:
    """Each record whose checksum holds, oldest first."""
    for path in [*sorted(history.glob("sealed/[0-9]*")), *history.glob("journal")]:
        for line in path.read_bytes().split(b"\n"):
            if line[:9] == b"%08x " % zlib.crc32(line[9:]):
                yield json.loads(line[9:])


def entries(history: Path) -> list[Record]:
    """The versions that were saved or seen, oldest first."""
    found: dict[int, Record] = {}
    for record in records(history):
        if entry := record.get("intent", record).get("entry"):
            found[entry["seq"]] = entry
        elif record.get("outcome") == {"saved_at": None} and found:
            del found[max(found)]
    return [found[seq] for seq in sorted(found)]


def patched(data: bytes, patch: str, is_forward: bool) -> bytes:
    """The version at the other end of a patch."""
    hunks, pieces, at, read = base64.b64decode(patch), [], 0, 0
    while at < len(hunks):
        kept, old, new = struct.unpack_from(">III", hunks, at)
        sides = hunks[at + 12 : at + 12 + old], hunks[at + 12 + old : at + 12 + old + new]
        before, after = sides if is_forward else sides[::-1]
        pieces += [data[read : read + kept], after]
        at, read = at + 12 + old + new, read + kept + len(before)
    return b"".join([*pieces, data[read:]])


def content(history: Path, digest: str, links: list[Record]) -> bytes:
    """The bytes with this digest, from the nearest whole object that can be read."""
    queue: deque[tuple[str, list[tuple[str, bool]]]] = deque([(digest, [])])
    seen = {digest}
    while queue:
        start, route = queue.popleft()
        try:
            data = gzip.decompress((history / "objects" / f"{start}.gz").read_bytes())
        except (OSError, EOFError, zlib.error):
            for link in links:
                for here, other in ("to", "from"), ("from", "to"):
                    if link[here] == start and link[other] not in seen:
                        seen.add(link[other])
                        queue.append((link[other], [(link["patch"], here == "to"), *route]))
            continue
        for patch, is_forward in route:
            data = patched(data, patch, is_forward)
        return data
    sys.exit(f"recover: {digest} is damaged or missing; try a version before or after this one")


def main_members(map_path: str, contents: bytes) -> dict[str, bytes]:
    """The members of a package that a version's contents stand for."""
    if map_path.lower().endswith(".xmind"):
        is_xml = contents.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
        return {"content.xml" if is_xml else "content.json": contents}
    if map_path.lower().endswith((".monkeymap", ".mindgraph")):
        manifest, _, notes = contents.rpartition(b"\0")
        pairs = map(json.loads, notes.splitlines())
        files = {f"nodes/{name}": text.encode() for name, text in pairs}
        return {"manifest.json": manifest, **files} if manifest else files
    return {"contents.xml": contents}


def write(history: Path, entry: Record, target: Path) -> None:
    """Make a map that is not there yet."""
    links = [record["link"] for record in records(history) if "link" in record]
    paths = [record["map"]["path"] for record in records(history) if "map" in record]
    if modes := entry.get("modes"):
        os.umask(0o077 & ~modes["package"])
    manifest = json.loads(content(history, entry["manifest"], []))
    contents = content(history, entry["contents"], links)
    if manifest["container"] == "file":
        with target.open("xb") as file:
            file.write(contents)
        return
    members = {name: content(history, own, []) for name, own in manifest["members"].items()}
    members |= main_members(paths[-1] if paths else target.name, contents)
    if manifest["container"] == "zip":
        with zipfile.ZipFile(target, "x") as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        return
    target.mkdir()
    if paths and paths[-1].lower().endswith(".mindgraph"):
        (target / ".mindgraph").mkdir()
    for name, data in members.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes(data)


def revision(entry: Record) -> str:
    """The name of a version."""
    return str(entry.get("revision", entry["contents"][:12]))


def main() -> None:
    """List, or recover."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path, help="a folder in history/ of the state folder")
    parser.add_argument("revision", nargs="?")
    parser.add_argument("target", nargs="?", type=Path, help="the map to make")
    arguments = parser.parse_args()
    if arguments.revision and not arguments.target:
        parser.error("name the map to make")
    versions = entries(arguments.history)
    if not versions:
        sys.exit("recover: no version is there; `mindfs log` migrates format 1")
    named = [entry for entry in versions if revision(entry).startswith(arguments.revision or "")]
    if not arguments.revision:
        for entry in reversed(versions):
            print(revision(entry), entry["time"], entry["summary"], sep="\t")
    elif len({revision(entry) for entry in named}) == 1:
        write(arguments.history, named[-1], arguments.target)
    else:
        sys.exit(f"recover: {arguments.revision} is not the revision of one version")


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"recover: {error}")
