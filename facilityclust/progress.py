"""What a long run is doing now. It goes to the `facilityclust` logger, which the command line shows."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

LOGGER = logging.getLogger("facilityclust")
_HUSHED = ContextVar("hushed", default=False)


def doing(what: str) -> None:
    """Name the step under way. It replaces the last one, and is shown only if the run is long."""
    LOGGER.debug(what)


def tell(what: str) -> None:
    """Say something that stays on the screen."""
    if not _HUSHED.get():
        LOGGER.info(what)


@contextmanager
def hushed() -> Iterator[None]:
    """Tell nothing in the block, whose notices are given elsewhere."""
    token = _HUSHED.set(True)
    try:
        yield
    finally:
        _HUSHED.reset(token)
