"""Fixtures for all tests."""

import re
import signal
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest
from typer.testing import CliRunner

from facilityclust.atlas.cache import atlas_folder
from facilityclust.cli import app


@pytest.fixture(scope="session")
def shared_atlas():
    """Its tables depend on the installed packages alone, and take seconds to build. So tests share them, as kernels."""
    folder = atlas_folder()
    folder.mkdir(parents=True, exist_ok=True)
    return folder.absolute()


@pytest.fixture(autouse=True)
def road_cache(tmp_path_factory, monkeypatch, shared_atlas):
    """Keeps road networks out of the user's cache: the folder of this test's own, which does not exist yet."""
    root = tmp_path_factory.getbasetemp() / f"cache-{uuid4().hex}"
    root.mkdir()
    with suppress(OSError):  # On Windows, not every user may make a link.
        (root / "atlas").symlink_to(shared_atlas, target_is_directory=True)
    monkeypatch.setenv("FACILITYCLUST_CACHE_DIR", str(root))
    return root / "roads"


@pytest.fixture
def foreground():
    """Ctrl-C acts as at a terminal. A job started in the background ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def checkout():
    return Path(__file__).resolve().parents[1]


@pytest.fixture
def example(checkout):
    return checkout / "scenarios" / "depots" / "depots.toml"


@pytest.fixture
def doc_code(checkout):
    """The blocks of Python in a page of docs/."""
    return lambda page: re.findall(r"```python\n(.*?)```", (checkout / "docs" / page).read_text("utf-8"), re.S)


@pytest.fixture
def put(tmp_path, monkeypatch):
    """Works in an empty folder; `put(name, text)` writes a file there and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
        return name

    return write


@pytest.fixture
def cli(put):
    """Runs the command line in this process, in the empty folder, and checks its exit code."""

    def call(*arguments, code=0):
        words = [str(argument) for argument in arguments]
        result = CliRunner().invoke(app, words, catch_exceptions=False, env={"COLUMNS": "200"})
        assert result.exit_code == code, result.output
        return result

    return call
