"""What the real Freeplane and XMind's own loader find in files, held against what mindfs shows."""

import html
import json
import os
import re
import subprocess
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

JUDGES = Path(__file__).parent / "judges"
Json = dict[str, Any]


@dataclass(frozen=True)
class Case:
    """A copy of a map's file, and its map.json at that moment."""

    file: Path
    shown: Json
    #: The same map before the edits.
    original: "Case | None" = None

    def verdict(self) -> Json:
        """What the judge has written about it."""
        found: Json = json.loads(Path(f"{self.file}.json").read_text())
        return found


def walk(nodes: list[Json], depth: int = 0) -> Iterator[tuple[int, Json]]:
    """The nodes of a map.json in order, with their depths."""
    for node in nodes:
        yield depth, node
        yield from walk(node["children"], depth + 1)


def letters(text: str) -> str:
    """A text without its white space and bullets, on which readers of HTML differ."""
    return "".join(text.replace("\u2022", "").split())


def without_tags(text: str) -> str:
    """The words of a note in HTML."""
    return html.unescape(re.sub(r"<[^>]*>", "", text))


def first_difference(what: str, ours: list[Any], theirs: list[Any]) -> Iterator[str]:
    """A line about the first place where two lists differ, if they do."""
    for own, other in zip([*ours, None], [*theirs, None], strict=False):
        if own != other:
            yield f"{what}: mindfs has {own!r:.200}, and the judge {other!r:.200}"
            return


def stored_ends(shown: Json) -> set[tuple[str, str]]:
    """The stored IDs of the ends of each connection."""
    stored = {node["id"]: node["full_id"] for _, node in walk(shown["nodes"])}
    return {(stored[link["start"]], stored[link["end"]]) for link in shown["connections"]}


def against_freeplane(case: Case, written: set[str]) -> Iterator[str]:
    """Where Freeplane disagrees. Only the notes that mindfs has `written` are compared."""
    theirs, ours = case.verdict()["nodes"], list(walk(case.shown["nodes"]))
    # Freeplane does not know the spelling Text, which MindNode exports its root with.
    skip = int(b"<node Text=" in case.file.read_bytes()[:200])
    yield from first_difference(
        "the tree",
        [(depth, letters(node["text"])) for depth, node in ours][skip:],
        [(node["depth"], letters(node["text"])) for node in theirs][skip:],
    )
    for (_, own), other in zip(ours, theirs, strict=False):
        if own["note"] in written and letters(own["note"]) != letters(without_tags(other["note"])):
            yield f"the note {own['note']!r} is {other['note']!r} to Freeplane"
        for part, shown in ("text", other["shownText"]), ("note", other["shownNote"]):
            forms = letters(shown), letters(without_tags(shown))
            if own[part] in written and shown and letters(own[part]) not in forms:
                yield f"Freeplane shows the {part} {own[part]!r} as {shown!r}"
    # A clone has the arrows of its original too.
    ends = {(node["id"], end) for node in theirs for end in node["ends"]}
    for start, end in stored_ends(case.shown) - ends:
        if start:
            yield f"Freeplane has no arrow from {start} to {end}"


def topics(topic: Json, depth: int = 0) -> Iterator[tuple[int, Json]]:
    """A central topic and all that goes with it, in the order that mindfs promises."""
    yield depth, topic
    for kind in "attached", "summary", "callout", "detached":
        for child in (topic.get("children") or {}).get(kind, []):
            yield from topics(child, 0 if kind == "detached" and depth == 0 else depth + 1)


def from_xml(element: ElementTree.Element) -> Json:
    """A sheet or a topic of XMind 8 in the form that it has in JSON, as far as it is judged."""

    def each(path: str) -> list[dict[str, str]]:
        return [item.attrib for item in element.findall(path)]

    lists = element.findall("{*}children/{*}topics")
    return {
        "id": element.get("id"),
        "title": element.findtext("{*}title"),
        "rootTopic": next(map(from_xml, element.findall("{*}topic")), None),
        "notes": {"plain": {"content": element.findtext("{*}notes/{*}plain", "")}},
        "children": {own.get("type"): [from_xml(topic) for topic in own] for own in lists},
        "boundaries": each("{*}boundaries/*"),
        "summaries": [{**own, "topicId": own["topic-id"]} for own in each("{*}summaries/*")],
        "relationships": [
            {"end1Id": own["end1"], "end2Id": own["end2"]} for own in each("{*}relationships/*")
        ],
    }


def sheets(case: Case) -> list[Json]:
    """Of XMind 8's files the loader gives only the ordinary topics, so Python reads the rest."""
    with zipfile.ZipFile(case.file) as archive:
        if "content.json" in archive.namelist():
            return list(case.verdict()["sheets"])
        return [from_xml(sheet) for sheet in ElementTree.fromstring(archive.read("content.xml"))]


