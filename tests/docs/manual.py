"""The pages of the manual, and the code in them."""

import re
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[2]
DOCS = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", *DOCS, *sorted(ROOT.glob("scenarios/*/*.md")), *sorted(ROOT.glob("examples/*/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.S | re.M)

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


class Block(NamedTuple):
    language: str
    text: str
    file: str | None
    """The name that the page says to save it under."""


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def blocks(page):
    *parts, _ = FENCED.split(page.read_text("utf-8"))
    for before, language, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        saved = re.search(r"(?:Save this as|contents of|This is)\s`(\S+\.(?:py|toml))`", before)
        yield Block(language, text, saved[1] if saved else None)


def spans(page):
    """The code within the prose."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]
