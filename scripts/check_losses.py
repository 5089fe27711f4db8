#!/usr/bin/env python3
"""Convert real maps to other formats, and check that no word goes missing without being named.

The words of a file are found without mindfs. Each word of a source must be in the result or in the
warning. A map that has nothing but titles and notes must convert without --lossy.
"""

import argparse
import html
import json
import plistlib
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import Library

SAMPLES = Path(__file__).parent.parent / "tests/formats"
TARGETS = (".mindnode", ".xmind", ".mm", ".opml")
#: Where JSON and property lists have what people type.
KEYS = {"title", "content", "labels", "text", "label", "details", "name"}
#: The same in XML, beside the text of its elements.
ATTRIBUTES = r"TEXT|VALUE|TAGS|\w+_LABEL|text|title|_note|note|category"
#: Parts of a file that hold styles and settings, though some look like text.
SETTING_TAGS = "map_styles|conditional_styles|style|head|extensions|numbering|attribute_registry"
SETTINGS = (
    r"(?s)<!--.*?-->|<body text=[^>]*>|<hook [^>]*Layout[^>]*>"
    rf"|<({SETTING_TAGS})\b[^>]*(?<!/)>.*?</\1>"
)
#: The title of a sheet, which the app makes up and shows only where there are several.
SHEET_TITLE = r"</topic>\s*<title>[^<]*</title>"
SETTING_KEYS = {"theme", "style", "extensions", "legend", "rtf", "ops", "html", "realHTML"}
#: The elements of a Freeplane map that has nothing but titles and notes.
PLAIN = {"map", "node", "font", "edge"}


@dataclass(frozen=True)
class Conversion:
    """How a file fared on its way to one format."""

    needs_lossy: bool
    faults: list[str]


def typed_in_xml(text: str) -> str:
    """The attributes that hold text, and the text between the tags."""
    text = re.sub(SETTINGS, " ", text)
    values = re.findall(rf'\s(?:{ATTRIBUTES})="([^"]*)"', text)
    between = re.sub(r"""<(?:[^>"']|"[^"]*"|'[^']*')*>""", " ", text)
    return html.unescape(" ".join([*values, between]))


def typed_in(value: object, key: str = "") -> Iterator[str]:
    """The texts in JSON or a property list."""
    if isinstance(value, dict):
        for name, inner in value.items():
            if name not in SETTING_KEYS:
                yield from typed_in(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from typed_in(inner, key)
    elif isinstance(value, str) and key in KEYS:
        yield value


def typed(path: Path) -> str:
    """All that people have typed into a map."""
    if path.suffix == ".mindnode":
        content = plistlib.loads((path / "contents.xml").read_bytes())
        return html.unescape(" ".join(typed_in(content)))
    if path.suffix != ".xmind":
        return typed_in_xml(path.read_bytes().decode(errors="replace"))
    with zipfile.ZipFile(path) as archive:
        members = {name.lstrip("/"): name for name in archive.namelist()}
        if "content.json" in members:
            sheets = json.loads(archive.read(members["content.json"]))
            return " ".join(typed_in(sheets if sheets[1:] else {**sheets[0], "title": ""}))
        parts = (members[name] for name in ("content.xml", "comments.xml") if name in members)
        text = " ".join(archive.read(name).decode() for name in parts)
        return typed_in_xml(text if text.count("<sheet ") > 1 else re.sub(SHEET_TITLE, "", text))


def without_markup(text: str) -> str:
    """A text that may be HTML, without its tags."""
    return html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", " ", text))


def letters(text: str) -> str:
    """Only the letters of a text, since formats break words with different tags."""
    return "".join(re.findall(r"[^\W\d_]", text))


def is_plain(source: Path) -> bool:
    """Whether it is a Freeplane map of nothing but titles."""
    text = source.read_bytes().decode(errors="replace") if source.suffix == ".mm" else "LINK="
    tags = set(re.findall(r"<([\w-]+)", text))
    return tags <= PLAIN and not re.search(r"LINK=|_ID=|ENCRYPTED|\ufffd|&#x?\w\w?;", text)


def convert(library: Library, source: Path, target: Path) -> Conversion:
    """Export a map, with --lossy if that is needed."""
    export = library.command("export", source.name, str(target))
    needs_lossy = subprocess.run(export, capture_output=True, check=False).returncode != 0
    warning = ""
    if needs_lossy:
        ran = subprocess.run([*export, "--lossy"], capture_output=True, text=True, check=False)
        warning = ran.stderr
        if ran.returncode:
            return Conversion(True, [f"--lossy has failed: {warning[-300:]}"])
    result = typed(target)
    kept = letters(result + without_markup(result) + warning)
    words = set(re.findall(r"[^\W\d_]{3,}", without_markup(typed(source))))
    faults = []
    if lost := sorted(word for word in words if word not in kept):
        faults.append(f"{len(lost)} words are lost unsaid, such as {lost[:5]}")
    if needs_lossy and is_plain(source):
        faults.append(f"a plain map needs --lossy: {warning[:300]}")
    return Conversion(needs_lossy, faults)


def main() -> None:
    """Check every map, and fail if anything is wrong."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, nargs="*")
    parser.add_argument("--mindfs", type=Path, default=Path("target/release/mindfs"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="mindfs-losses-") as temporary:
        library = Library(arguments.mindfs.resolve(), Path(temporary))
        files = (path for top in [SAMPLES, *arguments.corpus] for path in sorted(top.rglob("*")))
        sources = [
            library.add(path, f"{index}-{path.name}")
            for index, path in enumerate(path for path in files if path.suffix in TARGETS[1:])
        ]
        pairs = [(own, end) for own in sources for end in TARGETS if end != own.suffix]
        with ThreadPoolExecutor(2) as pool:
            targets = [library.folder / f"{own.name}{end}" for own, end in pairs]
            done = list(pool.map(convert, [library] * len(pairs), (p[0] for p in pairs), targets))
    found = [
        f"{target.name}: {fault}"
        for target, own in zip(targets, done, strict=True)
        for fault in own.faults
    ]
    whole = sum(not own.needs_lossy for own in done)
    print(f"{len(sources)} maps; {whole} of {len(done)} conversions need no --lossy;")
    print(f"{len(found)} faults", *found, sep="\n")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
