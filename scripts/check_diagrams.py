#!/usr/bin/env python3
"""Have Mermaid's parser and PlantUML read what mindfs exports, and check that each title is text.

It needs Debian's plantuml, and in NODE_PATH the packages that scripts/judges/install.sh fetches.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

from harness import Library

PIECES = ["word", "!include /dev/null", "%date()", "$x", "**b**", "//i//", "<b>", "[[u]]", "#35;"]
PIECES += ["%%", "::icon(x)", '"', "(", "]", "{{", ":", ";", "\\n", "<&flag>", "漢", "-", "1.", "'"]
PIECES += ["@endmindmap", "<U+0041>", "~", "= h", "|a|", "`", "--s--", "style a fill:#f00;", "&lt;"]


def titles() -> list[str]:
    """Each piece alone, and seeded mixes of them."""
    chance = random.Random(1)
    return [*PIECES, *(chance.choice(["", " "]).join(chance.sample(PIECES, 3)) for _ in range(150))]


def by_mermaid(file: Path) -> list[str]:
    """The titles below the root."""
    judge = Path(__file__).parent / "judges/mermaid.mjs"
    rows = json.loads(subprocess.check_output(["node", str(judge)], input=file.read_bytes()))
    return [text for depth, text in rows if depth == 1]


def by_plantuml(file: Path) -> list[str]:
    """The texts that it draws, other than the root's."""
    command = ["plantuml", "-tsvg", "-pipe", "-charset", "UTF-8"]
    picture = ElementTree.fromstring(subprocess.check_output(command, input=file.read_bytes()))
    texts = picture.iter("{http://www.w3.org/2000/svg}text")
    return [(text.text or "").replace("\xa0", " ") for text in texts][1:]


def main() -> None:
    """Export one map in both languages."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mindfs", type=Path, default=Path("target/debug/mindfs"))
    wanted, faults = titles(), 0
    with tempfile.TemporaryDirectory() as temporary:
        library = Library(parser.parse_args().mindfs.resolve(), Path(temporary))
        rows = "".join(f"<outline text={quoteattr(title)}/>" for title in wanted)
        text = f'<opml><body><outline text="Root">{rows}</outline></body></opml>'
        (library.maps / "M.opml").write_text(text, encoding="utf-8")
        for suffix, judge in (".mmd", by_mermaid), (".puml", by_plantuml):
            file = library.folder / f"map{suffix}"
            library.run("export", "M.opml", str(file))
            found = judge(file)
            wrong = [title for title in wanted if title not in found]
            print(f"{suffix}: {len(found)} of {len(wanted)} titles, of which wrong: {wrong[:10]}")
            faults += found != wanted
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