def ordinary(topic: Json) -> list[Any]:
    """The titles of a topic and of the attached topics below it."""
    children = (topic.get("children") or {}).get("attached", [])
    return [letters(topic.get("title") or ""), *map(ordinary, children)]


def all_topics(case: Case) -> list[tuple[int, Json]]:
    """Those of every sheet."""
    return [found for sheet in sheets(case) for found in topics(sheet["rootTopic"])]


def ranges(case: Case) -> dict[str, tuple[list[str] | None, list[str]]]:
    """For each boundary and summary: its members, if it is in range, and all the children."""
    found: dict[str, tuple[list[str] | None, list[str]]] = {}
    for _, topic in all_topics(case):
        children = [child["id"] for child in (topic.get("children") or {}).get("attached", [])]
        for item in [*topic.get("boundaries", []), *topic.get("summaries", [])]:
            if item["range"] != "master":
                first, last = map(int, item["range"].strip("()").split(","))
                members = children[first : last + 1] if first <= last < len(children) else None
                found[item["id"]] = members, children
    return found


def against_xmind(case: Case, written: set[str]) -> Iterator[str]:
    """Where XMind's loader disagrees, or finds that something points at the wrong topics."""
    theirs, ours = all_topics(case), list(walk(case.shown["nodes"]))
    trees = [
        [ordinary(own["rootTopic"]) for own in read]
        for read in (sheets(case), case.verdict()["sheets"])
    ]
    yield from first_difference("the ordinary topics", *trees)
    yield from first_difference(
        "the tree",
        [(depth, node["full_id"], letters(node["text"])) for depth, node in ours],
        [(depth, topic["id"], letters(topic.get("title") or "")) for depth, topic in theirs],
    )
    for (_, own), (_, other) in zip(ours, theirs, strict=False):
        note = ((other.get("notes") or {}).get("plain") or {}).get("content", "")
        if own["note"] in written and letters(own["note"]) != letters(note):
            yield f"the note {own['note']!r} is {note!r} to XMind"
        summed = sorted(item["topicId"] for item in other.get("summaries", []))
        if summed != sorted(t["id"] for t in (other.get("children") or {}).get("summary", [])):
            yield f"the summaries of {own['text']!r} are not those of its summary topics"
    links = [link for sheet in sheets(case) for link in sheet.get("relationships", [])]
    for start, end in stored_ends(case.shown) - {(r["end1Id"], r["end2Id"]) for r in links}:
        yield f"XMind has no relationship from {start} to {end}"
    if case.original:
        yield from changed_for_the_worse(case, case.original)


def changed_for_the_worse(case: Case, original: Case) -> Iterator[str]:
    """What is wrong with an XMind file that was not wrong before the edits."""
    if not original.verdict()["complaints"]:
        yield from case.verdict()["complaints"][:1]
    old = ranges(original)
    for key, (members, children) in ranges(case).items():
        had, siblings = old.get(key, ([], []))
        if had is not None and members is None:
            yield f"the range of {key} is past the last child"
        # The edits reorder nothing, but a node may have been moved away and back to the end.
        elif had and members and set(members[:-1]) & set(siblings) - set(had):
            yield f"{key} held {had}, and holds {members} of {children}"
    with zipfile.ZipFile(case.file) as new, zipfile.ZipFile(original.file) as before:
        name = "manifest.json" if "content.json" in new.namelist() else "META-INF/manifest.xml"
        manifest = new.read(name).decode()
        for member in set(new.namelist()) ^ set(before.namelist()):
            if (member in manifest) != (member in new.namelist()):
                yield f"the manifest is wrong about {member}"


def faults(cases: list[Case], written: set[str]) -> Iterator[str]:
    """Have each file judged, and give a line for each disagreement."""
    judges = {
        ".mm": ([str(JUDGES / "freeplane.sh")], against_freeplane),
        ".xmind": (["node", str(JUDGES / "xmind.cjs")], against_xmind),
    }
    for suffix, (command, compare) in judges.items():
        own = [case for case in cases if case.file.suffix == suffix]
        files = [str(case.file) for case in own]
        judged = {**os.environ, "JUDGED_TEXTS": "\n".join(map(letters, written))}
        ran = subprocess.run(
            [*command, *files], capture_output=True, text=True, check=False, env=judged
        )
        if ran.returncode:
            raise RuntimeError(f"{command[-1]} failed:\n{ran.stderr[-2000:]}")
        for case in own:
            error = case.verdict().get("error")
            for fault in [error] if error else compare(case, written):
                yield f"{case.file.name}: {fault}"
