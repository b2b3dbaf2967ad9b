"""The manual's links lead somewhere, and its lists are whole."""

import re
import runpy

from manual import DOCS, ROOT, every_page, prose
from typer.main import get_command

from facilityclust.cli import app
from facilityclust.scenario import schema


def links(page):
    """The file and the anchor of each relative link."""
    for target in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


@every_page
def test_links_and_anchors_resolve(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path), path


def test_the_readme_lists_every_page():
    assert set(DOCS) - {path for path, _ in links(ROOT / "README.md")} == set()


def test_every_picture_is_shown():
    assert set(ROOT.glob("docs/**/*.png")) - {path for page in DOCS for path, _ in links(page)} == set()


def test_the_scenario_reference_is_current():
    page, script = (ROOT / "docs/scenario.md").read_text("utf-8"), runpy.run_path(str(ROOT / "docs/scenario.py"))
    assert page == script["refreshed"](page), "Run: python docs/scenario.py"


def test_the_scenario_reference_has_every_section():
    sections = {name for name, value in vars(schema).items() if getattr(value, "model_fields", None)}
    assert set(re.findall(r"<!-- keys: (\w+) -->", prose(ROOT / "docs/scenario.md"))) == sections


def test_the_command_line_page_names_every_command_and_option():
    page = (ROOT / "docs/command-line.md").read_text("utf-8")
    for name, command in get_command(app).commands.items():
        options = {option for each in command.params for option in each.opts if option.startswith("-")}
        assert f"`facilityclust {name}" in page
        assert options <= set(re.findall(r"--?[a-z-]+", page))
