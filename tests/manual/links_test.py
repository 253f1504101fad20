"""Checks that each relative link of the README and the manual names a file, and a heading if it has a #."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for link in re.findall(r"\]\(([^):]+)\)", text):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page.relative_to(ROOT)}: {link}"


if __name__ == "__main__":
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    sys.exit("\n".join(link for page in pages for link in broken_links(page)) or None)
